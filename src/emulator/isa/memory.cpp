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
  Row offsets;       ///< From `start`, and signed. Zero for inactive lanes.
  std::byte* start;  ///< What the first active lane accesses.

  HWY_INLINE std::byte* place(int lane) const { return start + static_cast<I32>(offsets[lane]); }
};

/// How many bytes the other lanes' addresses may lie below and above the first one's.
struct Room {
  U64 below;
  U64 above;
};

/// Fills in the offsets. Says whether each is aligned and within `room`, and the lanes' upper words are alike.
HWY_INLINE bool measure(const Step& step, const Context& context, Mask lanes, Room room, Window& window) {
  const Address& address = step.access.address;
  const Row& low = *context.rows(address.base[0]);
  const Row& high = *context.rows(address.base[1]);
  const int leader = std::countr_zero(lanes);
  const auto below = static_cast<U32>(std::min<U64>(room.below, INT32_MAX));
  const auto above = static_cast<U32>(std::min<U64>(room.above, INT32_MAX));
  auto farthest = hn::Zero(kWords);
  auto all_offsets = hn::Zero(kWords);
  auto wrong = hn::Zero(kWords);
#pragma GCC unroll 8
  for (int first = 0; first < kLanes; first += kVectorLanes) {
    auto offsets = hn::Sub(hn::Load(kWords, &low[first]), hn::Set(kWords, low[leader]));
    auto differences = hn::Xor(hn::Load(kWords, &high[first]), hn::Set(kWords, high[leader]));
    if (lanes != kAllLanes || address.shift != 0) [[unlikely]] {
      offsets = hn::IfThenElseZero(vector_mask(lanes, first), hn::ShiftLeftSame(offsets, address.shift));
      differences = hn::IfThenElseZero(vector_mask(lanes, first), differences);
    }
    hn::Store(offsets, kWords, &window.offsets[first]);
    farthest = hn::Max(farthest, hn::Add(offsets, hn::Set(kWords, below)));
    all_offsets = hn::Or(all_offsets, offsets);
    wrong = hn::Or(wrong, differences);
  }
  const auto limit = hn::Set(kWords, below + above);
  wrong = hn::Or(wrong, hn::Xor(hn::Max(farthest, limit), limit));
  wrong = hn::Or(wrong, hn::And(all_offsets, hn::Set(kWords, step.access.bytes - 1U)));
  return hn::AllBits0(kWords, wrong);
}

HWY_NOINLINE void touch_pages(Allocation& buffer, U64 start, const Row& offsets) {
  I32 lowest = 0;
  I32 highest = 0;
  for (const U32 offset : offsets) {
    lowest = std::min(lowest, static_cast<I32>(offset));
    highest = std::max(highest, static_cast<I32>(offset));
  }
  if (I64{highest} - lowest <= I64{Allocation::kPageBytes}) {
    buffer.touch(start + lowest);
    buffer.touch(start + highest);
    return;
  }
  for (const U32 offset : offsets) {
    buffer.touch(start + static_cast<I32>(offset));
  }
}

/// Gives false for an access that is wrong, or merely unusual, which then goes lane by lane.
HWY_INLINE bool find_window(const Step& step, Context& context, Mask lanes, Window& window) {
  const Address& address = step.access.address;
  const int leader = std::countr_zero(lanes);
  const auto word = [&](Source source) { return (*context.rows(source))[leader]; };
  const U32 base = word(address.base[0]);
  const U64 bytes = step.access.bytes;
  const Space space = step.access.space;

  Allocation* buffer = nullptr;
  std::span<std::byte> memory;
  U64 start = (base << address.shift) + word(address.uniform[0]) + static_cast<U32>(address.offset);
  Room room = {INT32_MAX, INT32_MAX};
  if (space == Space::global || space == Space::generic) {
    const U64 upper = U64{word(address.base[1]) + word(address.uniform[1])} << 32;
    const U64 whole = upper + base + word(address.uniform[0]) + static_cast<U64>(I64{address.offset});
    buffer = context.memory.near(whole);
    if (buffer == nullptr || address.shift != 0) return false;
    memory = {buffer->data(), buffer->size()};
    start = whole - buffer->address();
    room = {base, ~base};  // Offsets are taken from the lower words alone, which must not wrap.
  } else if (space == Space::shared) {
    memory = std::span(context.shared).subspan(context.shared_start);
    start -= context.shared_start;
  } else if (space == Space::local) {
    memory = {context.warp->local.data(), context.memory.stack_bytes()};
  } else {
    const std::string& bank = context.memory.constant_bank(static_cast<int>(step.fixed[0]));
    memory = std::as_writable_bytes(std::span(const_cast<char*>(bank.data()), bank.size()));  // It is only read.
  }

  if (start > memory.size() || start + bytes > memory.size() || (start & (bytes - 1)) != 0) return false;
  room = {std::min(room.below, start), std::min(room.above, memory.size() - bytes - start)};
  if (!measure(step, context, lanes, room, window)) return false;
  window.start = memory.data() + start;
  if (buffer != nullptr && !buffer->is_complete()) touch_pages(*buffer, start, window.offsets);
  if (space == Space::local) {
    for (int lane = 0; lane < kLanes; ++lane) {
      window.offsets[lane] += static_cast<U32>(lane) * static_cast<U32>(memory.size());
    }
  }
  return true;
}

/// Whether each lane of the vector at `first` is `stride` bytes beyond the one before.
HWY_INLINE bool has_stride(const Window& window, int first, U32 stride) {
  const auto steps = hn::Mul(hn::Iota(kWords, 0), hn::Set(kWords, stride));
  const auto expected = hn::Add(hn::Set(kWords, window.offsets[first]), steps);
  return hn::AllTrue(kWords, hn::Eq(hn::Load(kWords, &window.offsets[first]), expected));
}

/// A narrow Element is extended to a word.
template <typename Element>
HWY_INLINE U32 word_at(const std::byte* place, int word) {
  Element element;
  std::memcpy(&element, place + word * sizeof(U32), sizeof element);
  return static_cast<U32>(element);
}

const std::byte* locate_constant(const Step& step, const Context& context, U64 address, int lane) {
  const auto bank = std::as_bytes(std::span(context.memory.constant_bank(static_cast<int>(step.fixed[0]))));
  if (address + step.access.bytes <= bank.size()) return &bank[address];
  if (context.forgive_addresses) return context.nowhere.data();
  throw KernelFault(fmt::format("{} reads byte {} of constant memory, out of bounds: its bank has {} bytes",
                                context.describe(step, lane), static_cast<I32>(address), bank.size()),
                    "Guard the index.");
}

template <typename Element, int kWordCount>
HWY_NOINLINE void load_lane_by_lane(const Step& step, Context& context, Mask lanes) {
  const Addresses addresses = addresses_of(step, context);
  Row* result = context.result_rows(step);
  for_each_lane(lanes, [&](int lane) {
    const std::byte* place = step.access.space == Space::constant
                                 ? locate_constant(step, context, addresses[lane], lane)
                                 : locate(step, context, step.access.space, addresses[lane], lane);
    for (int word = 0; word < kWordCount; ++word) {
      result[word][lane] = word_at<Element>(place, word);
    }
  });
}

/// Loads the lanes of the vector at `first`. Few warps use one address or one run of them, but many vectors do.
template <typename Element, int kWordCount>
HWY_INLINE void load_vector(const Window& window, int first, Row* result) {
  const std::byte* place = window.place(first);
  if (has_stride(window, first, 0)) {
    for (int word = 0; word < kWordCount; ++word) {
      hn::Store(hn::Set(kWords, word_at<Element>(place, word)), kWords, &result[word][first]);
    }
  } else if (sizeof(Element) * kWordCount == sizeof(U32) && has_stride(window, first, sizeof(U32))) {
    hn::Store(hn::LoadU(kWords, reinterpret_cast<const U32*>(place)), kWords, &result[0][first]);
  } else {
    for (int lane = first; lane < first + kVectorLanes; ++lane) {
      for (int word = 0; word < kWordCount; ++word) {
        result[word][lane] = word_at<Element>(window.place(lane), word);
      }
    }
  }
}

template <typename Element, int kWordCount>
void load(const Step& step, Context& context, Mask lanes) {
  Window window;
  if (!find_window(step, context, lanes, window)) return load_lane_by_lane<Element, kWordCount>(step, context, lanes);
  Row* result = result_place(step, context, lanes);
  for (int first = 0; first < kLanes; first += kVectorLanes) {
    load_vector<Element, kWordCount>(window, first, result);
  }
  keep_result(step, context, lanes);
}

template <typename Element, int kWordCount>
HWY_INLINE void store_lane(std::byte* place, const Row* values, int lane) {
  for (int word = 0; word < kWordCount; ++word) {
    std::memcpy(place + word * sizeof(U32), &values[word][lane], sizeof(Element));
  }
}

template <typename Element, int kWordCount>
HWY_NOINLINE void store_lane_by_lane(const Step& step, Context& context, Mask lanes) {
  const Addresses addresses = addresses_of(step, context);
  for_each_lane(lanes, [&](int lane) {
    std::byte* place = locate(step, context, step.access.space, addresses[lane], lane);
    store_lane<Element, kWordCount>(place, context.rows(step.sources[0]), lane);
  });
}

template <typename Element, int kWordCount>
void store(const Step& step, Context& context, Mask lanes) {
  constexpr Mask kWholeVector = kAllLanes >> (kLanes - kVectorLanes);
  Window window;
  if (!find_window(step, context, lanes, window)) return store_lane_by_lane<Element, kWordCount>(step, context, lanes);
  const Row* values = context.rows(step.sources[0]);
  for (int first = 0; first < kLanes; first += kVectorLanes) {
    const Mask active = lanes >> first & kWholeVector;
    if (sizeof(Element) * kWordCount == sizeof(U32) && active == kWholeVector &&
        has_stride(window, first, sizeof(U32))) {
      hn::StoreU(hn::Load(kWords, &values[0][first]), kWords, reinterpret_cast<U32*>(window.place(first)));
      continue;
    }
    for (Mask left = active << first; left != 0; left &= left - 1) {
      const int lane = std::countr_zero(left);
      store_lane<Element, kWordCount>(window.place(lane), values, lane);
    }
  }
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
    if (!indexed && kWordCount == 2) return define(d, [](Words a) { return a; });
    d.fix(static_cast<U32>(place.bank));
    d.result(kWordCount);
    d.access(Space::constant, Kind::load, sizeof(Element) * kWordCount);
    d.step.run = load<Element, kWordCount>;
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
