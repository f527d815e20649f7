// Instructions that look across lanes, or at where a thread is.

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emulator/isa/warp.cpp"
#include <hwy/foreach_target.h>

#include "emulator/isa/lanewise-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ww::emulator::HWY_NAMESPACE {
namespace {

/// A uniform result goes to every lane, whichever are active.
void write_all(const Step& step, const Context& context, U32 value, Mask lanes) {
  Row row;
  row.fill(value);
  write(*context.result_rows(step), row, step.result >= context.code.first_uniform_row() ? kAllLanes : lanes);
}

void set_for_all(const Context& context, uint8_t predicate, bool value, Mask lanes) {
  context.set_predicate(predicate, all_if(value), predicate >= kFirstUniformPredicate ? kAllLanes : lanes);
}

template <typename Value>
void define_warp_value(Decoder& d, Value /*value*/) {
  d.step.run = [](const Step& step, Context& context, Mask lanes) {
    write_all(step, context, Value{}(step, context), lanes);
  };
}

template <typename Value>
void define_lane_value(Decoder& d, Value /*value*/) {
  d.step.run = [](const Step& step, Context& context, Mask lanes) {
    for_each_lane(lanes, [&](int lane) { (*context.result_rows(step))[lane] = Value{}(static_cast<U32>(lane)); });
  };
}

void s2r(Decoder& d) {
  d.result();
  const std::string name = d.remove(0).suffix;
  if (name.starts_with("SR_TID.") || name.starts_with("SR_CTAID.")) d.fix(static_cast<U32>(name.back() - 'X'));
  if (name.starts_with("SR_TID.")) {
    d.step.run = [](const Step& step, Context& context, Mask lanes) {
      write(*context.result_rows(step), context.warp->thread_index[step.fixed[0]], lanes);
    };
  } else if (name.starts_with("SR_CTAID.")) {
    define_warp_value(
        d, [](const Step& step, const Context& c) { return c.block_index[static_cast<int>(step.fixed[0])]; });
  } else if (name == "SR_CgaCtaId") {  // The block's rank in a cluster of one.
    define_warp_value(d, [](const Step&, const Context&) { return 0U; });
  } else if (name == "SR_SWINHI") {
    define_warp_value(d, [](const Step&, const Context&) { return DeviceMemory::kSharedWindow; });
  } else if (name == "SR_LANEID") {
    define_lane_value(d, [](U32 lane) { return lane; });
  } else if (name == "SR_EQMASK") {
    define_lane_value(d, [](U32 lane) { return 1U << lane; });
  } else if (name == "SR_LTMASK") {
    define_lane_value(d, [](U32 lane) { return (1U << lane) - 1; });
  } else if (name == "SR_LEMASK") {
    define_lane_value(d, [](U32 lane) { return (2U << lane) - 1; });
  } else if (name == "SR_GTMASK") {
    define_lane_value(d, [](U32 lane) { return ~1U << lane; });
  } else if (name == "SR_GEMASK") {
    define_lane_value(d, [](U32 lane) { return ~0U << lane; });
  } else {
    Decoder::refuse("the special register " + name);
  }
}

void cs2r(Decoder& d) {
  const std::string name = d.remove(1).suffix;
  if (name != "SRZ" && name != "SR_CLOCKLO") Decoder::refuse("the special register " + name);
  d.fix(name == "SRZ" ? 0 : 1);
  d.fix(d.take("32") ? 1 : 2);
  d.result(static_cast<int>(d.step.fixed[1]));
  d.step.run = [](const Step& step, Context& context, Mask lanes) {
    const U64 value = step.fixed[0] * context.instructions;
    for (U32 word = 0; word < step.fixed[1]; ++word) {
      Row row;
      row.fill(static_cast<U32>(value >> (32 * word)));
      write(context.result_rows(step)[word], row, lanes);
    }
  };
}

void r2ur(Decoder& d) {
  d.result();
  d.registers();
  d.step.run = [](const Step& step, Context& context, Mask lanes) {
    write_all(step, context, (*context.rows(step.sources[0]))[std::countr_zero(lanes)], lanes);
  };
}

enum class Shuffle : U32 { index, up, down, butterfly };

template <Shuffle kMode>
void shuffle(const Step& step, Context& context, Mask lanes) {
  const Row& values = *context.rows(step.sources[0]);
  const Row& selectors = *context.rows(step.sources[1]);
  const Row& limits = *context.rows(step.sources[2]);
  Row sources;
  Row valid;
  for (I32 lane = 0; lane < kLanes; ++lane) {
    const auto selector = static_cast<I32>(selectors[lane] % kLanes);
    const auto segment = static_cast<I32>(limits[lane] >> 8 & 31);
    const I32 bound = (lane & segment) | (static_cast<I32>(limits[lane] & 31) & ~segment);
    I32 source = (lane & segment) | (selector & ~segment);
    if constexpr (kMode == Shuffle::up) source = lane - selector;
    if constexpr (kMode == Shuffle::down) source = lane + selector;
    if constexpr (kMode == Shuffle::butterfly) source = lane ^ selector;
    const bool inside = kMode == Shuffle::up ? source >= bound : source <= bound;
    valid[lane] = all_if(inside);
    sources[lane] = static_cast<U32>(inside ? source : lane);
  }
  Row result;
  for (int lane = 0; lane < kLanes; ++lane) {
    result[lane] = values[sources[lane]];
  }
  write(*context.result_rows(step), result, lanes);
  context.set_predicate(step.predicate_results[0], compress(valid), lanes);
}

void shfl(Decoder& d) {
  using enum Shuffle;
  constexpr std::array kHandlers = {shuffle<index>, shuffle<up>, shuffle<down>, shuffle<butterfly>};
  d.step.run = kHandlers.at(d.require({"IDX", "UP", "DOWN", "BFLY"}));
  d.predicate_result();
  d.result();
  d.registers();
  d.integer();
  d.integer();
}

void vote(Decoder& d) {
  d.fix(d.require({"ALL", "ANY", "EQ"}));
  if (!d.is(0, Decoder::Kind::reg)) {
    sass::Operand discarded;
    discarded.kind = Decoder::Kind::reg;
    d.insert(0, discarded);
  }
  d.result();
  d.predicate_result();
  d.predicate();
  d.step.run = [](const Step& step, Context& context, Mask lanes) {
    const Mask ballot = context.predicate(step.predicates[0]) & lanes;
    const std::array<bool, 3> verdicts = {ballot == lanes, ballot != 0, ballot == lanes || ballot == 0};
    write_all(step, context, ballot, lanes);
    set_for_all(context, step.predicate_results[0], verdicts[step.fixed[0]], lanes);
  };
}

void match(Decoder& d) {
  d.fix(d.require({"ANY", "ALL"}));
  d.fix(d.take("U64") ? 1 : 0);
  d.default_predicate(0);
  d.predicate_result();
  d.result();
  d.registers();
  d.step.run = [](const Step& step, Context& context, Mask lanes) {
    const Row& low = *context.rows(step.sources[0]);
    const Row& high = context.rows(step.sources[0])[step.fixed[1]];
    Row peers{};
    for_each_lane(lanes, [&](int lane) {
      Row same;
      for (int other = 0; other < kLanes; ++other) {
        same[other] = all_if(low[other] == low[lane]) & all_if(high[other] == high[lane]);
      }
      peers[lane] = compress(same) & lanes;
    });
    const bool all_same = peers[std::countr_zero(lanes)] == lanes;
    if (step.fixed[0] == 1 && !all_same) peers = {};
    write(*context.result_rows(step), peers, lanes);
    set_for_all(context, step.predicate_results[0], all_same, lanes);
  };
}

void redux(Decoder& d) {
  d.fix(d.choose({"AND", "OR", "XOR", "SUM", "MIN", "MAX"}).value_or(0));
  d.fix(d.take("S32") ? kSignBit : 0);
  d.result();
  d.registers();
  d.step.run = [](const Step& step, Context& context, Mask lanes) {
    const Row& values = *context.rows(step.sources[0]);
    U32 total = values[std::countr_zero(lanes)];
    for_each_lane(lanes & (lanes - 1), [&](int lane) {
      const U32 value = values[lane];
      const bool less = (value ^ step.fixed[1]) < (total ^ step.fixed[1]);
      const std::array<U32, 6> results = {total & value, total | value,        total ^ value,
                                          total + value, less ? value : total, less ? total : value};
      total = results[step.fixed[0]];
    });
    write_all(step, context, total, lanes);
  };
}

void b2r(Decoder& d) {
  d.require({"RESULT"});
  d.default_predicate(1);
  d.result();
  d.predicate_result();
  d.step.run = [](const Step& step, Context& context, Mask lanes) {
    write_all(step, context, context.warp->barrier_count, lanes);
    set_for_all(context, step.predicate_results[0], context.warp->barrier_vote, lanes);
  };
}

OpcodeTable opcodes() {
  return {{"S2R", s2r},   {"S2UR", s2r},   {"CS2R", cs2r},   {"R2UR", r2ur},   {"SHFL", shfl},
          {"VOTE", vote}, {"VOTEU", vote}, {"MATCH", match}, {"REDUX", redux}, {"B2R", b2r}};
}

}  // namespace
}  // namespace ww::emulator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ww::emulator {

HWY_EXPORT(opcodes);

OpcodeTable warp_opcodes() {
  return HWY_DYNAMIC_DISPATCH(opcodes)();
}

}  // namespace ww::emulator
#endif
