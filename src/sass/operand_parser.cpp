#include "sass/operand_parser.hpp"

#include <cctype>
#include <charconv>
#include <optional>

#include "base/text.hpp"

namespace ww::sass {
namespace {

using Kind = Operand::Kind;

bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::optional<uint64_t> whole_number(std::string_view digits, int base) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error != std::errc() || end != digits.end()) return std::nullopt;
  return value;
}

std::optional<int64_t> hex_integer(std::string_view text) {
  const bool negative = consume(text, "-");
  const std::optional<uint64_t> value = consume(text, "0x") ? whole_number(text, 16) : std::nullopt;
  if (!value) return std::nullopt;
  return static_cast<int64_t>(negative ? -*value : *value);
}

bool is_real(std::string_view text) {
  if (!consume(text, "-")) consume(text, "+");
  if (text == "INF" || text == "QNAN" || text == "SNAN" || text == "NAN") return true;
  return !text.empty() && text.find_first_not_of("0123456789.e+-") == std::string_view::npos;
}

/// R5, URZ.64, P0, UPT.
bool parse_register(std::string_view text, Operand& operand) {
  const size_t dot = text.find('.');
  std::string_view name = text.substr(0, dot);
  const bool uniform = consume(name, "U");
  const bool predicate = consume(name, "P");
  if (!predicate && !consume(name, "R")) return false;
  const uint64_t last = predicate ? kTruePredicate : kZeroRegister;
  const std::optional<uint64_t> index = name == (predicate ? "T" : "Z") ? last : whole_number(name, 10);
  if (!index || *index > last) return false;
  operand.kind = predicate ? Kind::predicate : Kind::reg;
  operand.index = static_cast<int>(*index);
  operand.uniform = uniform;
  if (dot != std::string_view::npos) operand.suffix = text.substr(dot + 1);
  return true;
}

/// What stands between brackets: R2.64+UR4+-0x10.
bool parse_sum(std::string_view text, Operand& operand) {
  for (const std::string_view term : split(text, '+')) {
    Operand part;
    if (const std::optional<int64_t> offset = hex_integer(term)) {
      operand.value += *offset;
    } else if (!parse_register(term, part) || part.kind != Kind::reg) {
      return false;
    } else if (part.uniform) {
      operand.uniform_register = part.index;
    } else {
      operand.index = part.index;
      operand.suffix = part.suffix;
    }
  }
  return true;
}

std::optional<std::string_view> consume_brackets(std::string_view& text) {
  const size_t close = text.find(']');
  if (!text.starts_with('[') || close == std::string_view::npos) return std::nullopt;
  const std::string_view inside = text.substr(1, close - 1);
  text = trim(text.substr(close + 1));
  return inside;
}

bool parse_constant(std::string_view text, Operand& operand) {
  const auto bank_text = consume(text, "c") ? consume_brackets(text) : std::nullopt;
  const auto bank = bank_text ? hex_integer(*bank_text) : std::nullopt;
  const auto sum = consume_brackets(text);
  if (!bank || !sum || !parse_sum(*sum, operand)) return false;
  operand.kind = Kind::constant;
  operand.bank = static_cast<int>(*bank);
  if (consume(text, ".")) operand.suffix = text;
  return true;
}

bool parse_address(std::string_view text, Operand& operand) {
  const bool described = consume(text, "desc") && consume_brackets(text);
  const auto sum = consume_brackets(text);
  if (!sum || !text.empty() || !parse_sum(*sum, operand)) return false;
  operand.kind = Kind::address;
  operand.described = described;
  return true;
}

}  // namespace

Operand parse_operand(std::string_view text) {
  Operand operand;
  if (const std::optional<int64_t> value = hex_integer(text)) {
    operand.kind = Kind::integer;
    operand.value = *value;
    return operand;
  }
  if (is_real(text)) {
    operand.kind = Kind::real;
    return operand;
  }
  if (consume(text, "`(")) {
    operand.kind = Kind::label;
    operand.suffix = text.substr(0, text.rfind(')'));
    return operand;
  }

  std::string bare(text);
  // The reuse flags are read from the control bits instead.
  if (const size_t at = bare.find(".reuse"); at != std::string::npos) bare.erase(at, 6);
  operand.absolute = std::erase(bare, '|') > 0;
  std::string_view rest = bare;
  operand.negated = consume(rest, "-");
  operand.inverted = consume(rest, "~") || consume(rest, "!");
  if (parse_register(rest, operand) || parse_constant(rest, operand) || parse_address(rest, operand)) return operand;

  Operand name;
  name.suffix = text;
  return name;
}

}  // namespace ww::sass
