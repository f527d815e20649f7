#include "rewrite/host/mentions.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/number.hpp"
#include "base/text.hpp"
#include "rewrite/tree/build.hpp"
#include "rewrite/tree/print.hpp"

namespace ww::rewrite {
namespace {

size_t after_template_arguments(const Parts& parts, size_t at) {
  if (text_at(parts, at) != "<") return at;
  for (int depth = 0; at < parts.size() && text_at(parts, at) != ";"; ++at) {
    const std::string_view text = text_at(parts, at);
    depth += static_cast<int>(text == "<") - static_cast<int>(text == ">") - 2 * static_cast<int>(text == ">>");
    if (depth <= 0) break;
  }
  return at + 1;
}

/// Whether the statement, up to `at`, has a token that satisfies `wanted`.
bool statement_has(const Parts& parts, size_t at, const std::function<bool(std::string_view)>& wanted) {
  for (; at > 0 && !parts[at - 1].node && !is_among(text_at(parts, at - 1), {";", "{", "}"}); --at) {
    if (wanted(text_at(parts, at - 1))) return true;
  }
  return false;
}

Mention::Kind kind_of(const Parts& parts, size_t name, size_t open) {
  using enum Mention::Kind;
  const std::string_view next = text_at(parts, open);
  if (next == "<<<") return launch;
  if (next == "(") {
    const auto marks_kernel = [](std::string_view text) { return is_among(text, {"__global__", "global"}); };
    const List parameters(parts, open);
    if (!statement_has(parts, name, marks_kernel) || parameters.ends.empty()) return other;
    return text_at(parts, parameters.close() + 1) == "{" ? definition : declaration;
  }
  const auto only_configures = [](std::string_view text) {
    return text.starts_with("cudaFunc") || text.starts_with("cudaOccupancy");
  };
  const bool is_value =
      name > 0 && is_among(text_at(parts, name - 1), {"&", "(", ")", ",", "=", "<", "{", "::", "?", ":", "return"}) &&
      is_among(next, {",", ")", ";", ">", "}", ":"});
  return is_value && !statement_has(parts, name, only_configures) ? address : other;
}

/// The words before a name where the file declares it.
struct Declaration {
  std::set<std::string_view> types;
  size_t count = 0;
  size_t place = 0;
  bool may_change = false;
};

/// The bracket that is open at `at` within its statement; if there is none, the statement's first token but `const`.
std::string_view context_of(const Parts& file, size_t at) {
  std::string_view first;
  for (int depth = 0; at > 0 && !is_among(text_at(file, at - 1), {";", "{", "}"}); --at) {
    const std::string_view text = text_at(file, at - 1);
    depth += static_cast<int>(is_among(text, {")", ">>>"})) - static_cast<int>(is_among(text, {"(", "<<<"}));
    if (depth < 0) return text;
    if (text != "const") first = text;
  }
  return first;
}

Declaration find_declaration(std::string_view name, const Parts& file) {
  Declaration found;
  for (size_t at = 1; at < file.size(); ++at) {
    if (text_at(file, at) != name) continue;
    std::string_view before = text_at(file, at - 1);
    if (before == ",") before = context_of(file, at);
    const bool is_word =
        !before.empty() && (std::isalnum(static_cast<unsigned char>(before.back())) != 0 || before.back() == '_');
    if (is_word && !is_among(before, {"return", "else", "ifdef", "ifndef"})) {
      found.types.insert(before);
      ++found.count;
      found.place = at;
      continue;
    }
    // Any other use might be through a reference.
    found.may_change |= context_of(file, at) != "<<<";
  }
  return found;
}

/// The value of a plain decimal number, which may have come from a macro.
std::optional<uint32_t> expanded_number_in(const Parts& expression) {
  const std::string_view text = expression.size() == 1 ? text_at(expression, 0) : "";
  const uint32_t value = positive_number(text);
  return value == 0 ? std::nullopt : std::optional(value);
}

/// A macro may be given another value tomorrow.
std::optional<uint32_t> literal_in(const Parts& expression) {
  return expression.size() == 1 && !expression.front().token.macro ? expanded_number_in(expression) : std::nullopt;
}

std::string code_of(const Parts& expression) {
  return print_bare(*make_node(Kind::expression, expression));
}

std::string as_unsigned(const Parts& expression, const Parts& file) {
  const std::string code = code_of(expression);
  const auto is_integer = [](std::string_view type) {
    return is_among(type, {"int", "unsigned", "size_t", "long", "uint32_t", "uint", "int64_t", "uint64_t"});
  };
  const Declaration declaration = find_declaration(code, file);
  const bool is_plain =
      expanded_number_in(expression) || (declaration.count > 0 && std::ranges::all_of(declaration.types, is_integer));
  return is_plain ? code : "unsigned(" + code + ")";
}

HostSize size_from_list(const Parts& parts, const List& list, const Parts& file) {
  HostSize size{{"1", "1", "1"}, Dim3()};
  for (size_t axis = 0; axis < list.ends.size(); ++axis) {
    size.code.at(axis) = as_unsigned(list.item(parts, axis), file);
    const std::optional<uint32_t> number = literal_in(list.item(parts, axis));
    if (!number) size.value.reset();
    if (size.value) (*size.value)[static_cast<int>(axis)] = *number;
  }
  return size;
}

bool is_arithmetic(const Parts& expression) {
  int depth = 0;
  return std::ranges::any_of(expression, [&](const Part& part) {
    depth += static_cast<int>(is_among(part.token.text, {"(", "["})) -
             static_cast<int>(is_among(part.token.text, {")", "]"}));
    return depth == 0 && &part != expression.data() && is_among(part.token.text, {"+", "-", "*", "/", ">>", "<<"});
  });
}

/// Whether it is a list of up to three sizes, and not one other dim3.
bool lists_sizes(const Parts& parts, const List& list, const Parts& file) {
  if (list.ends.empty() || list.ends.size() > 3) return false;
  // Braces allow a comma at the end.
  if (list.item(parts, list.ends.size() - 1).empty()) return false;
  const Parts first = list.item(parts, 0);
  return list.ends.size() > 1 || is_arithmetic(first) || as_unsigned(first, file) == code_of(first);
}

}  // namespace

std::string_view text_at(const Parts& parts, size_t at) {
  return at < parts.size() ? std::string_view(parts[at].token.text) : "";
}

uint32_t positive_number(std::string_view text) {
  return text.starts_with('0') ? 0 : number_in<uint32_t>(text).value_or(0);
}

List::List(const Parts& parts, size_t bracket) : open(bracket) {
  int depth = 0;
  for (size_t at = open; at < parts.size(); ++at) {
    const std::string_view text = text_at(parts, at);
    if (is_among(text, {"(", "[", "{", "<<<"})) ++depth;
    if (is_among(text, {")", "]", "}", ">>>"})) --depth;
    if (depth == 0 || (depth == 1 && text == ",")) ends.push_back(at);
    if (depth == 0) return;
  }
  ends.clear();
}

Parts List::item(const Parts& parts, size_t item) const {
  return {parts.begin() + static_cast<ptrdiff_t>(start_of(item)), parts.begin() + static_cast<ptrdiff_t>(ends[item])};
}

std::vector<Mention> find_mentions(const Parts& parts, const std::string& kernel) {
  std::vector<Mention> mentions;
  for (size_t name = parts.size(); name-- > 0;) {
    if (text_at(parts, name) != kernel) continue;
    const size_t open = after_template_arguments(parts, name + 1);
    mentions.push_back({kind_of(parts, name, open), name, open});
  }
  return mentions;
}

HostSize read_size(const Parts& expression, const Parts& file) {
  const std::string code = code_of(expression);
  if (text_at(expression, 0) == "dim3" && is_among(text_at(expression, 1), {"(", "{"})) {
    const List list(expression, 1);
    if (lists_sizes(expression, list, file) && list.close() + 1 == expression.size())
      return size_from_list(expression, list, file);
  }
  if (is_arithmetic(expression) || as_unsigned(expression, file) == code) {
    const std::optional<uint32_t> number = literal_in(expression);
    return {{as_unsigned(expression, file), "1", "1"}, number ? std::optional(Dim3{*number}) : std::nullopt};
  }
  const Declaration declaration = find_declaration(code, file);
  const std::string whole = declaration.types == std::set<std::string_view>{"dim3"} ? code : "dim3(" + code + ")";
  HostSize size{{whole + ".x", whole + ".y", whole + ".z"}, std::nullopt};
  if (whole != code || declaration.count != 1 || declaration.may_change || text_at(file, declaration.place + 1) != "(")
    return size;
  const List list(file, declaration.place + 1);
  if (!lists_sizes(file, list, file)) return size;
  const HostSize declared = size_from_list(file, list, file);
  for (size_t axis = 0; axis < 3; ++axis) {
    if (declared.code.at(axis) == "1") size.code.at(axis) = "1";
  }
  return size;
}

}  // namespace ww::rewrite
