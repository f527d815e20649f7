#pragma once

#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>

namespace ww {

/// The finite number that all of the text spells, if it fits the type. `base` is for whole numbers.
template <typename Number>
std::optional<Number> number_in(std::string_view text, [[maybe_unused]] int base = 10) {
  Number number = 0;
  std::from_chars_result result{};
  if constexpr (std::is_integral_v<Number>) {
    result = std::from_chars(text.begin(), text.end(), number, base);
  } else {
    result = std::from_chars(text.begin(), text.end(), number);
    if (!std::isfinite(number)) return std::nullopt;
  }
  if (result.ec != std::errc() || result.ptr != text.end()) return std::nullopt;
  return number;
}

}  // namespace ww
