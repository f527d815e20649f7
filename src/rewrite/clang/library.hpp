#pragma once

#include <optional>
#include <string>

#include "rewrite/tree/node.hpp"

namespace ww::rewrite {

/// The effects of a function of the CUDA toolkit or the compiler that is known by its qualified name. Any other
/// function is judged by its body.
std::optional<Effects> library_effects(const std::string& name, bool takes_pointers, const std::string& where);

}  // namespace ww::rewrite
