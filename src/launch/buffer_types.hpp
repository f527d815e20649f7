#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "launch/launch.hpp"

namespace ww {

/// The numbers that each parameter points to, if it does. Only the symbol tells, so `extern "C"` gives an empty list.
std::vector<std::optional<ScalarType>> pointee_types(const sass::Kernel& kernel);

/// A sentence for each buffer whose numbers the kernel takes for another type, as a `float*` does with f64.
std::vector<std::string> type_warnings(const Launch& launch);

/// Rethrows the error that is being handled, with the first of those in its fix: too narrow a type shows as an access
/// out of bounds.
[[noreturn]] void rethrow_with_type_warning(const BadInput& error, const Launch& launch);

}  // namespace ww
