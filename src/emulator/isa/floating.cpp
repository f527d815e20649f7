// Arithmetic on float and double.

#include <algorithm>
#include <cmath>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emulator/isa/floating.cpp"
#include <hwy/foreach_target.h>

#include "emulator/isa/lanewise-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ww::emulator::HWY_NAMESPACE {
namespace {

HWY_INLINE float finish(float value, Fixed flush, Fixed saturate) {
  const float clamped = value > 0 ? std::min(value, 1.0F) : 0.0F;
  const U32 mask = all_if(saturate.value != 0);
  return flush_if(flush,
                  std::bit_cast<float>((std::bit_cast<U32>(clamped) & mask) | (std::bit_cast<U32>(value) & ~mask)));
}

/// Takes .FTZ and .SAT for `finish`, and the rounding mode. Says whether neither of the two was there.
bool take_plain_arithmetic(Decoder& d) {
  d.take_rounding();
  d.fix(d.take("FTZ") ? 1 : 0);
  d.fix(d.take("SAT") ? 1 : 0);
  return d.step.fixed[0] == 0 && d.step.fixed[1] == 0;
}

void fadd(Decoder& d) {
  if (take_plain_arithmetic(d)) return define(d, [](float a, float b) { return a + b; });
  define(d,
         [](float a, float b, Fixed ftz, Fixed sat) { return finish(flush_if(ftz, a) + flush_if(ftz, b), ftz, sat); });
}

void fmul(Decoder& d) {
  const bool plain = take_plain_arithmetic(d);
  if (const std::optional<U32> scale = d.choose({"D8", "D4", "D2", "M1", "M2", "M4", "M8"})) {
    d.fix(std::bit_cast<U32>(std::ldexp(1.0F, static_cast<int>(*scale) - 3)));
    return define(d, [](float a, float b, Fixed ftz, Fixed sat, Fixed factor) {
      const double exact = double{flush_if(ftz, a)} * flush_if(ftz, b) * std::bit_cast<float>(factor.value);
      return finish(static_cast<float>(exact), ftz, sat);
    });
  }
  if (plain) return define(d, [](float a, float b) { return a * b; });
  define(d,
         [](float a, float b, Fixed ftz, Fixed sat) { return finish(flush_if(ftz, a) * flush_if(ftz, b), ftz, sat); });
}

void ffma(Decoder& d) {
  if (take_plain_arithmetic(d)) return define(d, [](float a, float b, float c) { return __builtin_fmaf(a, b, c); });
  define(d, [](float a, float b, float c, Fixed ftz, Fixed sat) {
    return finish(__builtin_fmaf(flush_if(ftz, a), flush_if(ftz, b), flush_if(ftz, c)), ftz, sat);
  });
}

/// Orders floats as integers, with -0 below +0.
HWY_INLINE I32 rank_of(float value) {
  const auto bits = std::bit_cast<I32>(value);
  return bits ^ (bits >> 31 & 0x7fffffff);
}

void fmnmx(Decoder& d) {
  d.fix(d.take("FTZ") ? 1 : 0);
  d.fix(all_if(d.take("NAN")));
  define(d, [](float a, float b, bool minimum, Fixed ftz, Fixed nan_wins) {
    const U32 by_order = ~(all_if(rank_of(a) < rank_of(b)) ^ all_if(minimum));
    const U32 unordered = all_if(std::isnan(a)) | all_if(std::isnan(b));
    const U32 by_nan = (all_if(std::isnan(b)) & ~nan_wins.value) | (all_if(std::isnan(a)) & nan_wins.value);
    return flush_if(ftz, ((by_order & ~unordered) | by_nan) != 0 ? a : b);
  });
}

void fsel(Decoder& d) {
  // It also moves the halves of doubles, so a NaN's bits must survive.
  define(d, [](float a, float b, bool first) { return std::bit_cast<U32>(first ? a : b); });
}

void fsetp(Decoder& d) {
  const U32 orderings = take_orderings(d);
  if (!d.take("FTZ")) return define_plain_comparison<float>(d, orderings);
  d.fix(orderings);
  define_comparison(
      d, [](float a, float b, Fixed test) { return satisfies(flush_subnormal(a), flush_subnormal(b), test); });
}

void fset(Decoder& d) {
  d.require({"BF"});
  d.require({"AND"});
  d.fix(take_orderings(d));
  d.fix(d.take("FTZ") ? 1 : 0);
  define(d, [](float a, float b, bool also, Fixed test, Fixed ftz) {
    return satisfies(flush_if(ftz, a), flush_if(ftz, b), test) && also ? 1.0F : 0.0F;
  });
}

/// Whether a / b must take the slow path. The hardware's exact bounds are not published; these err towards the
/// slow path, which is right for every input.
void fchk(Decoder& d) {
  define(d, [](float a, float b) {
    const auto exponent = [](float value) { return static_cast<I32>(std::bit_cast<U32>(value) >> 23 & 0xff) - 127; };
    const auto outside = [](I32 value, I32 low, I32 high) { return all_if(value <= low) | all_if(value >= high); };
    return (outside(exponent(a), -103, 128) | outside(exponent(b), -127, 125) |
            outside(exponent(a) - exponent(b), -125, 127)) != 0;
  });
}

HWY_INLINE float power_of_two(float x) {
  const double clamped = x > -200 ? std::min(x, 200.0F) : -200.0F;
  const double whole = __builtin_rint(clamped);
  const double y = (clamped - whole) * std::numbers::ln2;
  double series = 1;
#pragma GCC unroll 9
  for (int term = 9; term > 0; --term) {
    series = __builtin_fma(series * y, 1.0 / term, 1.0);
  }
  const auto scale = std::bit_cast<double>(static_cast<U64>(static_cast<I32>(whole) + 1023) << 52);
  const auto result = static_cast<float>(series * scale);
  return std::isnan(x) ? x : result;
}

/// RCP64H and RSQ64H map the upper word of a double to the upper word of the result.
template <typename Function>
HWY_INLINE U32 on_upper_word(float word, Function function) {
  const auto flush = [](U32 upper) { return (upper & 0x7ff00000) == 0 ? upper & kSignBit : upper; };
  const double result = function(std::bit_cast<double>(U64{flush(std::bit_cast<U32>(word))} << 32));
  return flush(static_cast<U32>(std::bit_cast<U64>(result) >> 32));
}

/// The hardware's approximations are within about 2^-22 of these correctly rounded values.
void mufu(Decoder& d) {
  const auto approximate = [&]<typename Function>(Function) {
    define(d, [](float a) { return flush_subnormal(static_cast<float>(Function{}(flush_subnormal(a)))); });
  };
  constexpr double kTurn = 2 * std::numbers::pi;
  d.note_approximate();
  if (d.take("RCP")) return approximate([](float a) { return 1 / a; });
  if (d.take("RSQ")) return approximate([](double a) { return 1 / __builtin_sqrt(a); });
  if (d.take("SQRT")) return approximate([](float a) { return __builtin_sqrtf(a); });
  if (d.take("EX2")) return approximate([](float a) { return power_of_two(a); });
  if (d.take("LG2")) return approximate([](float a) { return std::log2(a); });
  if (d.take("SIN")) return approximate([](double turns) { return std::sin(std::fmod(turns, 1.0) * kTurn); });
  if (d.take("COS")) return approximate([](double turns) { return std::cos(std::fmod(turns, 1.0) * kTurn); });
  if (d.take("TANH")) return define(d, [](float a) { return std::tanh(a); });
  if (d.take("RCP64H")) return define(d, [](float a) { return on_upper_word(a, [](double x) { return 1 / x; }); });
  d.require({"RSQ64H"});
  define(d, [](float a) { return on_upper_word(a, [](double x) { return 1 / __builtin_sqrt(x); }); });
}

/// If `operand` is a NaN, its quiet form; otherwise `result`. Compilers swap operands freely, so the host's own
/// choice among several NaNs cannot be relied on. The GPU prefers the second operand to the first.
HWY_INLINE double nan_or(double operand, double result) {
  constexpr U64 kQuiet = U64{1} << 51;
  return std::isnan(operand) ? std::bit_cast<double>(std::bit_cast<U64>(operand) | kQuiet) : result;
}

void dadd(Decoder& d) {
  d.take_rounding();
  define(d, [](double a, double b) { return nan_or(b, a + b); });
}

void dmul(Decoder& d) {
  d.take_rounding();
  define(d, [](double a, double b) { return nan_or(b, a * b); });
}

void dfma(Decoder& d) {
  d.take_rounding();
  define(d, [](double a, double b, double c) { return nan_or(b, nan_or(c, __builtin_fma(a, b, c))); });
}

void dsetp(Decoder& d) {
  const std::optional<U32> extreme = d.choose({"MAX", "MIN"});
  if (!extreme) {
    d.fix(take_orderings(d));
    return define_comparison(d, [](double a, double b, Fixed test) { return satisfies(a, b, test); });
  }
  // For fmin and fmax: whether to pick `a`, and whether both are NaN.
  d.require({"AND"});
  d.drop_predicate(4, true);
  d.fix(*extreme);
  define(d, [](double a, double b, Fixed minimum) {
    const bool less = a < b || (a == b && std::signbit(a));
    const bool first = !std::isnan(a) && (std::isnan(b) || less == (minimum.value != 0));
    return std::tuple(first, std::isnan(a) && std::isnan(b));
  });
}

OpcodeTable opcodes() {
  return {{"FADD", fadd},   {"FMUL", fmul}, {"FFMA", ffma},  {"FMNMX", fmnmx}, {"FSEL", fsel},
          {"FSETP", fsetp}, {"FSET", fset}, {"FCHK", fchk},  {"MUFU", mufu},   {"DADD", dadd},
          {"DMUL", dmul},   {"DFMA", dfma}, {"DSETP", dsetp}};
}

}  // namespace
}  // namespace ww::emulator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ww::emulator {

HWY_EXPORT(opcodes);

OpcodeTable floating_opcodes() {
  return HWY_DYNAMIC_DISPATCH(opcodes)();
}

}  // namespace ww::emulator
#endif
