// Conversions between integers and floating-point types.

#include <cmath>
#include <limits>
#include "base/half.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emulator/isa/conversion.cpp"
#include <hwy/foreach_target.h>

#include "emulator/isa/lanewise-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ww::emulator::HWY_NAMESPACE {
namespace {

constexpr uint8_t kTowardsZero = 3;

/// Takes the direction in which to round to a whole number, which `rint` then follows.
void take_direction(Decoder& d) {
  d.step.rounding = static_cast<uint8_t>(d.choose({"ROUND", "FLOOR", "CEIL", "TRUNC"}).value_or(0));
}

/// Not `rint`, whose baseline expansion assumes rounding to nearest.
template <typename Real>
HWY_INLINE Real to_whole(Real value) {
  return std::nearbyint(value);
}

template <typename DefineFor>
void by_integer_type(Decoder& d, DefineFor define_for) {
  d.ignore({"S32"});
  if (d.take("U64")) return define_for(U64{});
  if (d.take("S64")) return define_for(I64{});
  by_signedness(d, define_for);
}

template <typename DefineFor>
void by_real_type(Decoder& d, DefineFor define_for) {
  d.ignore({"F32"});
  if (d.take("F64")) return define_for(double{});
  define_for(float{});
}

template <typename Real>
void narrow_to_real(Decoder& d, U32 type) {
  const U32 bits = type < 2 ? 8 : 16;
  const std::string part = std::exchange(d.at(1).suffix, "");
  if (!part.empty() && (part.size() != 2 || part[0] != (bits == 8 ? 'B' : 'H')))
    Decoder::refuse("the operand form " + part);
  d.fix(part.empty() ? 0 : bits * (part[1] - '0'));
  d.fix((1U << bits) - 1);
  d.fix(type % 2 << (bits - 1));
  define(d, [](U32 a, Fixed shift, Fixed kept, Fixed sign) {
    return static_cast<Real>(static_cast<I32>(((a >> shift.value & kept.value) ^ sign.value) - sign.value));
  });
}

void i2f(Decoder& d) {
  d.take_rounding();
  by_real_type(d, [&]<typename Real>(Real) {
    if (const std::optional<U32> type = d.choose({"U8", "S8", "U16", "S16"})) return narrow_to_real<Real>(d, *type);
    by_integer_type(d, [&]<typename Integer>(Integer) { define(d, [](Integer a) { return static_cast<Real>(a); }); });
  });
}

/// Truncates and saturates. A NaN gives 0 from float to a word, and otherwise only the top bit.
template <typename Integer, typename Real>
HWY_INLINE Integer to_integer(Real value) {
  using Limits = std::numeric_limits<Integer>;
  constexpr auto kTopBit = static_cast<Integer>(U64{1} << (8 * sizeof(Integer) - 1));
  constexpr Integer kNan = sizeof(Real) == 4 && sizeof(Integer) == 4 ? 0 : kTopBit;
  constexpr auto kLowest = static_cast<Real>(Limits::min());
  constexpr Real kBeyond = Real{2} * static_cast<Real>(U64{1} << (Limits::digits - 1));
  const Real in_range = value > kLowest ? value : kLowest;
  const auto converted = static_cast<Integer>(in_range < kBeyond ? in_range : 0);
  const Integer saturated = value >= kBeyond ? Limits::max() : converted;
  return std::isnan(value) ? kNan : saturated;
}

void f2i(Decoder& d) {
  take_direction(d);
  d.ignore({"NTZ"});
  d.fix(d.take("FTZ") ? 1 : 0);
  const bool from_double = d.take("F64");
  by_integer_type(d, [&]<typename Integer>(Integer) {
    if (from_double) return define(d, [](double a) { return to_integer<Integer>(to_whole(a)); });
    if constexpr (sizeof(Integer) == sizeof(U32)) {
      // A C cast needs no change of the host's rounding mode, which is slow.
      if (d.step.rounding == kTowardsZero) {
        d.step.rounding = 0;
        return define(d, [](float a) { return to_integer<Integer>(a); });
      }
    }
    define(d, [](float a, Fixed ftz) { return to_integer<Integer>(to_whole(flush_if(ftz, a))); });
  });
}

void frnd(Decoder& d) {
  take_direction(d);
  if (d.take("F64")) return define(d, [](double a) { return to_whole(a); });
  d.fix(d.take("FTZ") ? 1 : 0);
  define(d, [](float a, Fixed ftz) { return to_whole(flush_if(ftz, a)); });
}

HWY_INLINE U32 half_bits(float value) {
  return std::isnan(value) ? 0x7fff : to_half(value);
}

void f2f(Decoder& d) {
  d.take_rounding();
  const U32 to = d.require({"F16", "F32", "F64"});
  const U32 from = d.require({"F16", "F32", "F64"});
  if (to == 2 && from == 1) return define(d, [](float a) { return double{a}; });
  // A NaN keeps its payload here.
  if (to == 1 && from == 2) return define(d, [](double a) { return std::bit_cast<U32>(static_cast<float>(a)); });
  if (to == 0 && from == 1) return define(d, [](float a) { return half_bits(a); });
  if (to == 0 && from == 2) return define(d, [](double a) { return U32{to_half(a)}; });
  Decoder::refuse("this pair of types");
}

void f2fp(Decoder& d) {
  d.require({"PACK_AB"});
  d.ignore({"F16", "F32"});
  if (!d.take("BF16")) {
    d.take_rounding();
    return define(d, [](float high, float low) { return half_bits(high) << 16 | half_bits(low); });
  }
  define(d, [](float high, float low) {
    const auto bfloat_bits = [](float value) {
      const auto bits = std::bit_cast<U32>(value);
      return std::isnan(value) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    };
    return bfloat_bits(high) << 16 | bfloat_bits(low);
  });
}

OpcodeTable opcodes() {
  return {{"I2F", i2f}, {"I2FP", i2f}, {"F2I", f2i}, {"FRND", frnd}, {"F2F", f2f}, {"F2FP", f2fp}};
}

}  // namespace
}  // namespace ww::emulator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ww::emulator {

HWY_EXPORT(opcodes);

OpcodeTable conversion_opcodes() {
  return HWY_DYNAMIC_DISPATCH(opcodes)();
}

}  // namespace ww::emulator
#endif
