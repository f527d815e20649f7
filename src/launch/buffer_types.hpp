#pragma once

#include <string>
#include <vector>

#include "launch/launch.hpp"

namespace ww {

/// A warning for each buffer whose numbers the kernel takes for another type, as a `float*` does with f64. Only the
/// symbol tells the types, so an `extern "C"` kernel gets none. Unsigned buffers may hold any type's bits.
std::vector<std::string> type_warnings(const Launch& launch);

}  // namespace ww
