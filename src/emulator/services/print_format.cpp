#include "emulator/services/print_format.hpp"

#include <algorithm>
#include <bit>
#include <clocale>
#include <cstdio>
#include <cstdlib>

#include "base/error.hpp"

namespace ww::emulator {
namespace {

/// For this thread, while it lasts. Python's process may have chosen a decimal comma.
class PlainLocale {
 public:
  PlainLocale() {
    static auto* const kPlain = newlocale(LC_ALL_MASK, "C", nullptr);
    before_ = uselocale(kPlain);
  }
  ~PlainLocale() { uselocale(before_); }
  PlainLocale(const PlainLocale&) = delete;
  PlainLocale& operator=(const PlainLocale&) = delete;

 private:
  locale_t before_;
};

/// A GPU leaves the formatting to the host's printf too. `conversion` is known to take one T.
template <typename T>
std::string host_format(const std::string& conversion, T value) {
  const PlainLocale locale;
  const int size = std::snprintf(nullptr, 0, conversion.c_str(), value);
  std::string text(std::max(size, 0), '\0');
  return std::snprintf(text.data(), text.size() + 1, conversion.c_str(), value) < 0 ? "" : text;
}

std::string take_span(std::string_view& format, std::string_view letters) {
  const std::string_view span = format.substr(0, format.find_first_not_of(letters));
  format.remove_prefix(span.size());
  return std::string(span);
}

std::string take_number(std::string_view& format, PrintedValues& values) {
  if (!format.starts_with('*')) return take_span(format, "0123456789");
  format.remove_prefix(1);
  return std::to_string(values.next_word());
}

/// 0 if there are no digits.
uint64_t magnitude_of(const std::string& number) {
  return std::strtoull(number.c_str() + (number.starts_with('-') ? 1 : 0), nullptr, 10);
}

void require_narrow(const std::string& number) {
  constexpr uint64_t kWidestField = 1'000'000;
  if (magnitude_of(number) <= kWidestField) return;
  throw Unsupported("printf asks for a field of " + number + " letters, and a million is the most",
                    "Check the format, and the argument of any `*` in it.");
}

/// `format` starts just after a percent sign. A conversion that is not known is printed as it stands.
std::string convert(std::string_view& format, PrintedValues& values) {
  std::string conversion = "%" + take_span(format, "-+ #0");
  const std::string width = take_number(format, values);
  conversion += width;
  std::string precision;  // With its point. A negative one is as none.
  if (format.starts_with('.')) {
    format.remove_prefix(1);
    const std::string digits = take_number(format, values);
    if (!digits.starts_with('-')) precision = "." + digits;
  }
  const std::string length = take_span(format, "hlzjtL");
  if (format.empty()) return conversion + precision + length;
  const char letter = format.front();
  format.remove_prefix(1);
  const auto is_among = [&](std::string_view letters) { return letters.find(letter) != std::string_view::npos; };
  if (letter == '%') return "%";
  if (!is_among("ceEfFgGaApsdiouxX")) return conversion + precision + length + letter;

  require_narrow(width);
  if (letter == 's') {
    const uint64_t address = values.next_pair();
    const size_t longest = precision.empty() ? SIZE_MAX : magnitude_of(precision.substr(1));
    const std::string text = address == 0 ? std::string("(null)", 0, longest) : values.string_at(address, longest);
    return host_format(conversion + letter, text.c_str());
  }
  if (!precision.empty()) require_narrow(precision.substr(1));
  conversion += precision;
  if (letter == 'c') return host_format(conversion + letter, values.next_word());
  if (letter == 'p') return host_format(conversion + letter, std::bit_cast<const void*>(values.next_pair()));
  if (is_among("eEfFgGaA")) return host_format(conversion + letter, std::bit_cast<double>(values.next_pair()));
  if (length.empty() || length == "h" || length == "hh") {
    return host_format(conversion + length + letter, values.next_word());
  }
  return host_format(conversion + "l" + letter, values.next_pair());
}

}  // namespace

std::string printed_text(std::string_view format, PrintedValues& values) {
  std::string text;
  while (!format.empty()) {
    const char letter = format.front();
    format.remove_prefix(1);
    text += letter == '%' ? convert(format, values) : std::string(1, letter);
  }
  return text;
}

}  // namespace ww::emulator
