// Reads the path and the body of one of the page's requests.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ww::serve {

struct RequestPath {
  std::string_view route;
  std::vector<size_t> numbers;
};

/// Reads a path such as "detail/0/3/0". Nothing if a word after the first is no number.
std::optional<RequestPath> read_path(std::string_view path);

/// Throws BadInput unless the body is a JSON object with that text.
std::string text_in(const std::string& body, const char* key);

}  // namespace ww::serve
