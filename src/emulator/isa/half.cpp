// Arithmetic on pairs of halves.

#include "base/half.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emulator/isa/half.cpp"
#include <hwy/foreach_target.h>

#include "emulator/isa/lanewise-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ww::emulator::HWY_NAMESPACE {
namespace {

constexpr U32 kHalfNan = 0x7fff;

// How an operand's two halves are picked and signed: four bits of a Fixed for each operand.
constexpr U32 kBothLow = 1;
constexpr U32 kBothHigh = 2;
constexpr U32 kAbsolute = 4;
constexpr U32 kNegated = 8;

/// Strips the half-specific parts from the `count` operands from `first` on, and gives them packed.
U32 take_half_forms(Decoder& d, size_t first, size_t count) {
  U32 forms = 0;
  for (size_t index = 0; index < count; ++index) {
    // An immediate is printed as two numbers, each of which carries both.
    if (d.is(first + index, Decoder::Kind::real)) {
      if (d.is(first + index + 1, Decoder::Kind::real)) d.remove(first + index + 1);
      d.at(first + index).kind = Decoder::Kind::integer;
    }
    sass::Operand& operand = d.at(first + index);
    U32 form = (std::exchange(operand.absolute, false) ? kAbsolute : 0) |
               (std::exchange(operand.negated, false) ? kNegated : 0);
    if (operand.suffix == "H0_H0" || operand.suffix == "H1_H1") {
      form |= std::exchange(operand.suffix, "") == "H0_H0" ? kBothLow : kBothHigh;
    }
    forms |= form << (4 * index);
  }
  return forms;
}

double half_of(U32 word, Fixed forms, int operand, int half) {
  const U32 form = forms.value >> (4 * operand);
  const bool high = (form & kBothHigh) != 0 || (half == 1 && (form & kBothLow) == 0);
  double value = half_to_float(static_cast<uint16_t>(high ? word >> 16 : word));
  if ((form & kAbsolute) != 0) value = std::abs(value);
  return (form & kNegated) != 0 ? -value : value;
}

/// A double holds any sum of a half and a product of halves closely enough to round it correctly.
template <typename Compute>
U32 both_halves(Compute compute) {
  const auto round = [](double value) { return std::isnan(value) ? kHalfNan : U32{to_half(value)}; };
  return round(compute(1)) << 16 | round(compute(0));
}

void hadd2(Decoder& d) {
  d.fix(take_half_forms(d, 1, 2));
  if (d.take("F32")) {
    return define(d, [](U32 a, U32 b, Fixed forms) {
      return static_cast<float>(half_of(a, forms, 0, 0) + half_of(b, forms, 1, 0));
    });
  }
  define(d, [](U32 a, U32 b, Fixed forms) {
    return both_halves([&](int half) { return half_of(a, forms, 0, half) + half_of(b, forms, 1, half); });
  });
}

void hmul2(Decoder& d) {
  d.fix(take_half_forms(d, 1, 2));
  define(d, [](U32 a, U32 b, Fixed forms) {
    return both_halves([&](int half) { return half_of(a, forms, 0, half) * half_of(b, forms, 1, half); });
  });
}

void hfma2(Decoder& d) {
  d.ignore({"MMA"});  // It only picks the pipe.
  d.fix(take_half_forms(d, 1, 3));
  const auto is_zero = [&](size_t at) { return d.is(at, Decoder::Kind::reg) && d.at(at).index == sass::kZeroRegister; };
  // -0 * 0 + constant is the compiler's way to load a constant through an idle pipe.
  if (is_zero(1) && is_zero(2) && d.step.fixed[0] == kNegated && d.is(3, Decoder::Kind::integer)) {
    return define(d, [](U32, U32, U32 constant) { return constant; });
  }
  define(d, [](U32 a, U32 b, U32 c, Fixed forms) {
    return both_halves(
        [&](int half) { return half_of(a, forms, 0, half) * half_of(b, forms, 1, half) + half_of(c, forms, 2, half); });
  });
}

OpcodeTable opcodes() {
  return {{"HADD2", hadd2}, {"HMUL2", hmul2}, {"HFMA2", hfma2}};
}

}  // namespace
}  // namespace ww::emulator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ww::emulator {

HWY_EXPORT(opcodes);

OpcodeTable half_opcodes() {
  return HWY_DYNAMIC_DISPATCH(opcodes)();
}

}  // namespace ww::emulator
#endif
