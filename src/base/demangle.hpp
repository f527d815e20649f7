#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>

namespace ww {

/// Nothing if it is no C++ function's or variable's symbol.
inline std::optional<std::string> demangle(const std::string& symbol) {
  // Or `f` would be taken for the type `float`.
  if (!symbol.starts_with("_Z")) return std::nullopt;
  const std::unique_ptr<char, decltype(&std::free)> text(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                         &std::free);
  return text ? std::optional<std::string>(text.get()) : std::nullopt;
}

}  // namespace ww
