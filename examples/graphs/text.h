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

/// Whether the comma there may be within a number, as in the cells "0,5" and 1;0,5, or in 3,000 among tabs.
inline bool may_be_in_number(const std::string& line, size_t comma, bool has_cells, bool has_tabs) {
  const size_t digits_after = std::min(line.find_first_not_of("0123456789", comma + 1), line.size()) - comma - 1;
  const bool follows_digit = comma > 0 && std::isdigit(static_cast<unsigned char>(line[comma - 1])) != 0;
  return follows_digit && ((has_cells && digits_after > 0) || (has_tabs && digits_after == 3));
}

/// Spaces, commas, semicolons and quotes separate words. One that is in doubt stays in its word, which is then refused.
inline std::vector<std::string> words_of(const std::string& text) {
  const std::string line = text.substr(0, text.find_last_not_of(" \t,;") + 1);
  const bool has_cells = line.find_first_of(";\"") != std::string::npos;
  const bool has_tabs = line.find('\t', line.find_first_not_of(" \t")) != std::string::npos;
  std::vector<std::string> words;
  bool is_in_word = false;
  for (size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    const bool separates = letter == ' ' || letter == '\t' || letter == '"' || (letter == ';' && line[at + 1] != ';') ||
                           (letter == ',' && !may_be_in_number(line, at, has_cells, has_tabs));
    if (!separates && !is_in_word) words.emplace_back();
    if (!separates) words.back() += letter;
    is_in_word = !separates;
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

/// Also 12.0, 1.2e+01 and 1e+05, as NumPy and R write them. 12.000 could be twelve thousand, and 1.23457E+11 is
/// rounded.
inline std::optional<uint64_t> to_whole(const std::string& word) {
  uint64_t value = 0;
  const char* end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, value);
  if (error != std::errc()) return std::nullopt;
  if (stop == end || std::string(stop, end) == ".0") return value;

  const size_t exponent = word.find_first_of("eE");
  const std::optional<double> real = to_finite(word);
  if (exponent == std::string::npos || word.find_first_of("xX") != std::string::npos || !real) return std::nullopt;
  constexpr double kDigitsInFull = 11;  // A spreadsheet rounds only longer numbers.
  constexpr double kExactDigits = 15;
  const double digits = *stop == '.' ? std::min(static_cast<double>(exponent - 1), kExactDigits) : kDigitsInFull;
  if (*real >= std::pow(10.0, digits) || *real != std::floor(*real)) return std::nullopt;
  return static_cast<uint64_t>(*real);
}
