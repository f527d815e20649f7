#include "emulator/block.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/arithmetic.hpp"
#include "base/stoppable.hpp"
#include "emulator/plan.hpp"

namespace ww::emulator {
namespace {

/// A warp that spins on a flag must let the warp that sets it run.
constexpr uint64_t kInstructionsInATurn = 4096;
constexpr int kLog2InstructionsBetweenStops = 16;

Dim3 thread_after(Dim3 thread, Dim3 block) {
  if (thread.x + 1 < block.x) return {thread.x + 1, thread.y, thread.z};
  return thread.y + 1 < block.y ? Dim3{0, thread.y + 1, thread.z} : Dim3{0, 0, thread.z + 1};
}

/// Twins race when they update one place, as in `x[i] += y`. A GPU runs them so nearly in step that all read before any
/// writes, and programs rely on that. So each ends its turn before a store.
bool has_twins(const Code& code) {
  return code.plan().has_twins(code.launch().file.block);
}

bool stores_globally(const Step& step) {
  const Access& access = step.access;
  return access.kind == Access::Kind::store && (access.space == Space::global || access.space == Space::generic);
}

/// Carries out a step of control flow if it leaves the path whole and leads to the next step.
bool falls_through(const Plan::Entry& entry, Warp& warp, Mask lanes) {
  if (entry.flow == Flow::branch || entry.flow == Flow::exit) return lanes == 0;
  if (entry.flow == Flow::reconverge) return (warp.convergence[entry.step->fixed[0]] & warp.alive & ~lanes) == 0;
  if (entry.flow != Flow::enrol || lanes == 0) return false;
  warp.convergence[entry.step->fixed[0]] = lanes;
  return true;
}

}  // namespace

Block::Block(const Code& code, uint64_t instruction_limit, LimitedLoops limited)
    : context_(code),
      instruction_limit_(instruction_limit),
      limit_within_turn_(limited == LimitedLoops::all ? instruction_limit
                                                      : std::max(instruction_limit, kDefaultInstructionLimit)) {
  const Launch& launch = code.launch();
  context_.files[static_cast<size_t>(Source::File::literals)] = code.literals().data();
  context_.scratch.resize(code.plan().scratch_rows());
  context_.files[static_cast<size_t>(Source::File::scratch)] = context_.scratch.data();
  context_.shared_start = sass::shared_memory_start(launch.arch());
  // The compiler may widen a load of an array's last elements to 16 bytes.
  context_.shared.resize(round_up(context_.shared_start + launch.shared_bytes(), 16));
  warps_.resize(ceil_div(launch.file.block.count(), kLanes));
  Dim3 thread = {0, 0, 0};
  for (uint32_t index = 0; index < warps_.size(); ++index) {
    Warp& warp = warps_[index];
    warp.index = index;
    warp.registers.resize(code.row_count());
    if (code.uses_local_memory()) warp.local.resize(size_t{kLanes} * code.memory().stack_bytes());
    warp.lowest_local = code.memory().stack_bytes();
    for (int lane = 0; lane < kLanes; ++lane, thread = thread_after(thread, launch.file.block)) {
      for (int axis = 0; axis < 3; ++axis) {
        warp.thread_index[axis][lane] = thread[axis];
      }
    }
  }
  compute_constants(code.plan().launch_steps());
}

void Block::enter(Warp& warp) {
  context_.warp = &warp;
  context_.files[static_cast<size_t>(Source::File::registers)] = warp.registers.data();
}

void Block::compute_constants(const std::vector<Step>& steps) {
  Warp& warp = warps_.front();
  warp.predicates[kAlwaysTrue] = kAllLanes;
  context_.warp = &warp;
  context_.files[static_cast<size_t>(Source::File::registers)] = context_.scratch.data();
  for (const Step& step : steps) {
    step.run(step, context_, kAllLanes);
  }
  enter(warp);
}

void Block::clear_memory_of(Warp& warp, bool every_register) const {
  if (every_register) {
    std::ranges::fill(warp.registers, Row{});
  } else {
    for (const uint16_t row : context_.code.plan().rows_to_clear()) {
      warp.registers[row] = context_.code.literals().front();  // Copying zeros is quicker than `rep stos`.
    }
  }
  const size_t stack = context_.memory.stack_bytes();
  for (size_t lane = 0; warp.lowest_local < stack && !warp.local.empty() && lane < kLanes; ++lane) {
    std::memset(&warp.local[lane * stack + warp.lowest_local], 0, stack - warp.lowest_local);
  }
  warp.lowest_local = static_cast<uint32_t>(stack);
}

void Block::start(Dim3 index, Observer* observer) {
  context_.block_index = index;
  context_.instructions = 0;
  context_.forgive_addresses = false;
  context_.runtime_errors.clear();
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
    warp.last_wait = {};
    clear_memory_of(warp, observer != nullptr || has_twins(context_.code));
  }
  compute_constants(context_.code.plan().block_steps());
  std::fill_n(barriers_.begin(), barriers_in_use_, Barrier{});
  barriers_in_use_ = 0;
  warps_alive_ = static_cast<uint32_t>(warps_.size());
  if (observer != nullptr) observer->on_block_start(context_);
}

uint64_t Block::run(Dim3 index, Observer* observer) {
  start(index, observer);
  WaitWatch watch;
  for (uint64_t before = 0; advance(observer); before = context_.instructions) {
    if (watch.has_run_out(is_waiting(), context_.instructions - before)) report_endless_wait();
  }
  return context_.instructions;
}

bool Block::advance(Observer* observer) {
  const uint64_t before = context_.instructions;
  observer_ = observer;
  progressed_ = false;
  for (Warp& warp : warps_) {
    if (warp.alive == 0 || warp.at_barrier) continue;
    enter(warp);
    take_turn(warp);
    progressed_ = progressed_ || !warp.waits;
    if (warp.alive == 0) --warps_alive_;
    if (barriers_in_use_ != 0) open_complete_barriers();
  }
  if ((before ^ context_.instructions) >> kLog2InstructionsBetweenStops != 0) stop_if_asked();
  if (warps_alive_ > 0 && context_.instructions == before) report_deadlock();
  if (warps_alive_ == 0 && observer != nullptr) observer->on_block_end(context_);
  return warps_alive_ > 0;
}

/// Runs up to the next step of control flow, where it leaves `warp.pc`. Gives the lanes that execute that step.
/// Twins also stop before a store.
Mask Block::run_observed(Warp& warp) {
  const Step* const steps = context_.code.steps().data();
  const Mask active = warp.active;
  const bool keeps_in_step = has_twins(context_.code);
  const bool begins_turn = context_.instructions + kInstructionsInATurn == end_of_turn_;
  for (uint32_t pc = warp.pc;; ++pc) {
    const Step& step = steps[pc];
    const Mask lanes = active & context_.predicate(step.guard);
    if (keeps_in_step && lanes != 0 && stores_globally(step) && (!begins_turn || pc != warp.pc)) {
      context_.instructions += pc - warp.pc;
      warp.pc = pc;
      return lanes;
    }
    if (observer_ != nullptr) observer_->on_instruction(context_, pc, lanes);
    if (step.flow != Flow::next) {
      context_.instructions += pc - warp.pc + 1;
      warp.pc = pc;
      return lanes & context_.predicate(step.predicates[0]);
    }
    if (lanes != 0) step.run(step, context_, lanes | step.forced_lanes);
  }
}

/// The same, but it goes on through control flow that all the active lanes take alike, while the turn lasts.
inline Mask Block::run_planned(Warp& warp) {
  const Mask active = warp.active;
  const Plan::Entry* entry = context_.code.plan().entry_at(warp.pc);
  for (uint32_t first = warp.pc;;) {
    for (; entry->run != nullptr; ++entry) {
      const Mask lanes = active & (warp.predicates[entry->guard] ^ entry->guard_flip);
      if (lanes != 0) [[likely]] {
        entry->run(*entry->step, context_, lanes | entry->forced_lanes);
      }
    }
    const Step& step = *entry->step;
    const Mask lanes =
        active & (warp.predicates[entry->guard] ^ entry->guard_flip) & context_.predicate(step.predicates[0]);
    context_.instructions += entry->pc - first + 1;
    const bool has_time = context_.instructions < end_of_turn_;
    if (has_time && entry->flow == Flow::branch && lanes == active) {
      first = step.target;
      entry += entry->jump;
    } else if (has_time && falls_through(*entry, warp, lanes)) {
      first = entry->pc + 1;
      ++entry;
    } else {
      warp.pc = entry->pc;
      return lanes;
    }
  }
}

/// `find_path_to_run`, with a short cut for a warp that goes whole into a barrier or comes out of one.
inline bool Block::take_up_path(Warp& warp) {
  if (warp.alive == 0) return false;
  if (warp.parked.size() != 1) return find_path_to_run(warp);
  const Path& path = warp.parked.front();
  if (path.wait == Path::Wait::nothing) {
    warp.pc = path.pc;
    warp.active = path.lanes;
    warp.parked.clear();
    return true;
  }
  if (path.wait != Path::Wait::barrier || path.lanes != warp.alive) return find_path_to_run(warp);
  const auto mode = static_cast<BarrierMode>(context_.code.steps()[path.pc - 1].fixed[0]);
  if (mode == BarrierMode::arrive) return find_path_to_run(warp);
  ++barriers_[path.awaited].warps_arrived;
  warp.at_barrier = true;
  return false;
}

void Block::take_turn(Warp& warp) {
  const Step* const steps = context_.code.steps().data();
  end_of_turn_ = context_.instructions + kInstructionsInATurn;
  warp.waits = false;
  const bool is_planned = observer_ == nullptr && !has_twins(context_.code);
  const auto require_within = [this](uint64_t limit) {
    if (context_.instructions <= limit) return;
    report_endless_loop(fmt::format("its block has executed {} warp instructions", context_.instructions));
  };
  if (warp.active == 0) {
    if (!take_up_path(warp)) return;
    // A loop with a barrier in it never uses up a turn.
    require_within(limit_within_turn_);
  }
  while (warp.active != 0 || take_up_path(warp)) {
    // One that jumps back through a register never ends its turn.
    if (context_.instructions >= end_of_turn_) require_within(limit_within_turn_);
    const Mask lanes = is_planned ? run_planned(warp) : run_observed(warp);
    const uint32_t pc = warp.pc;
    if (steps[pc].flow != Flow::next) {
      follow(steps[pc], lanes);
      if (context_.instructions < end_of_turn_) continue;
      if (warp.waits) return;
      if (warp.active == 0 || warp.pc > pc) continue;
    }
    require_within(instruction_limit_);
    warp.overdue = true;
    return;
  }
}

}  // namespace ww::emulator
