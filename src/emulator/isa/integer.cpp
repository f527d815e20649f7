// Integer arithmetic and comparisons.

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emulator/isa/integer.cpp"
#include <hwy/foreach_target.h>

#include "emulator/isa/lanewise-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ww::emulator::HWY_NAMESPACE {
namespace {

bool is_zero_register(const sass::Operand& operand) {
  return operand.kind == Decoder::Kind::reg && operand.index == sass::kZeroRegister && !operand.inverted;
}

/// Adds `term` to `sum`, and counts the carry.
HWY_INLINE void add_with_carry(U32& sum, U32& carries, U32 term) {
  sum += term;
  carries += sum < term ? 1 : 0;
}

void iadd3(Decoder& d) {
  const bool extended = d.take("X");
  const bool first_carry = d.default_predicate(1);
  const bool second_carry = d.default_predicate(2);
  if (!first_carry && !second_carry) {
    d.remove(1);
    d.remove(1);
    if (!extended) return define(d, [](U32 a, U32 b, U32 c) { return a + b + c; });
    return define(d, [](U32 a, U32 b, U32 c, bool p, bool q) { return a + b + c - all_if(p) - all_if(q); });
  }
  const bool negates = std::ranges::any_of(d.operands, &sass::Operand::negated);
  if (!extended && !second_carry && !negates && is_zero_register(d.at(5))) {  // The lower half of a 64-bit sum.
    d.remove(2);
    return define(d, [](U32 a, U32 b, U32 /*zero*/) { return std::tuple(a + b, a + b < b); });
  }
  // The two carries are only ever added up, so it does not matter which addition sets which.
  static constexpr auto kSum = [](U32 a, U32 b, U32 c, U32 carried_in) {
    U32 carries = 0;
    add_with_carry(a, carries, b);
    add_with_carry(a, carries, c);
    add_with_carry(a, carries, carried_in);
    return std::tuple(a, carries >= 1, carries >= 2);
  };
  d.fix(d.defer_negations());
  if (!extended) return define(d, [](U32 a, U32 b, U32 c, Fixed ones) { return kSum(a, b, c, ones.value); });
  define(d, [](U32 a, U32 b, U32 c, bool p, bool q, Fixed ones) {
    return kSum(a, b, c, ones.value - all_if(p) - all_if(q));
  });
}

void uniform_iadd3(Decoder& d) {
  if (!d.take("64")) return iadd3(d);
  d.fix(d.defer_negations());
  define(d, [](U64 a, U64 b, U64 c, Fixed ones) { return a + b + c + ones.value; });
}

template <typename T>
HWY_INLINE U64 wide_product(T a, T b) {
  using Wide = std::conditional_t<std::is_signed_v<T>, I64, U64>;
  return static_cast<U64>(Wide{a} * Wide{b});
}

/// Most addresses come from this. Left to the compiler, it takes whole 64-bit products and many shuffles.
template <typename T>
HWY_NOINLINE void multiply_wide(const Step& step, Context& context, Mask lanes) {
  const hn::Rebind<T, decltype(kWords)> factors;
  const Row& a_row = *context.rows(step.inputs[0]);
  const Row& b_row = *context.rows(step.inputs[1]);
  const Row& low_row = *context.rows(step.inputs[2]);
  const Row& high_row = *context.rows(step.inputs[3]);
  Row* result = result_place(step, context, lanes);
#pragma GCC unroll 8
  for (int first = 0; first < kLanes; first += kVectorLanes) {
    const auto a = hn::Load(kWords, &a_row[first]);
    const auto b = hn::Load(kWords, &b_row[first]);
    const auto added = hn::Load(kWords, &low_row[first]);
    const auto low = hn::Add(hn::Mul(a, b), added);
    const auto upper = hn::BitCast(kWords, hn::MulHigh(hn::BitCast(factors, a), hn::BitCast(factors, b)));
    const auto minus_carry = hn::VecFromMask(kWords, hn::Lt(low, added));
    const auto high = hn::Sub(hn::Add(upper, hn::Load(kWords, &high_row[first])), minus_carry);
    hn::Store(low, kWords, &result[0][first]);
    hn::Store(high, kWords, &result[1][first]);
  }
  keep_result(step, context, lanes);
}

/// IMAD.WIDE keeps all of a * b + c, where c has 64 bits, and IMAD.HI its upper word.
template <typename T, typename Result>
void wide_imad(Decoder& d) {
  static constexpr int kDropped = 64 - 8 * sizeof(Result);
  const bool extended = d.take("X");
  const bool carries = d.default_predicate(1);
  if (!extended && !carries && !d.at(4).negated) {
    d.remove(1);
    if constexpr (kDropped != 0) {
      return define(d, [](T a, T b, U64 c) { return static_cast<Result>((wide_product(a, b) + c) >> kDropped); });
    }
    d.result(2);
    d.integer();
    d.integer();
    d.integer(2);
    return set_handler<multiply_wide<T>>(d);
  }
  if (d.at(2).negated || d.at(3).negated) Decoder::refuse("a negated factor");
  d.fix(d.defer_negations());
  if (!extended) {
    d.default_predicate(5);
    d.at(5).inverted = true;
  }
  define(d, [](T a, T b, U64 c, bool carry_in, Fixed ones) {
    const U64 partial = wide_product(a, b) + c;
    const U64 sum = partial + ones.value + (carry_in ? 1 : 0);
    return std::tuple(static_cast<Result>(sum >> kDropped), partial < c || sum < partial);
  });
}

void imad(Decoder& d) {
  if (d.take("WIDE")) return by_signedness(d, [&]<typename T>(T) { wide_imad<T, U64>(d); });
  if (d.take("HI")) return by_signedness(d, [&]<typename T>(T) { wide_imad<T, U32>(d); });
  d.ignore({"MOV", "IADD", "SHL", "U32"});  // The first three only name special cases of the same sum.
  if (d.take("X")) return define(d, [](U32 a, U32 b, U32 c, bool carry) { return a * b + c - all_if(carry); });
  if (!is_zero_register(d.at(1))) return define(d, [](U32 a, U32 b, U32 c) { return a * b + c; });
  d.remove(1);
  d.remove(1);
  define(d, [](U32 c) { return c; });
}

/// The upper word of high:low << shift, for a shift below 32.
HWY_INLINE U32 funnel_left(U32 low, U32 high, U32 shift) {
  return high << shift | low >> 1 >> (31 - shift);
}

/// LEA is (a << shift) + b. LEA.HI shifts in the top bits of `a` under another word. A sign on `a` applies after the
/// shift.
void lea(Decoder& d) {
  const bool high = d.take("HI");
  const bool extended = d.take("X");
  const bool sign_extends = d.take("SX32");
  const bool carries = d.default_predicate(1);
  if (!high && !extended && !carries) {
    d.remove(1);
    d.fix(d.remove_integer(3) % 32);
    return define(d, [](U32 a, U32 b, Fixed shift) { return (a << shift.value) + b; });
  }
  // The two halves of a 64-bit address.
  const bool has_sign = std::ranges::any_of(d.operands, &sass::Operand::negated) || d.at(2).inverted;
  if (!high && !extended && !has_sign) {
    d.fix(d.remove_integer(4) % 32);
    return define(d, [](U32 a, U32 b, Fixed shift) {
      const U32 sum = (a << shift.value) + b;
      return std::tuple(sum, sum < b);
    });
  }
  if (high && extended && !sign_extends && !carries && !has_sign) {
    d.remove(1);
    d.fix(d.remove_integer(4) % 32);
    return define(d, [](U32 low, U32 b, U32 upper, bool carry, Fixed shift) {
      return funnel_left(low, upper, shift.value) + b - all_if(carry);
    });
  }
  const U32 ones = d.defer_negations();
  const bool inverts = std::exchange(d.at(2).inverted, false);
  if (!high || sign_extends) d.insert(4, sass::Operand(d.at(2)));
  if (!high) d.at(2) = Decoder::integer_operand(0);
  d.fix(d.remove_integer(5) % 32);
  d.fix(sign_extends ? 31 : 0);
  d.fix(all_if(inverts));
  d.fix(ones);
  if (!extended) {
    d.default_predicate(5);
    d.at(5).inverted = true;
  }
  define(d, [](U32 low, U32 b, I32 upper, bool carry_in, Fixed shift, Fixed to_sign, Fixed flip, Fixed added) {
    U32 sum = funnel_left(low, static_cast<U32>(upper >> to_sign.value), shift.value) ^ flip.value;
    U32 carried = 0;
    add_with_carry(sum, carried, b);
    add_with_carry(sum, carried, added.value - all_if(carry_in));
    return std::tuple(sum, carried != 0);
  });
}

void isetp(Decoder& d) {
  const bool extended = d.take("EX");
  const U32 orderings = take_orderings(d);
  by_signedness(d, [&]<typename T>(T) {
    if (!extended) return define_plain_comparison<T>(d, orderings);
    d.fix(orderings);
    define_comparison(d, [](T a, T b, bool by_low_words, Fixed test) {
      return (all_if(a == b) & all_if(by_low_words)) != 0 || (all_if(a != b) & all_if(satisfies(a, b, test))) != 0;
    });
  });
}

template <typename T>
HWY_INLINE T min_or_max(T a, T b, bool minimum) {
  const T least = a < b ? a : b;
  const T most = a < b ? b : a;
  return minimum ? least : most;
}

void imnmx(Decoder& d) {
  by_signedness(d, [&]<typename T>(T) { define(d, [](T a, T b, bool p) { return min_or_max(a, b, p); }); });
}

void vimnmx3(Decoder& d) {
  by_signedness(d, [&]<typename T>(T) {
    define(d, [](T a, T b, T c, bool p) { return min_or_max(min_or_max(a, b, p), c, p); });
  });
}

void viaddmnmx(Decoder& d) {
  by_signedness(d, [&]<typename T>(T) {
    define(d, [](U32 a, U32 b, T c, bool p) { return min_or_max(static_cast<T>(a + b), c, p); });
  });
}

void vabsdiff(Decoder& d) {
  by_signedness(d, [&]<typename T>(T) {
    define(d, [](T a, T b, U32 c) { return static_cast<U32>(std::max(a, b)) - static_cast<U32>(std::min(a, b)) + c; });
  });
}

void idp(Decoder& d) {
  d.require({"4A"});
  d.fix(d.require({"U8", "S8"}));
  d.fix(d.require({"U8", "S8"}));
  define(d, [](U32 a, U32 b, U32 sum, Fixed a_signed, Fixed b_signed) {
    const auto byte = [](U32 word, int index, Fixed is_signed) {
      const U32 sign = is_signed.value << 7;
      return ((word >> (8 * index) & 0xff) ^ sign) - sign;
    };
    for (int index = 0; index < 4; ++index) {
      sum += byte(a, index, a_signed) * byte(b, index, b_signed);
    }
    return sum;
  });
}

void viadd(Decoder& d) {
  define(d, [](U32 a, U32 b) { return a + b; });
}

void iabs(Decoder& d) {
  define(d, [](U32 a) { return (a & kSignBit) != 0 ? -a : a; });
}

OpcodeTable opcodes() {
  return {{"IADD3", iadd3}, {"UIADD3", uniform_iadd3}, {"VIADD", viadd},
          {"IMAD", imad},   {"UIMAD", imad},           {"LEA", lea},
          {"ULEA", lea},    {"ISETP", isetp},          {"UISETP", isetp},
          {"IMNMX", imnmx}, {"VIMNMX", imnmx},         {"VIMNMX3", vimnmx3},
          {"IABS", iabs},   {"VIADDMNMX", viaddmnmx},  {"VABSDIFF", vabsdiff},
          {"IDP", idp}};
}

}  // namespace
}  // namespace ww::emulator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ww::emulator {

HWY_EXPORT(opcodes);

OpcodeTable integer_opcodes() {
  return HWY_DYNAMIC_DISPATCH(opcodes)();
}

}  // namespace ww::emulator
#endif
