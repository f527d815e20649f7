#pragma once

#include <string_view>

#include "sass/program.hpp"

namespace ww::sass {

/// Parses one operand as nvdisasm prints it. A form that is not understood becomes a name, which no instruction
/// accepts in place of a value. Labels and reals are left for the caller to give a `value`.
Operand parse_operand(std::string_view text);

}  // namespace ww::sass
