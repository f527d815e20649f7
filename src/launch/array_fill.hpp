#pragma once

#include <algorithm>
#include <span>

#include "launch/scalar_type.hpp"

namespace ww {

/// Writes an array's elements [first, first + count). Zeros follow its last, since a launch may be tried at other
/// sizes.
inline void copy_elements(std::span<const std::byte> array, ScalarType type, uint64_t first, size_t count,
                          std::byte* out) {
  const std::span<const std::byte> rest = array.subspan(std::min(first * size_of(type), array.size()));
  const size_t bytes = count * size_of(type);
  std::fill(std::copy_n(rest.data(), std::min(bytes, rest.size()), out), out + bytes, std::byte());
}

}  // namespace ww
