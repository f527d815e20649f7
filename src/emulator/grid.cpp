#include "emulator/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "base/arithmetic.hpp"
#include "base/parallel.hpp"

namespace ww::emulator {
namespace {

/// A whole launch touches most of its memory, and runs faster when it need not ask whether each page is there.
/// Large buffers stay lazy, in case it does not.
void fill_small_buffers(const DeviceMemory& memory) {
  constexpr uint64_t kSmallBytes = uint64_t{64} << 20;
  for (const auto& allocation : memory.allocations()) {
    if (allocation->size() <= kSmallBytes) allocation->contents();
  }
}

}  // namespace

uint64_t run_blocks(const Code& code, uint64_t count, const std::function<Dim3(uint64_t)>& block_at,
                    const RunOptions& options) {
  constexpr uint64_t kTasksPerThread = 16;
  constexpr uint64_t kMostBlocksInATask = 512;
  const uint64_t task_size =
      code.block_order_matters()
          ? std::max<uint64_t>(count, 1)
          : std::clamp<uint64_t>(count / (kTasksPerThread * thread_count()), 1, kMostBlocksInATask);
  std::atomic<uint64_t> instructions = 0;
  std::atomic<uint64_t> finished = 0;
  parallel_for(ceil_div(count, task_size), [&](size_t task) {
    constexpr uint64_t kInstructionsBetweenReports = 1 << 22;
    Block block(code, options.instruction_limit);
    const uint64_t end = std::min(count, (task + 1) * task_size);
    for (uint64_t next = task * task_size; next < end;) {
      const uint64_t first = next;
      uint64_t executed = 0;
      while (next < end && executed < kInstructionsBetweenReports) {
        executed += block.run(block_at(next++));
      }
      instructions += executed;
      finished += next - first;
      if (options.progress != nullptr) {
        options.progress->status(fmt::format("ran {} of {} blocks", finished.load(), count));
      }
    }
  });
  return instructions;
}

RunResult run_launch(const Launch& launch, const RunOptions& options) {
  const sass::Program program = sass::disassemble(*launch.cubin, *launch.kernel);
  RunResult result;
  result.memory = std::make_unique<DeviceMemory>(launch);
  const Code code(launch, program, *result.memory);
  const Dim3 grid = launch.file.grid;
  fill_small_buffers(*result.memory);
  const Progress stopwatch(false);
  result.warp_instructions = run_blocks(code, grid.count(), [&](uint64_t i) { return grid.position_of(i); }, options);
  result.seconds = stopwatch.seconds();
  result.approximate = code.is_approximate();
  return result;
}

}  // namespace ww::emulator
