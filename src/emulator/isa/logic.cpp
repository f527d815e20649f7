// Moves, bit operations, shifts and predicate logic.

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emulator/isa/logic.cpp"
#include <hwy/foreach_target.h>

#include "emulator/isa/lanewise-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ww::emulator::HWY_NAMESPACE {
namespace {

void mov(Decoder& d) {
  define(d, [](U32 a) { return a; });
}

void sel(Decoder& d) {
  define(d, [](U32 a, U32 b, bool first) { return first ? a : b; });
}

/// Bit 4a + 2b + c of `table` is the result for the bits a, b and c.
HWY_INLINE U32 look_up(U32 table, U32 a, U32 b, U32 c) {
  const auto choose = [](U32 bits, U32 if_set, U32 if_clear) { return if_clear ^ (bits & (if_set ^ if_clear)); };
  const auto by_c = [&](int entry) { return choose(c, -(table >> (entry + 1) & 1), -(table >> entry & 1)); };
  return choose(a, choose(b, by_c(6), by_c(4)), choose(b, by_c(2), by_c(0)));
}

template <U32... kTables>
bool define_common_table(Decoder& d, U32 table) {
  const auto attempt = [&]<U32 kTable>() {
    if (table == kTable) define(d, [](U32 a, U32 b, U32 c) { return look_up(kTable, a, b, c); });
    return table == kTable;
  };
  return (attempt.template operator()<kTables>() || ...);
}

void lop3(Decoder& d) {
  d.require({"LUT"});
  const bool tests = d.default_predicate(0);
  d.drop_predicate(6, false);
  const U32 table = d.remove_integer(5);
  d.fix(table);
  if (tests) {
    return define(d, [](U32 a, U32 b, U32 c, Fixed lut) {
      const U32 result = look_up(lut.value, a, b, c);
      return std::tuple(result != 0, result);
    });
  }
  d.remove(0);
  // a & b, a | b, a ^ b and ~b are most of them.
  if (define_common_table<0xc0, 0xfc, 0x3c, 0x33>(d, table)) return;
  define(d, [](U32 a, U32 b, U32 c, Fixed lut) { return look_up(lut.value, a, b, c); });
}

void plop3(Decoder& d) {
  d.require({"LUT"});
  d.fix(d.remove_integer(5));
  d.fix(d.remove_integer(5));
  d.predicate_result();
  d.predicate_result();
  for (int input = 0; input < 3; ++input) {
    d.predicate();
  }
  d.step.run = [](const Step& step, Context& context, Mask lanes) {
    const Mask a = context.predicate(step.predicates[0]);
    const Mask b = context.predicate(step.predicates[1]);
    const Mask c = context.predicate(step.predicates[2]);
    context.set_predicate(step.predicate_results[0], look_up(step.fixed[0], a, b, c), lanes);
    context.set_predicate(step.predicate_results[1], look_up(step.fixed[1], a, b, c), lanes);
  };
}

/// SHF shifts the pair high:low, and keeps one word. The shift is clamped to the type's width, or wraps with .W.
void shf(Decoder& d) {
  const bool left = d.require({"R", "L"}) == 1;
  const bool wraps = d.take("W");
  const U32 type = d.require({"U32", "S32", "U64", "S64"});
  const bool is_signed = type % 2 == 1;
  const U32 width = type < 2 ? 32 : 64;
  const bool upper = d.take("HI");
  if (!wraps && width == 32 && left != upper) {
    if (left) return define(d, [](U32 low, U32 shift, U32) { return shift < 32 ? low << (shift % 32) : 0; });
    if (is_signed) return define(d, [](U32, U32 shift, I32 high) { return high >> std::min(shift, 31U); });
    return define(d, [](U32, U32 shift, U32 high) { return shift < 32 ? high >> (shift % 32) : 0; });
  }
  d.fix(wraps ? width - 1 : ~0U);
  d.fix(width);
  d.fix(upper ? 32 : 0);
  d.fix(all_if(is_signed));
  static constexpr auto kShift = []<bool kLeft>(U32 low, U32 amount, U32 high, U32 limit, U32 sign_mask) {
    const U64 shift = std::min(amount, limit);
    const U64 pair = U64{high} << 32 | low;
    const U64 fill = -U64{(high & sign_mask) >> 31};
    // In two halves, as a shift by 64 is undefined.
    if constexpr (kLeft) return pair << (shift / 2) << (shift - shift / 2);
    return ((pair ^ fill) >> (shift / 2) >> (shift - shift / 2)) ^ fill;
  };
  const auto define_shift = [&]<bool kLeft>() {
    define(d, [](U32 low, U32 amount, U32 high, Fixed wrap, Fixed limit, Fixed word, Fixed sign) {
      return static_cast<U32>(kShift.operator()<kLeft>(low, amount & wrap.value, high, limit.value, sign.value) >>
                              word.value);
    });
  };
  if (left) return define_shift.operator()<true>();
  define_shift.operator()<false>();
}

void prmt(Decoder& d) {
  define(d, [](U32 a, U32 selectors, U32 b) {
    U32 result = 0;
#pragma GCC unroll 4
    for (int place = 0; place < 4; ++place) {
      const U32 selector = selectors >> (4 * place);
      const U32 byte = ((selector & 4) != 0 ? b : a) >> (8 * (selector & 3)) & 0xff;
      result |= ((selector & 8) != 0 ? (byte >> 7) * 0xff : byte) << (8 * place);
    }
    return result;
  });
}

HWY_INLINE U32 low_bits(U32 count) {
  return count < 32 ? (1U << (count % 32)) - 1 : ~0U;
}

void bmsk(Decoder& d) {
  d.fix(d.take("W") ? 31 : ~0U);
  define(d, [](U32 position, U32 width, Fixed wrap) {
    return (position & wrap.value) < 32 ? low_bits(width & wrap.value) << (position % 32) : 0;
  });
}

void sgxt(Decoder& d) {
  d.fix(d.take("W") ? 31 : ~0U);
  d.fix(all_if(!d.take("U32")));
  define(d, [](U32 a, U32 width, Fixed wrap, Fixed is_signed) {
    const U32 kept = low_bits(width & wrap.value);
    const U32 sign = (kept ^ kept >> 1) & is_signed.value;
    return ((a & kept) ^ sign) - sign;
  });
}

void flo(Decoder& d) {
  d.fix(all_if(!d.take("U32")));
  d.fix(d.take("SH") ? 31 : 0);
  define(d, [](I32 a, Fixed is_signed, Fixed from_top) {
    const U32 bits = static_cast<U32>(a) ^ (static_cast<U32>(a >> 31) & is_signed.value);
    return bits == 0 ? ~0U : static_cast<U32>(31 - std::countl_zero(bits)) ^ from_top.value;
  });
}

void popc(Decoder& d) {
  define(d, [](U32 a) { return static_cast<U32>(std::popcount(a)); });
}

void brev(Decoder& d) {
  define(d, [](U32 a) {
    a = (a & 0x55555555) << 1 | (a >> 1 & 0x55555555);
    a = (a & 0x33333333) << 2 | (a >> 2 & 0x33333333);
    a = (a & 0x0f0f0f0f) << 4 | (a >> 4 & 0x0f0f0f0f);
    return __builtin_bswap32(a);
  });
}

void take_predicate_file(Decoder& d, size_t position) {
  if (d.remove(position).suffix != "PR") Decoder::refuse("this form of the instruction");
}

/// Packs the predicates that a mask names into one byte of a register.
void p2r(Decoder& d) {
  take_predicate_file(d, 1);
  d.fix(d.remove_integer(2) & 0x7f);
  d.fix(8 * d.choose({"B0", "B1", "B2", "B3"}).value_or(0));
  d.result();
  d.registers();
  d.step.run = [](const Step& step, Context& context, Mask lanes) {
    Row packed = *context.rows(step.sources[0]);
    for_each_lane(step.fixed[0], [&](int predicate) {
      const U32 bit = 1U << (step.fixed[1] + predicate);
      Row set;
      expand(context.warp->predicates[predicate], set);
      for (int lane = 0; lane < kLanes; ++lane) {
        packed[lane] = (packed[lane] & ~bit) | (set[lane] & bit);
      }
    });
    write(*context.result_rows(step), packed, lanes);
  };
}

void r2p(Decoder& d) {
  take_predicate_file(d, 0);
  d.fix(d.remove_integer(1) & 0x7f);
  std::string& byte = d.at(0).suffix;
  const bool names_byte = byte == "B1" || byte == "B2" || byte == "B3";
  d.fix(names_byte ? 8 * (std::exchange(byte, "")[1] - '0') : 0);
  d.registers();
  d.step.run = [](const Step& step, Context& context, Mask lanes) {
    const Row& packed = *context.rows(step.sources[0]);
    for_each_lane(step.fixed[0], [&](int predicate) {
      Row set;
      for (int lane = 0; lane < kLanes; ++lane) {
        set[lane] = -(packed[lane] >> (step.fixed[1] + predicate) & 1);
      }
      context.set_predicate(static_cast<uint8_t>(predicate), compress(set), lanes);
    });
  };
}

OpcodeTable opcodes() {
  OpcodeTable table = {{"MOV", mov},   {"SEL", sel},   {"LOP3", lop3}, {"PLOP3", plop3}, {"SHF", shf},  {"PRMT", prmt},
                       {"BMSK", bmsk}, {"SGXT", sgxt}, {"FLO", flo},   {"POPC", popc},   {"BREV", brev}};
  for (const auto& [name, definition] : OpcodeTable(table)) {
    table.emplace("U" + name, definition);
  }
  table.insert({{"P2R", p2r}, {"R2P", r2p}});
  return table;
}

}  // namespace
}  // namespace ww::emulator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ww::emulator {

HWY_EXPORT(opcodes);

OpcodeTable logic_opcodes() {
  return HWY_DYNAMIC_DISPATCH(opcodes)();
}

}  // namespace ww::emulator
#endif
