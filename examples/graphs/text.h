// Turning text into numbers, and back.
#pragma once

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

/// As printf does.
template <typename... Values>
std::string formatted(const char* format, Values... values) {
  std::string text(std::snprintf(nullptr, 0, format, values...), ' ');
  std::snprintf(text.data(), text.size() + 1, format, values...);
  return text;
}

/// Spaces, semicolons and quotes separate words. So do commas, but not among tabs, where they may be within a number.
inline std::vector<std::string> words_of(const std::string& text) {
  const size_t tab = text.find('\t', 1);
  const bool has_tabs = tab != std::string::npos && text[tab - 1] != ',';
  const char* const separators = has_tabs ? " \t;\"" : " \t;\",";
  std::vector<std::string> words;
  size_t start = text.find_first_not_of(separators);
  while (start != std::string::npos) {
    const size_t end = text.find_first_of(separators, start);
    words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return words;
}

inline std::string lower_case(std::string text) {
  for (char& letter : text) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return text;
}

/// A word for a message, which stays short and legible even if it comes from a binary file.
inline std::string in_quotes(const std::string& word) {
  constexpr size_t kLongest = 40;
  std::string shown = word.substr(0, kLongest);
  for (char& letter : shown) {
    if (!std::isprint(static_cast<unsigned char>(letter))) letter = '?';
  }
  return "`" + shown + (word.size() > kLongest ? "...`" : "`");
}

inline std::optional<double> to_finite(const std::string& word) {
  char* stop = nullptr;
  const double value = std::strtod(word.c_str(), &stop);
  if (word.empty() || stop != word.data() + word.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

/// Also 12.0 and 1e+05, as NumPy and R write them. 12.000 could be twelve thousand.
inline std::optional<uint64_t> to_whole(const std::string& word) {
  uint64_t value = 0;
  const char* end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, value);
  if (error != std::errc()) return std::nullopt;
  if (stop == end || std::string(stop, end) == ".0") return value;
  constexpr double kLargestExact = 0x1p53;
  const std::optional<double> real = word.find_first_of("eE") != std::string::npos ? to_finite(word) : std::nullopt;
  if (!real || *real >= kLargestExact || *real != std::floor(*real)) return std::nullopt;
  return static_cast<uint64_t>(*real);
}
