#include "base/spelling.hpp"

#include <algorithm>
#include <numeric>

#include "base/text.hpp"

namespace ww {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    size_t diagonal = row[0];
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (a[i - 1] == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

/// The ASCII character whose full-width form starts the text.
std::optional<char> narrow_form(std::string_view text) {
  constexpr std::string_view kFirst = "\uff01";
  constexpr std::string_view kLast = "\uff5e";
  constexpr int kLowBits = 0x3f;
  const std::string_view wide = text.substr(0, kFirst.size());
  if (wide.size() < kFirst.size() || wide < kFirst || wide > kLast) return std::nullopt;
  const int offset = (wide[1] - kFirst[1]) * (kLowBits + 1) + (wide[2] & kLowBits);
  return static_cast<char>(' ' + offset);
}

}  // namespace

std::string as_ascii(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  constexpr size_t kFullWidthBytes = 3;
  std::string plain;
  while (!text.empty()) {
    if (const std::optional<char> letter = narrow_form(text)) {
      plain += *letter;
      text.remove_prefix(kFullWidthBytes);
    } else if (text.starts_with(kNoBreakSpace)) {
      plain += ' ';
      text.remove_prefix(kNoBreakSpace.size());
    } else {
      plain += text.front();
      text.remove_prefix(1);
    }
  }
  return plain;
}

std::string as_keyword(std::string_view word) {
  std::string keyword = to_lower(trim(as_ascii(word)));
  if (keyword.ends_with('.')) keyword.pop_back();
  return keyword;
}

std::string known_spelling(std::string_view word, const std::vector<std::string>& known) {
  const auto found = std::ranges::find(known, as_keyword(word), to_lower);
  return found != known.end() ? *found : std::string(word);
}

std::optional<std::string> closest_name(std::string_view given, const std::vector<std::string>& known) {
  const std::string lower = to_lower(given);
  size_t least = (given.size() + 1) / 3 + 1;
  std::optional<std::string> closest;
  for (const std::string& name : known) {
    // The lengths alone rule most out, and quickly if a whole file was given as a name.
    if (std::max(name.size(), given.size()) - std::min(name.size(), given.size()) >= least) continue;
    const size_t distance = edit_distance(lower, to_lower(name));
    if (distance >= least) continue;
    least = distance;
    closest = name;
  }
  return closest;
}

}  // namespace ww
