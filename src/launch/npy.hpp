#pragma once

#include <cstddef>
#include <span>

#include "base/files.hpp"
#include "launch/scalar_type.hpp"

namespace ww {

/// Saves a one-dimensional array in NumPy's format.
void write_npy(const Path& path, ScalarType type, std::span<const std::byte> data);

}  // namespace ww
