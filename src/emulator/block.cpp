#include "emulator/block.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/arithmetic.hpp"
#include "emulator/divergence.hpp"

namespace ww::emulator {
namespace {

using Wait = Path::Wait;

/// A warp that spins on a flag must let the warp that sets it run.
constexpr uint64_t kInstructionsInATurn = 4096;

/// The union of the masks that `lanes` hold in the step's first source.
Mask named_lanes(const Step& step, const Context& context, Mask lanes) {
  const Row& masks = *context.rows(step.sources[0]);
  const Mask flip = step.sources[0].change == Source::Change::invert ? kAllLanes : 0;
  if (step.sources[0].file == Source::File::literals) return masks[0] ^ flip;
  Mask named = 0;
  for_each_lane(lanes, [&](int lane) { named |= masks[lane] ^ flip; });
  return named;
}

}  // namespace

Block::Block(const Code& code, uint64_t instruction_limit) : context_(code), instruction_limit_(instruction_limit) {
  const Launch& launch = code.launch();
  context_.files[static_cast<size_t>(Source::File::literals)] = code.literals().data();
  context_.files[static_cast<size_t>(Source::File::scratch)] = context_.scratch.data();
  context_.shared_start = sass::shared_memory_start(launch.arch());
  // The compiler may widen a load of an array's last elements to 16 bytes.
  context_.shared.resize(round_up(context_.shared_start + launch.shared_bytes(), 16));
  warps_.resize(ceil_div(launch.file.block.count(), kLanes));
  for (uint32_t index = 0; index < warps_.size(); ++index) {
    Warp& warp = warps_[index];
    warp.index = index;
    warp.registers.resize(code.row_count());
    if (code.uses_local_memory()) warp.local.resize(size_t{kLanes} * code.memory().stack_bytes());
    for (int lane = 0; lane < kLanes; ++lane) {
      const Dim3 thread = launch.file.block.position_of(index * kLanes + lane);
      for (int axis = 0; axis < 3; ++axis) {
        warp.thread_index[axis][lane] = thread[axis];
      }
    }
  }
}

void Block::start(Dim3 index) {
  context_.block_index = index;
  context_.instructions = 0;
  context_.forgive_addresses = false;
  // Zeros, so that a kernel that reads what it never wrote still gives the same output on any number of cores.
  std::fill(context_.shared.begin() + context_.shared_start, context_.shared.end(), std::byte{0});
  const uint64_t threads = context_.code.launch().file.block.count();
  for (Warp& warp : warps_) {
    const uint64_t lanes = std::min<uint64_t>(kLanes, threads - uint64_t{warp.index} * kLanes);
    warp.pc = 0;
    warp.active = warp.alive = kAllLanes >> (kLanes - lanes);
    warp.predicates = {};
    warp.predicates[kAlwaysTrue] = kAllLanes;
    warp.parked.clear();
    warp.at_barrier = warp.overdue = false;
    std::memset(static_cast<void*>(warp.registers.data()), 0, warp.registers.size() * sizeof(Row));
    std::ranges::fill(warp.local, std::byte{0});
  }
  barriers_ = {};
  barriers_in_use_ = 0;
  warps_alive_ = static_cast<uint32_t>(warps_.size());
}

uint64_t Block::run(Dim3 index, Observer* observer) {
  start(index);
  while (advance(observer)) {
  }
  return context_.instructions;
}

bool Block::advance(Observer* observer) {
  const uint64_t before = context_.instructions;
  for (Warp& warp : warps_) {
    if (warp.alive == 0 || warp.at_barrier) continue;
    context_.warp = &warp;
    context_.files[static_cast<size_t>(Source::File::registers)] = warp.registers.data();
    if (observer != nullptr) {
      take_turn<true>(warp, observer);
    } else {
      take_turn<false>(warp, nullptr);
    }
    if (warp.alive == 0) --warps_alive_;
    open_complete_barriers();
  }
  if (warps_alive_ > 0 && context_.instructions == before) report_deadlock();
  return warps_alive_ > 0;
}

template <bool kObserved>
void Block::take_turn(Warp& warp, Observer* observer) {
  const Step* const steps = context_.code.steps().data();
  const uint64_t end_of_turn = context_.instructions + kInstructionsInATurn;
  while (warp.active != 0 || find_path_to_run(warp)) {
    const Mask active = warp.active;
    const Step* step = steps + warp.pc;
    Mask lanes = 0;
    for (;; ++step) {
      lanes = active & context_.predicate(step->guard);
      if constexpr (kObserved) observer->on_instruction(context_, static_cast<uint32_t>(step - steps), lanes);
      if (step->flow != Flow::next) break;
      if (lanes != 0) step->run(*step, context_, lanes | step->forced_lanes);
    }
    const auto pc = static_cast<uint32_t>(step - steps);
    context_.instructions += pc - warp.pc + 1;
    warp.pc = pc;
    follow(*step, lanes & context_.predicate(step->predicates[0]));

    if (context_.instructions < end_of_turn || warp.active == 0 || warp.pc > pc) continue;
    if (context_.instructions > instruction_limit_) {
      report_endless_loop(fmt::format("its block has executed {} warp instructions", context_.instructions));
    }
    warp.overdue = true;
    return;
  }
}

void Block::follow(const Step& step, Mask lanes) {
  Warp& warp = *context_.warp;
  switch (step.flow) {
    case Flow::branch:
      if (step.target == warp.pc && lanes != 0) report_endless_loop("it jumps to the same instruction for ever");
      branch(warp, lanes, step.target);
      return;
    case Flow::branch_if_diverged:
    case Flow::branch_if_converged: {
      const bool diverged = (named_lanes(step, context_, lanes) & warp.alive & ~lanes) != 0;
      branch(warp, diverged == (step.flow == Flow::branch_if_diverged) ? lanes : 0, step.target);
      return;
    }
    case Flow::branch_indirect:
      branch_indirectly(step, lanes);
      return;
    case Flow::exit:
      exit_lanes(warp, lanes);
      return;
    case Flow::enrol:
      if (lanes != 0) warp.convergence[step.fixed[0]] = lanes;
      break;
    case Flow::withdraw:
      withdraw(warp, step.fixed[0], lanes);
      break;
    case Flow::reconverge: {
      // Lanes that were left behind may find the barrier in use by others.
      const Mask enrolled = warp.convergence[step.fixed[0]];
      if ((enrolled & warp.alive & ~lanes) == 0 || (enrolled & lanes) == 0) break;
      park(warp, lanes, Wait::convergence, enrolled);
      return;
    }
    case Flow::sync_lanes:
    case Flow::sync_collective: {
      const Mask named = named_lanes(step, context_, lanes);
      if ((named & warp.alive & ~lanes) == 0) break;
      park(warp, lanes, step.flow == Flow::sync_lanes ? Wait::lanes : Wait::collective, named | lanes);
      return;
    }
    case Flow::yield:
      ++warp.pc;
      if (std::exchange(warp.overdue, false)) give_way(warp);
      return;
    case Flow::barrier:
      arrive_at_barrier(step, lanes);
      return;
    case Flow::next:
      break;
  }
  ++warp.pc;
}

void Block::branch_indirectly(const Step& step, Mask lanes) {
  Warp& warp = *context_.warp;
  const Row& offsets = *context_.rows(step.sources[0]);
  warp.active &= ~lanes;
  while (lanes != 0) {
    const int first = std::countr_zero(lanes);
    const uint32_t target = (offsets[first] + step.fixed[0]) / sass::kInstructionBytes;
    if (target >= context_.code.steps().size()) {
      throw KernelFault(context_.describe(step, first) + " jumps outside the kernel",
                        "Check function pointers, and writes beyond the end of local arrays.");
    }
    Mask together = 0;
    for_each_lane(lanes, [&](int lane) { together |= offsets[lane] == offsets[first] ? 1U << lane : 0; });
    warp.parked.push_back({.pc = target, .lanes = together});
    lanes &= ~together;
  }
  ++warp.pc;
}

void Block::arrive_at_barrier(const Step& step, Mask lanes) {
  Warp& warp = *context_.warp;
  if (lanes == 0) {
    ++warp.pc;
    return;
  }
  const int first = std::countr_zero(lanes);
  const uint32_t number = (*context_.rows(step.sources[0]))[first] % barriers_.size();
  Barrier& barrier = barriers_[number];
  barriers_in_use_ = std::max(barriers_in_use_, number + 1);
  barrier.warps_expected = (*context_.rows(step.sources[1]))[first] / kLanes;
  barrier.mode = static_cast<BarrierMode>(step.fixed[0]);
  barrier.threads += std::popcount(lanes);
  barrier.votes += std::popcount(lanes & context_.predicate(step.predicates[1]));
  park(warp, lanes, Wait::barrier, number);
}

bool Block::find_path_to_run(Warp& warp) {
  if (warp.alive == 0) return false;
  const Resumption resumption = resume(warp);
  if (resumption == Resumption::running) return true;
  if (resumption == Resumption::split_collective) {
    throw Unsupported(context_.describe(step_of(warp), std::countr_zero(warp.parked.back().lanes)) +
                          " exchanges values with lanes that are at another instruction",
                      "Move the shuffle or vote out of the branches.");
  }
  // A warp arrives at a block barrier when the last of its lanes does.
  const uint32_t number = warp.parked.back().awaited;
  if (lanes_waiting(warp, Wait::barrier, number) != warp.alive) return false;
  ++barriers_[number].warps_arrived;
  if (static_cast<BarrierMode>(step_of(warp).fixed[0]) != BarrierMode::arrive) {
    warp.at_barrier = true;
    return false;
  }
  release(warp, Wait::barrier, number);
  open_complete_barriers();
  return resume(warp) == Resumption::running;
}

void Block::open_complete_barriers() {
  for (uint32_t number = 0; number < barriers_in_use_; ++number) {
    Barrier& barrier = barriers_[number];
    const uint32_t expected = barrier.warps_expected != 0 ? barrier.warps_expected : warps_alive_;
    if (barrier.warps_arrived == 0 || barrier.warps_arrived < expected) continue;
    for (Warp& warp : warps_) {
      if (!warp.at_barrier || warp.parked.back().awaited != number) continue;
      warp.at_barrier = false;
      warp.barrier_count = barrier.votes;
      warp.barrier_vote = barrier.mode == BarrierMode::all ? barrier.votes == barrier.threads : barrier.votes > 0;
      release(warp, Wait::barrier, number);
    }
    barrier = {};
  }
}

/// The instruction at which the warp last parked a path.
const Step& Block::step_of(const Warp& warp) const {
  return context_.code.steps()[warp.parked.back().pc - 1];
}

void Block::report_deadlock() {
  // A warp that is split between waits is the cause; those whole at a barrier only wait for it.
  const auto blame = [](const Warp& warp) { return warp.alive == 0 ? 0 : 2 - static_cast<int>(warp.at_barrier); };
  Warp& warp = *std::ranges::max_element(warps_, {}, blame);
  context_.warp = &warp;
  const auto at_barrier = std::ranges::find(warp.parked, Wait::barrier, &Path::wait);
  const Path& path = at_barrier != warp.parked.end() ? *at_barrier : warp.parked.back();
  throw KernelFault(context_.describe(context_.code.steps()[path.pc - 1], std::countr_zero(path.lanes)) +
                        " waits for threads that never arrive",
                    "Every thread that a barrier or a warp-wide call names must reach it.");
}

void Block::report_endless_loop(const std::string& evidence) const {
  const Warp& warp = *context_.warp;
  throw KernelFault(
      fmt::format("{} seems to be in an endless loop: {}",
                  context_.describe(context_.code.steps()[warp.pc], std::countr_zero(warp.active)), evidence),
      "Check the loop's condition and the arguments that bound it. A loop that waits for a later block "
      "cannot be emulated. If it is only long, raise --max-instructions.");
}

}  // namespace ww::emulator
