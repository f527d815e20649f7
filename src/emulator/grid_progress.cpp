#include "emulator/grid_progress.hpp"

#include <fmt/format.h>

#include "base/stoppable.hpp"

namespace ww::emulator {
namespace {

constexpr int kLog2InstructionsBetweenReports = 25;

std::string format_duration(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", seconds);
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

GridProgress::GridProgress(const Code& code, uint64_t blocks, Progress* progress)
    : code_(code), blocks_(blocks), progress_(progress), began_(progress != nullptr ? progress->seconds() : 0) {}

void GridProgress::add_blocks(uint64_t blocks, uint64_t instructions) {
  stop_if_asked();
  const uint64_t before = instructions_.fetch_add(instructions, std::memory_order_relaxed);
  const uint64_t finished = finished_.fetch_add(blocks, std::memory_order_relaxed) + blocks;
  if (progress_ == nullptr || ((before + instructions) ^ before) >> kLog2InstructionsBetweenReports == 0) return;
  const double left =
      (progress_->seconds() - began_) * static_cast<double>(blocks_ - finished) / static_cast<double>(finished);
  progress_->status(fmt::format("{}: ran {} of {} blocks, about {} left", code_.launch().kernel->name, finished,
                                blocks_, format_duration(left)));
}

}  // namespace ww::emulator
