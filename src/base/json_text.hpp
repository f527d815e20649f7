#pragma once

#include <string>

namespace ww {

/// JSON as people write it, with a space for each comma that a closing bracket follows. Comments stay.
std::string without_trailing_commas(std::string json);

/// Whether a brace comes first, after any comments.
bool starts_as_object(std::string_view text);

/// Throws BadInput if arrays and objects nest so deeply that copying or printing them could overflow the stack.
void require_shallow(std::string_view json, const std::string& file_name);

}  // namespace ww
