#pragma once

#include <functional>
#include <memory>

#include "base/progress.hpp"
#include "emulator/block.hpp"

namespace ww::emulator {

struct RunOptions {
  uint64_t instruction_limit = kDefaultInstructionLimit;
  Progress* progress = nullptr;
};

/// Runs `count` blocks on all cores; `block_at` gives the position of each. Where their order could change the
/// result, they run in order on one core. Gives the number of warp instructions. Throws KernelFault or Unsupported.
uint64_t run_blocks(const Code& code, uint64_t count, const std::function<Dim3(uint64_t)>& block_at,
                    const RunOptions& options = {});

struct RunResult {
  std::unique_ptr<DeviceMemory> memory;
  uint64_t warp_instructions = 0;
  double seconds = 0;  ///< Of execution alone.
  bool approximate = false;
};

/// Runs a whole launch from its initial memory.
RunResult run_launch(const Launch& launch, const RunOptions& options = {});

}  // namespace ww::emulator
