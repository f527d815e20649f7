// Loads and stores, in every space.

#include <fmt/format.h>
#include <cstring>
#include "base/half.hpp"
#include "emulator/addressing.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emulator/isa/memory.cpp"
#include <hwy/foreach_target.h>

#include "emulator/isa/lanewise-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ww::emulator::HWY_NAMESPACE {
namespace {

using Kind = Access::Kind;

/// A warp's access that lies within one piece of host memory, and has been checked as a whole.
struct Window {
  Row offsets;  ///< From `start`. Inactive lanes repeat an active one.
  std::byte* start = nullptr;
  U32 span = 0;  ///< The largest offset.
};

/// Fills in the offsets from the lowest of the lanes' `values`, and gives that. `spread` is the OR of the offsets.
HWY_INLINE U32 measure(Window& window, const Row& values, Mask lanes, U32& spread) {
  if (lanes != kAllLanes) window.offsets.fill(values[std::countr_zero(lanes)]);
  write(window.offsets, values, lanes);
  U32 lowest = ~0U;
  for (const U32 value : window.offsets) {
    lowest = std::min(lowest, value);
  }
  U32 span = 0;
  U32 bits = 0;
  for (U32& offset : window.offsets) {
    offset -= lowest;
    span = std::max(span, offset);
    bits |= offset;
  }
  window.span = span;
  spread = bits;
  return lowest;
}

HWY_INLINE bool find_global_window(const Step& step, Context& context, Mask lanes, Window& window) {
  const Address& address = step.access.address;
  const Row& high = *context.rows(address.base[1]);
  const U32 first_high = high[std::countr_zero(lanes)];
  Row differs;
  for (int lane = 0; lane < kLanes; ++lane) {
    differs[lane] = all_if(high[lane] != first_high);
  }
  U32 spread = 0;
  const U64 base = U64{first_high} << 32 | measure(window, *context.rows(address.base[0]), lanes, spread);
  const U64 uniform = U64{(*context.rows(address.uniform[1]))[0]} << 32 | (*context.rows(address.uniform[0]))[0];
  const U64 lowest = base + uniform + static_cast<U64>(I64{address.offset});
  Allocation* buffer = context.memory.near(lowest);
  if ((compress(differs) & lanes) != 0 || buffer == nullptr) return false;

  const U64 start = lowest - buffer->address();
  const bool aligned = ((start | spread) & (step.access.bytes - 1U)) == 0;
  if (!aligned || start > buffer->size() || start + window.span + step.access.bytes > buffer->size()) return false;
  if (window.span <= Allocation::kPageBytes) {
    buffer->touch(start);
    buffer->touch(start + window.span);
  } else if (!buffer->is_complete()) {
    for (const U32 offset : window.offsets) {
      buffer->touch(start + offset);
    }
  }
  window.start = buffer->data() + start;
  return true;
}

HWY_INLINE bool find_block_window(const Step& step, Context& context, Mask lanes, Window& window) {
  const Address& address = step.access.address;
  const Row& base = *context.rows(address.base[0]);
  const U32 displacement = (*context.rows(address.uniform[0]))[0] + static_cast<U32>(address.offset);
  Row values;
  for (int lane = 0; lane < kLanes; ++lane) {
    values[lane] = (base[lane] << address.shift) + displacement;
  }
  U32 spread = 0;
  const U32 lowest = measure(window, values, lanes, spread);
  const U64 end = U64{lowest} + window.span + step.access.bytes;
  if (((lowest | spread) & (step.access.bytes - 1U)) != 0) return false;
  if (step.access.space == Space::shared) {
    if (lowest < context.shared_start || end > context.shared.size()) return false;
    window.start = context.shared.data() + lowest;
    return true;
  }
  const U32 stack = context.memory.stack_bytes();
  if (end > stack) return false;
  for (int lane = 0; lane < kLanes; ++lane) {
    window.offsets[lane] += static_cast<U32>(lane) * stack;
  }
  window.span += (kLanes - 1) * stack;
  window.start = context.warp->local.data() + lowest;
  return true;
}

HWY_INLINE bool find_window(const Step& step, Context& context, Mask lanes, Window& window) {
  const bool in_block = step.access.space == Space::shared || step.access.space == Space::local;
  return in_block ? find_block_window(step, context, lanes, window) : find_global_window(step, context, lanes, window);
}

/// Whether lane i accesses word i.
HWY_INLINE bool is_consecutive(const Window& window) {
  if (window.span != (kLanes - 1) * sizeof(U32)) return false;
  U32 difference = 0;
  for (int lane = 0; lane < kLanes; ++lane) {
    difference |= window.offsets[lane] ^ static_cast<U32>(lane * sizeof(U32));
  }
  return difference == 0;
}

/// A narrow Element is extended to a word.
template <typename Element>
HWY_INLINE U32 word_at(const std::byte* place, int word) {
  Element element;
  std::memcpy(&element, place + word * sizeof(U32), sizeof element);
  return static_cast<U32>(element);
}

template <typename Element, int kWordCount>
void load(const Step& step, Context& context, Mask lanes) {
  std::array<Row, kWordCount> loaded;
  Window window;
  if (!find_window(step, context, lanes, window)) {
    loaded = {};
    const Addresses addresses = addresses_of(step, context);
    for_each_lane(lanes, [&](int lane) {
      const std::byte* place = locate(step, context, step.access.space, addresses[lane], lane);
      for (int word = 0; word < kWordCount; ++word) {
        loaded[word][lane] = word_at<Element>(place, word);
      }
    });
  } else if (window.span == 0) {
    for (int word = 0; word < kWordCount; ++word) {
      loaded[word].fill(word_at<Element>(window.start, word));
    }
  } else if (sizeof(Element) * kWordCount == sizeof(U32) && is_consecutive(window)) {
    std::memcpy(loaded[0].data(), window.start, sizeof(Row));
  } else {
    for (int word = 0; word < kWordCount; ++word) {
#pragma GCC unroll 32
      for (int lane = 0; lane < kLanes; ++lane) {
        loaded[word][lane] = word_at<Element>(window.start + window.offsets[lane], word);
      }
    }
  }
  for (int word = 0; word < kWordCount; ++word) {
    write(context.result_rows(step)[word], loaded[word], lanes);
  }
}

template <typename Element, int kWordCount>
void store(const Step& step, Context& context, Mask lanes) {
  const Row* values = context.rows(step.sources[0]);
  const auto put = [&](std::byte* place, int lane) {
    for (int word = 0; word < kWordCount; ++word) {
      std::memcpy(place + word * sizeof(U32), &values[word][lane], sizeof(Element));
    }
  };
  Window window;
  if (!find_window(step, context, lanes, window)) {
    const Addresses addresses = addresses_of(step, context);
    for_each_lane(lanes, [&](int lane) { put(locate(step, context, step.access.space, addresses[lane], lane), lane); });
  } else if (sizeof(Element) * kWordCount == sizeof(U32) && lanes == kAllLanes && is_consecutive(window)) {
    std::memcpy(window.start, values->data(), sizeof(Row));
  } else {
    for_each_lane(lanes, [&](int lane) { put(window.start + window.offsets[lane], lane); });
  }
}

template <typename Element, int kWordCount>
void load_constant(const Step& step, Context& context, Mask lanes) {
  const auto bank = std::as_bytes(std::span(context.memory.constant_bank(static_cast<int>(step.fixed[0]))));
  const Addresses addresses = addresses_of(step, context);
  Row* result = context.result_rows(step);
  for_each_lane(lanes, [&](int lane) {
    const bool inside = addresses[lane] + step.access.bytes <= bank.size();
    if (!inside && !context.forgive_addresses) {
      throw KernelFault(fmt::format("{} reads byte {} of constant memory, out of bounds: its bank has {} bytes",
                                    context.describe(step, lane), static_cast<I32>(addresses[lane]), bank.size()),
                        "Guard the index.");
    }
    for (int word = 0; word < kWordCount; ++word) {
      result[word][lane] = inside ? word_at<Element>(&bank[addresses[lane]], word) : 0;
    }
  });
}

/// Calls `define_for` with the element type and the number of words that the modifiers name.
template <typename DefineFor>
void by_width(Decoder& d, DefineFor define_for) {
  if (d.take("U8")) return define_for.template operator()<uint8_t, 1>();
  if (d.take("S8")) return define_for.template operator()<int8_t, 1>();
  if (d.take("U16")) return define_for.template operator()<uint16_t, 1>();
  if (d.take("S16")) return define_for.template operator()<int16_t, 1>();
  if (d.take("64")) return define_for.template operator()<U32, 2>();
  if (d.take("128")) return define_for.template operator()<U32, 4>();
  define_for.template operator()<U32, 1>();
}

/// The emulator has no caches, so every access is coherent at every scope.
void ignore_cache_hints(Decoder& d) {
  d.ignore({"E", "U", "CONSTANT", "STRONG", "CTA", "SM", "GPU", "SYS", "EF", "EL", "EU", "LU", "NA", "BYPASS", "LTC64B",
            "LTC128B", "LTC256B"});
}

template <Space kSpace>
void load_from(Decoder& d) {
  ignore_cache_hints(d);
  by_width(d, [&]<typename Element, int kWordCount>() {
    d.result(kWordCount);
    d.access(kSpace, Kind::load, sizeof(Element) * kWordCount);
    d.step.run = load<Element, kWordCount>;
  });
}

template <Space kSpace>
void store_to(Decoder& d) {
  ignore_cache_hints(d);
  by_width(d, [&]<typename Element, int kWordCount>() {
    d.access(kSpace, Kind::store, sizeof(Element) * kWordCount);
    d.registers();
    d.step.run = store<std::make_unsigned_t<Element>, kWordCount>;
  });
}

void ldc(Decoder& d) {
  const sass::Operand place = d.at(1);
  const bool indexed = place.index != sass::kZeroRegister || place.uniform_register != sass::kZeroRegister;
  if (place.bank >= DeviceMemory::kConstantBanks) Decoder::refuse("this constant bank");
  by_width(d, [&]<typename Element, int kWordCount>() {
    if (!indexed && sizeof(Element) * kWordCount == sizeof(U32)) return define(d, [](U32 a) { return a; });
    if (!indexed && kWordCount == 2) return define(d, [](U64 a) { return a; });
    d.fix(static_cast<U32>(place.bank));
    d.result(kWordCount);
    d.access(Space::constant, Kind::load, sizeof(Element) * kWordCount);
    d.step.run = load_constant<Element, kWordCount>;
  });
}

/// cp.async. Finishing it at once is one of the timings that a GPU allows.
void ldgsts(Decoder& d) {
  ignore_cache_hints(d);
  const int bytes = 4 << d.choose({"32", "64", "128"}).value_or(0);
  d.step.copy_destination = d.address(Space::shared);
  d.access(Space::global, Kind::load, bytes);
  if (d.is(0, Decoder::Kind::predicate)) d.predicate();
  d.step.run = [](const Step& step, Context& context, Mask lanes) {
    const Addresses from = addresses_of(step, context);
    const Addresses to = addresses_in(Space::shared, step.copy_destination, context);
    const Mask reading = context.predicate(step.predicates[0]);
    for_each_lane(lanes, [&](int lane) {
      std::byte* place = locate(step, context, Space::shared, to[lane], lane);
      if (has_lane(reading, lane)) {
        std::memmove(place, locate(step, context, Space::global, from[lane], lane), step.access.bytes);
      } else {
        std::memset(place, 0, step.access.bytes);
      }
    });
  };
}

U32 texel_at(const std::byte* place, ScalarType type) {
  if (type == ScalarType::f16)
    return std::bit_cast<U32>(half_to_float(static_cast<uint16_t>(word_at<uint16_t>(place, 0))));
  if (size_of(type) == 1) return is_signed(type) ? word_at<int8_t>(place, 0) : word_at<uint8_t>(place, 0);
  if (size_of(type) == 2) return is_signed(type) ? word_at<int16_t>(place, 0) : word_at<uint16_t>(place, 0);
  return word_at<U32>(place, 0);
}

/// tex1Dfetch of one channel. Out of range, it gives zero.
void tld(Decoder& d) {
  d.require({"LZ"});
  d.ignore({"SCR", "NODEP"});
  d.remove(0);  // The result for a third and fourth channel.
  d.result();
  d.registers();
  // The texture object is in a uniform register, or in the constant word that two numbers name.
  if (d.is(0, Decoder::Kind::integer)) {
    const U32 bank = d.remove_integer(0);
    d.at(0).bank = static_cast<int>(bank);
    d.at(0).kind = Decoder::Kind::constant;
    d.at(0).value *= sizeof(U32);
  } else if (d.remove_integer(1) != 0) {
    Decoder::refuse("this form of texture object");
  }
  d.integer();
  if (d.remove(0).suffix != "1D" || d.remove_integer(0) != 1) Decoder::refuse("textures but one-channel 1D ones");
  d.step.access = {.space = Space::texture, .bytes = 1, .address = {}};
  d.step.run = [](const Step& step, Context& context, Mask lanes) {
    const Addresses addresses = addresses_of(step, context);
    for_each_lane(lanes, [&](int lane) {
      const Allocation* texture = context.memory.near(addresses[lane]);
      (*context.result_rows(step))[lane] =
          texture != nullptr ? texel_at(locate(step, context, Space::global, addresses[lane], lane), texture->type())
                             : 0;
    });
  };
}

OpcodeTable opcodes() {
  return {{"LDG", load_from<Space::global>},
          {"LDS", load_from<Space::shared>},
          {"LDL", load_from<Space::local>},
          {"LD", load_from<Space::generic>},
          {"STG", store_to<Space::global>},
          {"STS", store_to<Space::shared>},
          {"STL", store_to<Space::local>},
          {"ST", store_to<Space::generic>},
          {"LDC", ldc},
          {"ULDC", ldc},
          {"LDGSTS", ldgsts},
          {"TLD", tld}};
}

}  // namespace
}  // namespace ww::emulator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ww::emulator {

HWY_EXPORT(opcodes);

OpcodeTable memory_opcodes() {
  return HWY_DYNAMIC_DISPATCH(opcodes)();
}

}  // namespace ww::emulator
#endif
