#include "check/sampled_bugs.hpp"

#include <algorithm>

#include "check/bugs/checker.hpp"
#include "launch/workers.hpp"

namespace ww::check {
namespace {

constexpr uint64_t kInstructionsOfOneBlock = 150'000;

std::vector<Dim3> blocks_to_check(Dim3 grid) {
  const Dim3 middle = {(grid.x - 1) / 2, (grid.y - 1) / 2, (grid.z - 1) / 2};
  std::vector<Dim3> blocks = {middle};
  const auto add = [&](Dim3 block) {
    if (std::ranges::count(blocks, block) == 0) blocks.push_back(block);
  };
  for (int axis = 0; axis < 3; ++axis) {
    Dim3 next = middle;
    next[axis] = std::min(middle[axis] + 1, grid[axis] - 1);
    add(next);
    next[axis] = std::max(middle[axis], 1U) - 1;
    add(next);
  }
  // A row that is shorter than the blocks which cover it ends in the next one.
  add({0, middle.y, middle.z});
  add({grid.x - 1, middle.y, middle.z});
  add(grid.position_of(grid.count() - 1));
  return blocks;
}

}  // namespace

void watch_some_blocks(const Launch& launch, emulator::Observer& observer, uint64_t instructions_of_a_block) {
  const sass::Program program = sass::disassemble(*launch.cubin, *launch.kernel);
  DeviceMemory memory(launch);
  const emulator::Code code(launch, program, memory);
  const std::vector<Dim3> blocks = blocks_to_check(launch.file.grid);
  std::vector<emulator::Effects::Child> unwatched;
  // Races often follow a long loop over tiles.
  const emulator::RunOptions options = {.instruction_limit = instructions_of_a_block * blocks.size(),
                                        .limited_loops = emulator::LimitedLoops::those_without_barriers,
                                        .observer = &observer};
  try {
    emulator::run_blocks(code, blocks.size(), [&](uint64_t index) { return blocks[index]; }, options, &unwatched);
  } catch (const emulator::KernelFault&) {  // NOLINT(bugprone-empty-catch)
    // The limit is reached. A true fault is for the comparison to report.
  }
}

std::vector<Finding> find_races_in_sample(const Launch& launch) {
  const std::unique_ptr<Checker> checker = Checker::create();
  watch_some_blocks(piece_by_piece(launch), *checker, kInstructionsOfOneBlock);
  std::vector<Finding> findings = checker->findings().list;
  std::erase_if(findings, [](const Finding& finding) {
    return finding.bug != Bug::shared_race && finding.bug != Bug::global_race &&
           finding.bug != Bug::divergent_barrier && finding.bug != Bug::warp_mask;
  });
  return findings;
}

}  // namespace ww::check
