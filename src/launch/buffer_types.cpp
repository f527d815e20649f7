#include "launch/buffer_types.hpp"

#include <fmt/format.h>

#include <map>

#include "base/demangle.hpp"
#include "base/text.hpp"

namespace ww {
namespace {

/// Such as `float const*` and `int`. Empty if the symbol is not mangled.
std::vector<std::string> parameter_types(const sass::Kernel& kernel) {
  const std::string signature = demangle(kernel.symbol).value_or("");
  // From the end, since the name may hold brackets too.
  std::vector<std::string> types;
  size_t end = signature.size() - 1;
  int depth = 0;
  for (size_t at = signature.size(); at-- > 0;) {
    if (signature[at] == ')' || signature[at] == '>') ++depth;
    if (signature[at] == '(' || signature[at] == '<') --depth;
    if (depth == 0 || (depth == 1 && signature[at] == ',')) {
      types.emplace(types.begin(), trim(signature.substr(at + 1, end - at - 1)));
      end = at;
    }
    if (depth == 0) break;
  }
  return types;
}

std::optional<ScalarType> number_pointed_to(const std::string& type) {
  using enum ScalarType;
  static const std::map<std::string, ScalarType, std::less<>> kNumbers = {
      {"float", f32}, {"double", f64}, {"__half", f16},   {"short", i16},
      {"int", i32},   {"long", i64},   {"long long", i64}};
  if (!type.ends_with('*')) return std::nullopt;
  std::string_view name = std::string_view(type).substr(0, type.size() - 1);
  for (const std::string_view qualifier : {" volatile", " const"}) {
    if (name.ends_with(qualifier)) name.remove_suffix(qualifier.size());
  }
  constexpr std::string_view kUnsigned = "unsigned ";
  if (name.starts_with(kUnsigned)) name.remove_prefix(kUnsigned.size());
  const auto found = kNumbers.find(name);
  return found != kNumbers.end() ? std::optional(found->second) : std::nullopt;
}

bool serves_as(ScalarType given, ScalarType wanted) {
  const bool is_bits = !is_float(given) && !is_signed(given);
  return given == wanted || given == ScalarType::u8 || (is_bits && size_of(given) == size_of(wanted));
}

}  // namespace

std::vector<std::string> type_warnings(const Launch& launch) {
  const std::vector<std::string> types = parameter_types(*launch.kernel);
  if (types.size() != launch.file.args.size()) return {};
  std::vector<std::string> warnings;
  for (size_t i = 0; i < types.size(); ++i) {
    const Argument& buffer = launch.file.args[i];
    const std::optional<ScalarType> wanted = number_pointed_to(types[i]);
    const bool holds_numbers = buffer.is_buffer && (buffer.output || !buffer.fill.is_zero());
    if (!wanted || !holds_numbers || serves_as(buffer.type, *wanted)) continue;
    warnings.push_back(fmt::format("`{}` holds {}, but parameter {} of `{}` is `{}`, so its numbers are misread",
                                   buffer.name, to_string(buffer.type), i + 1, launch.kernel->name, types[i]));
  }
  return warnings;
}

}  // namespace ww
