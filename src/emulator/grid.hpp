#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "base/progress.hpp"
#include "emulator/block.hpp"

namespace ww::emulator {

struct RunOptions {
  uint64_t instruction_limit = kDefaultInstructionLimit;
  LimitedLoops limited_loops = LimitedLoops::all;
  Progress* progress = nullptr;
  /// With one, blocks run in order on one core.
  Observer* observer = nullptr;
  /// Takes what the kernel printed, in the order of its blocks, when the launch ends or faults.
  std::function<void(std::string_view)> print = nullptr;
  /// Without one, any access out of bounds is a fault.
  OverrunHandler on_overrun = nullptr;
};

using BlockAt = std::function<Dim3(uint64_t)>;

/// Runs `count` blocks on all cores; `block_at` gives the position of each. Where their order could change the
/// result, they run in order on one core. Gives the number of warp instructions. Throws KernelFault or Unsupported.
/// The launches that they make are added to `children`; if that is null, one is refused.
uint64_t run_blocks(const Code& code, uint64_t count, const BlockAt& block_at, const RunOptions& options = {},
                    std::vector<Effects::Child>* children = nullptr);

struct RunResult {
  std::unique_ptr<DeviceMemory> memory;
  uint64_t warp_instructions = 0;
  double seconds = 0;  ///< Of execution alone.
  bool approximate = false;
};

/// Runs a whole launch from its initial memory, and then its child launches.
RunResult run_launch(const Launch& launch, const RunOptions& options = {});

}  // namespace ww::emulator
