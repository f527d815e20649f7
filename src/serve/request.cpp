#include "serve/request.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <span>

#include "base/error.hpp"
#include "base/number.hpp"
#include "base/text.hpp"

namespace ww::serve {

std::optional<RequestPath> read_path(std::string_view path) {
  const std::vector<std::string_view> words = split(path, '/');
  RequestPath read = {words.front(), {}};
  for (const std::string_view word : std::span(words).subspan(1)) {
    const std::optional<size_t> number = number_in<size_t>(word);
    if (!number) return std::nullopt;
    read.numbers.push_back(*number);
  }
  return read;
}

std::string text_in(const std::string& body, const char* key) {
  using Json = nlohmann::ordered_json;
  // Only an object's own members are kept, however deep the rest may go.
  const auto is_shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) { return depth <= 1; };
  const Json json = Json::parse(body, is_shallow, /*allow_exceptions=*/false);
  if (!json.is_object() || !json.contains(key) || !json[key].is_string()) {
    throw BadInput(fmt::format("the request must be a JSON object with the text `{}`", key));
  }
  return json[key];
}

}  // namespace ww::serve
