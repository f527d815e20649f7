#pragma once

#include <cstdint>
#include <string>

namespace ww {

/// The extent of a grid or block, or a position within one.
struct Dim3 {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;

  uint32_t operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  uint32_t& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  bool operator==(const Dim3&) const = default;

  uint64_t count() const { return uint64_t{x} * y * z; }
  /// The position of the index-th element, x running fastest.
  Dim3 position_of(uint64_t index) const {
    return {static_cast<uint32_t>(index % x), static_cast<uint32_t>(index / x % y),
            static_cast<uint32_t>(index / x / y)};
  }
  uint64_t index_of(Dim3 position) const { return (uint64_t{position.z} * y + position.y) * x + position.x; }
};

inline std::string to_string(Dim3 dim) {
  return "(" + std::to_string(dim.x) + ", " + std::to_string(dim.y) + ", " + std::to_string(dim.z) + ")";
}

}  // namespace ww
