#pragma once

#include <bit>
#include <cstdint>

namespace ww {

inline float half_to_float(uint16_t bits) {
  return static_cast<float>(std::bit_cast<_Float16>(bits));
}

/// Rounds once, to nearest even.
inline uint16_t to_half(double value) {
  return std::bit_cast<uint16_t>(static_cast<_Float16>(value));
}

}  // namespace ww
