// Atomic read-modify-write, in global and shared memory.

#include <algorithm>
#include <atomic>
#include <cmath>

#include "emulator/addressing.hpp"
#include "emulator/decoder.hpp"
#include "emulator/isa/table.hpp"

namespace ww::emulator {
namespace {

enum class Operation : uint32_t {
  add,
  min,
  max,
  bit_and,
  bit_or,
  bit_xor,
  increment,
  decrement,
  exchange,
  swap_if,
  try_swap
};

float flushed(float value) {
  return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value;
}

template <typename T>
T combine(Operation operation, T old, T operand, T replacement) {
  if constexpr (std::is_same_v<T, float>) {
    return flushed(flushed(old) + flushed(operand));
  } else if constexpr (std::is_same_v<T, double>) {
    return old + operand;
  } else {
    using Unsigned = std::make_unsigned_t<T>;
    switch (operation) {
      case Operation::add:
        return static_cast<T>(static_cast<Unsigned>(old) + static_cast<Unsigned>(operand));
      case Operation::min:
        return std::min(old, operand);
      case Operation::max:
        return std::max(old, operand);
      case Operation::bit_and:
        return old & operand;
      case Operation::bit_or:
        return old | operand;
      case Operation::bit_xor:
        return old ^ operand;
      case Operation::increment:
        return old >= operand ? 0 : old + 1;
      case Operation::decrement:
        return old == 0 || old > operand ? operand : old - 1;
      case Operation::exchange:
        return operand;
      default:
        return old == operand ? replacement : old;
    }
  }
}

Mask lanes_in(Space space, const Addresses& generic) {
  Mask lanes = 0;
  for (int lane = 0; lane < kLanes; ++lane) {
    lanes |= space_of_generic(generic[lane]) == space ? 1U << lane : 0;
  }
  return lanes;
}

/// Lanes take their turns in order.
template <typename T>
void run_atomic(const Step& step, Context& context, Mask lanes) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  const auto operation = static_cast<Operation>(step.fixed[0]);
  const Addresses addresses = addresses_of(step, context);
  Row* result = context.result_rows(step);
  if (step.predicate_results[0] != kDiscardedPredicate) {
    // The hardware does this operation only in global memory, and says where it did. Other code sees to the rest.
    const Mask global = lanes_in(Space::global, addresses);
    context.set_predicate(step.predicate_results[0], global, lanes);
    lanes &= global;
  }
  for_each_lane(lanes, [&](int lane) {
    const auto input = [&](Source source) {
      const Row* rows = context.rows(source);
      return std::bit_cast<T>(static_cast<Bits>(uint64_t{rows[sizeof(T) / 8][lane]} << 32 | rows[0][lane]));
    };
    const T operand = input(step.sources[0]);
    const T replacement = input(step.sources[1]);
    const auto updated = [&](Bits old) {
      return std::bit_cast<Bits>(combine(operation, std::bit_cast<T>(old), operand, replacement));
    };
    Bits& place = *reinterpret_cast<Bits*>(locate(step, context, step.access.space, addresses[lane], lane));
    const std::atomic_ref<Bits> cell(place);
    Bits old = cell.load(std::memory_order_relaxed);
    if (step.access.space == Space::shared) {
      place = updated(old);
    } else {
      while (!cell.compare_exchange_weak(old, updated(old))) {
      }
    }
    if (operation == Operation::try_swap) {
      old = old == std::bit_cast<Bits>(operand) ? 1 : 0;
    }
    result[0][lane] = static_cast<uint32_t>(old);
    if constexpr (sizeof(T) == 8) result[1][lane] = static_cast<uint32_t>(old >> 32);
  });
}

struct Type {
  Handler run;
  int bytes;
  bool is_real;
};

Type take_type(Decoder& d) {
  if (d.take("F32")) return {run_atomic<float>, 4, true};
  if (d.take("F64")) return {run_atomic<double>, 8, true};
  if (d.take("S32")) return {run_atomic<int32_t>, 4, false};
  if (d.take("S64")) return {run_atomic<int64_t>, 8, false};
  if (d.take("64")) return {run_atomic<uint64_t>, 8, false};
  return {run_atomic<uint32_t>, 4, false};
}

template <Space kSpace, bool kHasResult>
void atomic(Decoder& d) {
  d.ignore({"E", "STRONG", "CTA", "SM", "GPU", "SYS", "FTZ", "RN", "SPIN", "32"});
  if (d.take("POPC")) {
    // Each lane adds one; the hardware counts the lanes that share an address.
    d.require({"INC"});
    d.operands.push_back(Decoder::integer_operand(1));
    d.fix(static_cast<uint32_t>(Operation::add));
  } else {
    d.fix(d.require({"ADD", "MIN", "MAX", "AND", "OR", "XOR", "INC", "DEC", "EXCH", "CAS", "CAST"}));
  }
  const auto operation = static_cast<Operation>(d.step.fixed[0]);
  const Type type = take_type(d);
  if (type.is_real && operation != Operation::add) Decoder::refuse("this operation on floats");
  if (d.is(0, Decoder::Kind::predicate)) d.predicate_result();
  if (!kHasResult) {
    sass::Operand discarded;
    discarded.kind = Decoder::Kind::reg;
    d.insert(0, discarded);
  }
  d.result(type.bytes / 4);
  d.access(kSpace, Access::Kind::atomic, type.bytes);
  if (d.is(0, Decoder::Kind::integer)) {
    d.integer();
  } else {
    d.registers();
  }
  if (operation >= Operation::swap_if) d.registers();
  d.step.run = type.run;

  const bool commutes = !type.is_real && operation <= Operation::bit_xor && d.step.result_rows == 0;
  if (kSpace != Space::shared && !commutes) d.note_block_order_matters();
}

/// Whether a generic address is global, shared, the cluster's shared or local.
void qspc(Decoder& d) {
  constexpr std::array kSpaces = {Space::global, Space::shared, Space::shared, Space::local};
  d.ignore({"E"});
  d.fix(static_cast<uint32_t>(kSpaces.at(d.require({"G", "S", "D", "L"}))));
  d.predicate_result();
  if (d.remove(0).index != sass::kZeroRegister) Decoder::refuse("this form of the instruction");
  d.step.access.address = d.address(Space::generic);
  d.step.run = [](const Step& step, Context& context, Mask lanes) {
    const Addresses addresses = addresses_in(Space::generic, step.access.address, context);
    context.set_predicate(step.predicate_results[0], lanes_in(static_cast<Space>(step.fixed[0]), addresses), lanes);
  };
}

}  // namespace

OpcodeTable atomic_opcodes() {
  return {{"ATOMG", atomic<Space::global, true>}, {"ATOMS", atomic<Space::shared, true>},
          {"ATOM", atomic<Space::generic, true>}, {"REDG", atomic<Space::global, false>},
          {"RED", atomic<Space::global, false>},  {"QSPC", qspc}};
}

}  // namespace ww::emulator
