#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ww {

/// With ASCII's characters for their full-width forms, and a plain space for a no-break one.
std::string as_ascii(std::string_view text);

/// What is left of a keyword however it was typed: `uniform`, of ` Uniform.`
std::string as_keyword(std::string_view word);

/// The known keyword that the word is a way to type, or else the word itself.
std::string known_spelling(std::string_view word, const std::vector<std::string>& known);

/// The known name that `given` is likely a slip for.
std::optional<std::string> closest_name(std::string_view given, const std::vector<std::string>& known);

}  // namespace ww
