#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace ww {

/// Nothing if it is no C++ function's or variable's symbol.
inline std::optional<std::string> demangle(const std::string& symbol) {
  // Or `f` would be taken for the type `float`.
  if (!symbol.starts_with("_Z")) return std::nullopt;
  const std::unique_ptr<char, decltype(&std::free)> text(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                         &std::free);
  return text ? std::optional<std::string>(text.get()) : std::nullopt;
}

/// As the source would write it.
inline std::string without_anonymous_namespaces(std::string name) {
  // The demangler's spelling, and those of profilers.
  for (const std::string_view nameless : {"(anonymous namespace)::", "<unnamed>::", "unnamed>::"}) {
    for (size_t at = name.find(nameless); at != std::string::npos; at = name.find(nameless, at)) {
      name.erase(at, nameless.size());
    }
  }
  return name;
}

}  // namespace ww
