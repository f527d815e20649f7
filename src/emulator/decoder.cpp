#include "emulator/decoder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <xmmintrin.h>

#include <algorithm>
#include <cstdlib>

#include <utility>

#include "base/error.hpp"

namespace ww::emulator {
namespace {

using Change = Source::Change;

/// Rounding modes are numbered as in SASS and in the MXCSR alike: nearest, down, up, zero.
void run_rounded(const Step& step, Context& context, Mask lanes) {
  constexpr unsigned kRoundingShift = 13;
  const unsigned usual = _mm_getcsr();
  _mm_setcsr(usual | unsigned{step.rounding} << kRoundingShift);
  step.inner(step, context, lanes);
  _mm_setcsr(usual);
}

}  // namespace

Decoder::Decoder(Code& code, const sass::Instruction& instruction)
    : operands(instruction.operands), code_(code), modifiers_(instruction.modifiers) {
  step.guard = predicate_source(instruction.guard);
  if (instruction.opcode.starts_with('U')) step.forced_lanes = kAllLanes;
}

Step Decoder::finish() {
  if (!modifiers_.empty()) refuse("the modifier ." + modifiers_.front());
  if (!operands.empty()) refuse("this form of the instruction");
  for (uint16_t index = 0; index < kMostSources; ++index) {
    const bool changed = step.sources[index].change != Change::none;
    step.inputs[index] = changed ? Source{.row = index, .file = Source::File::scratch} : step.sources[index];
    step.changed_sources |= changed ? 1U << index : 0;
  }
  if (step.rounding != 0) step.inner = std::exchange(step.run, run_rounded);
  return step;
}

void Decoder::refuse(const std::string& what) {
  throw Refusal(what);
}

bool Decoder::take(std::string_view modifier) {
  return choose({modifier}).has_value();
}

bool Decoder::has_any(Names names) const {
  return std::ranges::find_first_of(modifiers_, names) != modifiers_.end();
}

bool Decoder::take_exactly(Names names) {
  if (!std::ranges::equal(modifiers_, names)) return false;
  modifiers_.clear();
  return true;
}

std::optional<uint32_t> Decoder::choose(Names names) {
  const auto modifier = std::ranges::find_first_of(modifiers_, names);
  if (modifier == modifiers_.end()) return std::nullopt;
  const auto position = static_cast<uint32_t>(std::ranges::find(names, *modifier) - names.begin());
  modifiers_.erase(modifier);
  return position;
}

uint32_t Decoder::require(Names names) {
  const std::optional<uint32_t> choice = choose(names);
  if (!choice) refuse(fmt::format("this instruction without .{}", fmt::join(names.begin(), names.end(), " or .")));
  return *choice;
}

void Decoder::ignore(Names names) {
  std::erase_if(modifiers_, [&](const std::string& modifier) { return std::ranges::count(names, modifier) > 0; });
}

void Decoder::take_rounding() {
  step.rounding = static_cast<uint8_t>(choose({"RN", "RM", "RP", "RZ"}).value_or(0));
}

bool Decoder::is_zero(size_t position) const {
  if (is(position, Kind::integer)) return operands[position].value == 0;
  return is(position, Kind::reg) && operands[position].index == sass::kZeroRegister && !operands[position].inverted;
}

bool Decoder::is_constant_predicate(size_t position) const {
  return is(position, Kind::predicate) && operands[position].index == sass::kTruePredicate;
}

sass::Operand& Decoder::at(size_t position) {
  if (position >= operands.size()) refuse("this form of the instruction");
  return operands[position];
}

sass::Operand Decoder::remove(size_t position) {
  sass::Operand operand = at(position);
  operands.erase(operands.begin() + static_cast<ptrdiff_t>(position));
  return operand;
}

void Decoder::insert(size_t position, const sass::Operand& operand) {
  if (position > operands.size()) refuse("this form of the instruction");
  operands.insert(operands.begin() + static_cast<ptrdiff_t>(position), operand);
}

bool Decoder::default_predicate(size_t position) {
  if (is(position, Kind::predicate)) return operands[position].index != sass::kTruePredicate;
  sass::Operand always;
  always.kind = Kind::predicate;
  always.index = sass::kTruePredicate;
  insert(position, always);
  return false;
}

void Decoder::default_false_predicate(size_t position) {
  if (is(position, Kind::predicate)) return;
  default_predicate(position);
  at(position).inverted = true;
}

void Decoder::drop_predicate(size_t position, bool value) {
  const sass::Operand operand = remove(position);
  if (operand.kind != Kind::predicate || operand.index != sass::kTruePredicate || operand.inverted == value) {
    refuse("this use of a predicate");
  }
}

uint32_t Decoder::remove_integer(size_t position) {
  if (!is(position, Kind::integer)) refuse("this form of the instruction");
  return static_cast<uint32_t>(remove(position).value);
}

uint32_t Decoder::take_part(size_t position) {
  static const std::map<std::string, uint32_t> kParts = {{"B0", 0},  {"B1", 8}, {"B2", 16},
                                                         {"B3", 24}, {"H0", 0}, {"H1", 16}};
  const auto part = kParts.find(at(position).suffix);
  if (part == kParts.end()) return 0;
  at(position).suffix.clear();
  return part->second;
}

uint32_t Decoder::defer_negations() {
  uint32_t count = 0;
  for (sass::Operand& operand : operands) {
    if (!std::exchange(operand.negated, false)) continue;
    operand.inverted = true;
    ++count;
  }
  return count;
}

sass::Operand Decoder::next(Kind kind) {
  if (!is(0, kind)) refuse("this form of the instruction");
  return remove(0);
}

void Decoder::result(int words) {
  const sass::Operand operand = next(Kind::reg);
  step.result = code_.row_of(operand.index, operand.uniform);
  step.result_rows = static_cast<uint8_t>(operand.index == sass::kZeroRegister ? 0 : words);
}

void Decoder::predicate_result() {
  const uint8_t index = predicate_source(next(Kind::predicate)).index;
  step.predicate_results.at(predicate_result_count_++) = index == kAlwaysTrue ? kDiscardedPredicate : index;
}

Source Decoder::register_source(int index, bool uniform, int word) const {
  if (index == sass::kZeroRegister) return {};
  return {.row = code_.row_of(index + word, uniform), .file = Source::File::registers};
}

/// A change to a zero is made here, once.
Source Decoder::changed(Source source, Change change) {
  const bool is_zero_row = source.file == Source::File::literals && source.row == 0;
  if (is_zero_row && change != Change::invert) return code_.literal(recipe_of(change).flip + recipe_of(change).add);
  source.change = change;
  return source;
}

Source Decoder::word_of(const sass::Operand& operand, int word) {
  if (operand.kind == Kind::variable) return code_.bound_literal({operand.bank, operand.value, operand.suffix});
  if (!operand.suffix.empty()) refuse("the operand form " + operand.suffix);
  if (operand.kind == Kind::reg) return register_source(operand.index, operand.uniform, word);
  if (operand.kind == Kind::integer) return code_.literal(static_cast<uint32_t>(operand.value >> (32 * word)));
  const bool indexed = operand.index != sass::kZeroRegister || operand.uniform_register != sass::kZeroRegister;
  if (operand.kind != Kind::constant || indexed) refuse("this form of the instruction");
  return code_.bound_literal({operand.bank, operand.value + int64_t{4} * word, ""});
}

void Decoder::integer(int words) {
  const sass::Operand operand = remove(0);
  if (operand.absolute || (operand.negated && words > 1)) refuse("this operand modifier");
  for (int word = 0; word < words; ++word) {
    Source source = word_of(operand, word);
    if (operand.negated) source = changed(source, Change::negate);
    if (operand.inverted) source.change = Change::invert;
    step.sources.at(source_count_++) = source;
  }
}

void Decoder::real(int words) {
  sass::Operand operand = remove(0);
  if (operand.inverted) refuse("this operand modifier");
  if (operand.kind == Kind::real) {
    // A double's immediate is its upper half.
    operand = integer_operand(static_cast<int64_t>(static_cast<uint64_t>(operand.value) << (32 * (words - 1))));
  }
  for (int word = 0; word < words; ++word) {
    step.sources.at(source_count_++) = word_of(operand, word);
  }
  step.reads_doubles = words == 2;
  Source& top = step.sources[source_count_ - 1];
  if (operand.absolute) {
    top = changed(top, operand.negated ? Change::set_sign : Change::clear_sign);
  } else if (operand.negated) {
    top = changed(top, Change::flip_sign);
  }
}

void Decoder::registers() {
  const sass::Operand operand = next(Kind::reg);
  if (operand.negated || operand.inverted || operand.absolute) refuse("this operand modifier");
  step.run_sources |= 1U << source_count_;
  step.sources.at(source_count_++) = word_of(operand, 0);
}

void Decoder::predicate() {
  step.predicates.at(predicate_count_++) = predicate_source(next(Kind::predicate));
}

void Decoder::label() {
  const sass::Operand operand = next(Kind::label);
  if (operand.value < 0) refuse("a call to " + operand.suffix);
  if (std::cmp_greater_equal(operand.value, code_.program().instructions.size()))
    throw BadInput("the compiled code is damaged: it has a jump past the end of the code", "Compile it again.");
  step.target = static_cast<uint32_t>(operand.value);
}

Address Decoder::address(Space space) {
  const sass::Operand operand = next(space == Space::constant ? Kind::constant : Kind::address);
  const bool wide = space == Space::global || space == Space::generic;
  Address address;
  address.offset = static_cast<int32_t>(operand.value);
  address.base[0] = register_source(operand.index, false, 0);
  address.uniform[0] = register_source(operand.uniform_register, true, 0);
  if (wide && operand.suffix != "U32") address.base[1] = register_source(operand.index, false, 1);
  if (wide) address.uniform[1] = register_source(operand.uniform_register, true, 1);

  const std::map<std::string, uint8_t> shifts = {{"", 0}, {"64", 0}, {"U32", 0}, {"X4", 2}, {"X8", 3}, {"X16", 4}};
  if (!shifts.contains(operand.suffix)) refuse("the address form ." + operand.suffix);
  address.shift = shifts.at(operand.suffix);
  if (wide && address.shift != 0) refuse("a scaled global address");
  return address;
}

void Decoder::access(Space space, Access::Kind kind, int bytes) {
  step.access = {.space = space, .kind = kind, .bytes = static_cast<uint8_t>(bytes), .address = address(space)};
}

uint32_t Decoder::numbered_name(std::string_view prefix) {
  const std::string name = next(Kind::name).suffix;
  if (!name.starts_with(prefix)) refuse("the operand " + name);
  return static_cast<uint32_t>(std::strtoul(name.c_str() + prefix.size(), nullptr, 10));
}

PredicateSource Decoder::predicate_source(const sass::Operand& operand) {
  const bool uniform = operand.uniform && operand.index != sass::kTruePredicate;
  return {static_cast<uint8_t>(operand.index + (uniform ? kFirstUniformPredicate : 0)), operand.inverted};
}

sass::Operand Decoder::integer_operand(int64_t value) {
  sass::Operand operand;
  operand.kind = Kind::integer;
  operand.value = value;
  return operand;
}

}  // namespace ww::emulator
