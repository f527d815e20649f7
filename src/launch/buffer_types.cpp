#include "launch/buffer_types.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/demangle.hpp"
#include "base/text.hpp"

namespace ww {
namespace {

/// The parameters of a mangled kernel, as C++ writes them; none if that cannot be told.
std::vector<std::string> parameter_types(const sass::Kernel& kernel) {
  const std::string signature = demangle(kernel.symbol).value_or("");
  // Backwards from the last bracket, since the name may hold brackets too.
  std::vector<std::string> types(1);
  int depth = 0;
  for (const char letter : signature | std::views::reverse | std::views::drop(1)) {
    if (letter == '(' && depth == 0) break;
    depth += static_cast<int>(letter == '>' || letter == ')') - static_cast<int>(letter == '<' || letter == '(');
    if (letter == ',' && depth == 0) {
      types.emplace(types.begin());
    } else {
      types.front().insert(0, 1, letter);
    }
  }
  return types.size() == kernel.parameters.size() ? types : std::vector<std::string>();
}

/// f32 for `float const*` or `float4*`.
std::optional<ScalarType> pointee_type(std::string_view type) {
  if (std::ranges::count(type, '*') != 1) return std::nullopt;
  type = trim(type.substr(0, std::min(type.find(" const"), type.find('*'))));
  if (type == "__half") return ScalarType::f16;
  const std::optional<ScalarType> scalar = scalar_type_named(std::string(type));
  return scalar ? scalar : scalar_type_named(std::string(type.substr(0, type.find_last_not_of("234") + 1)));
}

/// Bytes may hold anything, and an unsigned type any other of its size.
bool may_stand_for(ScalarType bits, ScalarType other) {
  const bool is_unsigned = !is_float(bits) && !is_signed(bits);
  return size_of(bits) == 1 || (is_unsigned && size_of(bits) == size_of(other));
}

/// Kernels copy anything through these, for their width.
bool is_widest_integer(std::string_view type) {
  return trim(type).starts_with("int4") || trim(type).starts_with("uint4");
}

}  // namespace

std::vector<std::optional<ScalarType>> pointee_types(const sass::Kernel& kernel) {
  std::vector<std::optional<ScalarType>> types;
  std::ranges::transform(parameter_types(kernel), std::back_inserter(types), pointee_type);
  return types;
}

std::vector<std::string> type_warnings(const Launch& launch) {
  const std::vector<std::string> types = parameter_types(*launch.kernel);
  std::vector<std::string> warnings;
  for (size_t i = 0; i < types.size(); ++i) {
    const Argument& buffer = launch.file.args[i];
    const ScalarType wanted = pointee_type(types[i]).value_or(buffer.type);
    const bool holds_numbers = buffer.is_buffer && (buffer.output || !buffer.fill.is_zero());
    if (!holds_numbers || wanted == buffer.type || is_widest_integer(types[i])) continue;
    if (may_stand_for(buffer.type, wanted) || may_stand_for(wanted, buffer.type)) continue;
    warnings.push_back(fmt::format("`{}` holds {}, but parameter {} of `{}` points to {}, so it may be misread.",
                                   buffer.name, to_string(buffer.type), i + 1, launch.kernel->name, to_string(wanted)));
  }
  return warnings;
}

void rethrow_with_type_warning(const BadInput& error, const Launch& launch) {
  const std::vector<std::string> warnings = type_warnings(launch);
  if (warnings.empty()) throw;
  throw BadInput(error.what(), warnings.front() + " " + error.fix());
}

}  // namespace ww
