#include "base/json_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/error.hpp"

namespace ww {
namespace {

/// The last character of the string or the comment that starts there, or else that place.
size_t end_of_token(std::string_view json, size_t start) {
  if (json.substr(start, 2) == "//") return std::min(json.find('\n', start), json.size());
  if (json.substr(start, 2) == "/*") return std::min(json.find("*/", start + 2), json.size()) + 1;
  if (json[start] != '"') return start;
  size_t end = start + 1;
  while (end < json.size() && json[end] != '"') {
    end += json[end] == '\\' ? 2 : 1;
  }
  return end;
}

bool starts_token(char letter) {
  return letter != '/' && std::isspace(static_cast<unsigned char>(letter)) == 0;
}

}  // namespace

std::string without_trailing_commas(std::string json) {
  size_t last = 0;
  char before_last = ',';
  for (size_t at = 0; at < json.size(); at = end_of_token(json, at) + 1) {
    if (!starts_token(json[at])) continue;
    const bool follows_value = std::string_view(",[{").find(before_last) == std::string_view::npos;
    if ((json[at] == ']' || json[at] == '}') && json[last] == ',' && follows_value) json[last] = ' ';
    before_last = json[last];
    last = at;
  }
  return json;
}

bool starts_as_object(std::string_view text) {
  for (size_t at = 0; at < text.size(); at = end_of_token(text, at) + 1) {
    if (starts_token(text[at])) return text[at] == '{';
  }
  return false;
}

void require_shallow(std::string_view json, const std::string& file_name) {
  constexpr int kDeepestNesting = 32;
  int depth = 0;
  for (size_t at = 0; at < json.size(); at = end_of_token(json, at) + 1) {
    if (json[at] == ']' || json[at] == '}') --depth;
    if (json[at] == '[' || json[at] == '{') ++depth;
    if (depth <= kDeepestNesting) continue;
    const auto line = 1 + std::ranges::count(json.substr(0, at), '\n');
    throw BadInput(fmt::format("{}:{}: nested too deeply: the limit is {} levels", file_name, line, kDeepestNesting));
  }
}

}  // namespace ww
