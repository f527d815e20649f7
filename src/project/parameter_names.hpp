#pragma once

#include "project/signature.hpp"

namespace ww::project {

/// Names each parameter as the kernel's definition in the text does, or else by its number, and marks the textures.
void read_parameter_names(const std::string& text, const std::string& kernel, std::vector<ParameterType>& types);

}  // namespace ww::project
