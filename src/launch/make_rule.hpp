#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ww {

/// The prerequisites of a rule that nvcc wrote, in which "\ " is a space within a name. Throws Fault if it is no rule.
std::vector<std::string> files_in_rule(std::string_view rule);

}  // namespace ww
