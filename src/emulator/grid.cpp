#include "emulator/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "base/arithmetic.hpp"
#include "base/parallel.hpp"
#include "emulator/executor.hpp"
#include "emulator/grid_progress.hpp"
#include "emulator/plan.hpp"
#include "emulator/reductions.hpp"
#include "emulator/resident_blocks.hpp"

namespace ww::emulator {
namespace {

/// A whole launch touches most of its memory, and runs faster when it need not ask whether each page is there.
/// Large buffers stay lazy, in case it does not.
void fill_small_buffers(const DeviceMemory& memory) {
  constexpr uint64_t kSmallBytes = uint64_t{64} << 20;
  for (const auto& allocation : memory.allocations()) {
    if (allocation->size() > kSmallBytes || allocation->is_complete()) continue;
    allocation->contents();
    // The system makes a page of zeros only when it is written, and then one core waits for another.
    for (uint64_t at = 0; at < allocation->size(); at += Allocation::kPageBytes) {
      std::atomic_ref(reinterpret_cast<uint8_t&>(allocation->data()[at])).fetch_or(0, std::memory_order_relaxed);
    }
  }
}

/// Hands out runs of blocks, in order, to one worker on each core. A worker keeps its Block for the whole launch.
class ParallelRun {
 public:
  /// `effects` gets one element for each run of blocks, in order.
  ParallelRun(const Code& code, uint64_t count, const BlockAt& block_at, const RunOptions& options,
              std::vector<Effects>& effects)
      : code_(code),
        block_at_(block_at),
        options_(options),
        effects_(effects),
        progress_(code, count, options.progress) {
    // Tasks shrink towards the end, so that the cores finish together.
    constexpr uint64_t kSharesOfTheRest = 8;
    constexpr uint64_t kMostBlocksInATask = 512;
    const uint64_t shares = kSharesOfTheRest * thread_count();
    while (starts_.back() < count) {
      starts_.push_back(starts_.back() +
                        std::clamp<uint64_t>((count - starts_.back()) / shares, 1, kMostBlocksInATask));
    }
    effects.resize(starts_.size() - 1);
  }

  uint64_t run() {
    parallel_for(effects_.size(), [&](size_t task) { run_task(task); });
    return progress_.instructions();
  }

 private:
  struct Worker {
    Worker(const Code& code, const RunOptions& options, TaskOrder* order)
        : block(code, options.instruction_limit, options.limited_loops), log(order) {}
    Block block;
    ReductionLog log;
  };

  std::unique_ptr<Worker> take_worker() {
    if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
      std::unique_ptr<Worker> worker = std::move(idle_.back());
      idle_.pop_back();
      return worker;
    }
    auto worker = std::make_unique<Worker>(code_, options_, code_.block_order_matters() ? &order_ : nullptr);
    worker->block.context().on_overrun = options_.on_overrun;
    if (code_.plan().can_put_off_reductions() && thread_count() > 1) worker->block.context().reductions = &worker->log;
    return worker;
  }

  void run_task(size_t task) {
    std::unique_ptr<Worker> worker;
    try {
      worker = take_worker();
      worker->log.begin(task);
      run_blocks_of(task, worker->block);
      worker->log.end();
    } catch (...) {
      order_.abandon();
      if (worker) effects_[task] = std::move(worker->block.context().effects);
      effects_[task].ends_in_fault = true;
      throw;
    }
    effects_[task] = std::exchange(worker->block.context().effects, {});
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(worker));
  }

  void run_blocks_of(size_t task, Block& block) {
    // Cores that count each short block together would spend their time passing the counters around.
    constexpr uint64_t kInstructionsBetweenCounts = 1'000'000;
    uint64_t blocks = 0;
    uint64_t instructions = 0;
    for (uint64_t next = starts_[task]; next < starts_[task + 1]; ++next) {
      instructions += block.run(block_at_(next));
      ++blocks;
      if (instructions < kInstructionsBetweenCounts && next + 1 < starts_[task + 1]) continue;
      progress_.add_blocks(std::exchange(blocks, 0), std::exchange(instructions, 0));
    }
  }

  const Code& code_;
  const BlockAt& block_at_;
  const RunOptions& options_;
  std::vector<Effects>& effects_;
  GridProgress progress_;
  std::vector<uint64_t> starts_ = {0};
  TaskOrder order_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Worker>> idle_;
};

bool must_run_in_order(const Code& code, const RunOptions& options) {
  if (code.blocks_may_wait() || options.observer != nullptr) return true;
  return code.block_order_matters() && (!code.plan().can_put_off_reductions() || thread_count() == 1);
}

void print(const std::vector<Effects>& effects, const RunOptions& options) {
  for (const Effects& part : effects) {
    if (options.print && !part.printed.empty()) options.print(part.printed);
    // How far the later blocks got depends on the number of cores.
    if (part.ends_in_fault) return;
  }
}

}  // namespace

uint64_t run_blocks(const Code& code, uint64_t count, const BlockAt& block_at, const RunOptions& options,
                    std::vector<Effects::Child>* children) {
  if (options.observer != nullptr) options.observer->on_launch(code);
  const bool in_order = must_run_in_order(code, options);
  std::vector<Effects> effects(1);
  uint64_t instructions = 0;
  try {
    instructions = in_order ? run_in_order(code, count, block_at, options, effects.front())
                            : ParallelRun(code, count, block_at, options, effects).run();
  } catch (const Error&) {
    print(effects, options);
    throw;
  }
  print(effects, options);
  for (Effects& part : effects) {
    if (part.children.empty()) continue;
    if (children == nullptr) {
      throw Unsupported(fmt::format("`{}` launches `{}`, and a part of its grid cannot be run with child launches",
                                    code.launch().kernel->name, part.children.front().launch.kernel->name),
                        "`warpwright run` runs all of it.");
    }
    std::ranges::move(part.children, std::back_inserter(*children));
  }
  return instructions;
}

RunResult run_launch(const Launch& launch, const RunOptions& options) {
  RunResult result;
  result.memory = std::make_unique<DeviceMemory>(launch);
  fill_small_buffers(*result.memory);
  Executor executor(result.memory->module());
  const Execution execution = executor.run(launch, *result.memory, options);
  result.warp_instructions = execution.warp_instructions;
  result.seconds = execution.seconds;
  result.approximate = execution.approximate;
  return result;
}

}  // namespace ww::emulator
