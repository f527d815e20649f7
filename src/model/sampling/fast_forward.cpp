#include "model/sampling/fast_forward.hpp"

#include <algorithm>
#include <cstdlib>

namespace ww::model {
namespace {

using emulator::for_each_lane;
using emulator::kLanes;
using emulator::Mask;
using emulator::Row;

constexpr size_t kIterationsWatched = 3;
/// Left to run, so that the loop ends by its own test whichever way that is written.
constexpr uint64_t kIterationsKept = 3;

int64_t wrapping_difference(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) - static_cast<uint64_t>(b));
}

}  // namespace

void FastForward::see(const emulator::Context& context, uint32_t pc) {
  const Loop::Counter& counter = *loop_.counter;
  if (pc != counter.compare && pc != counter.compare_high) return;
  const emulator::Step& step = context.code.steps()[pc];
  const Row& a = *context.rows(step.sources[0]);
  const Row& b = *context.rows(step.sources[1]);
  for (int lane = 0; lane < kLanes; ++lane) {
    if (pc != counter.compare) {
      distance_[lane] = wrapping_difference(distance_[lane], static_cast<int64_t>(uint64_t{b[lane] - a[lane]} << 32));
    } else if (counter.is_signed) {
      distance_[lane] = int64_t{static_cast<int32_t>(a[lane])} - static_cast<int32_t>(b[lane]);
    } else {
      distance_[lane] = int64_t{a[lane]} - b[lane];
    }
  }
}

uint64_t FastForward::iterations_left(Mask lanes) const {
  uint64_t least = UINT64_MAX;
  for_each_lane(lanes, [&](int lane) {
    const int64_t now = snapshots_[2].distance[lane];
    const int64_t step = wrapping_difference(now, snapshots_[1].distance[lane]);
    const bool steady = step == wrapping_difference(snapshots_[1].distance[lane], snapshots_[0].distance[lane]);
    const bool closing = step != 0 && (now < 0) != (step < 0) && now != INT64_MIN;
    least = std::min(least, steady && closing ? static_cast<uint64_t>(std::abs(now / step)) : 0);
  });
  return least;
}

void FastForward::advance_registers(emulator::Warp& warp, Mask lanes, uint16_t first_uniform_row) const {
  const auto advance = [&](uint16_t low, std::optional<uint16_t> high) {
    const uint64_t width = high ? UINT64_MAX : UINT32_MAX;
    for_each_lane(low >= first_uniform_row ? emulator::kAllLanes : lanes, [&](int lane) {
      const auto value = [&](size_t when) {
        const std::vector<Row>& rows = snapshots_[when].registers;
        return (high ? uint64_t{rows[*high][lane]} << 32 : 0) | rows[low][lane];
      };
      const uint64_t step = (value(2) - value(1)) & width;
      if (step != ((value(1) - value(0)) & width)) return;
      const uint64_t advanced = value(2) + step * jumped_;
      warp.registers[low][lane] = static_cast<uint32_t>(advanced);
      if (high) warp.registers[*high][lane] = static_cast<uint32_t>(advanced >> 32);
    });
  };
  for (size_t row = 0; row < warp.registers.size(); ++row) {
    advance(static_cast<uint16_t>(row), std::nullopt);
  }
  for (const auto& [low, high] : loop_.wide_rows) {
    // A true high word changes only by a carry; one that moves more has been reused for something else.
    const int lane = std::countr_zero(lanes);
    const auto moved = static_cast<int32_t>(snapshots_[2].registers[high][lane] - snapshots_[0].registers[high][lane]);
    if (moved >= -1 && moved <= 1) advance(low, high);
  }
}

void FastForward::end_iteration(emulator::Context& context, Mask lanes, uint64_t fewest) {
  if (jumped_ > 0) {
    const int lane = std::countr_zero(lanes);
    const auto step =
        static_cast<uint64_t>(wrapping_difference(snapshots_[2].distance[lane], snapshots_[1].distance[lane]));
    const auto moved = static_cast<uint64_t>(wrapping_difference(distance_[lane], snapshots_[2].distance[lane]));
    if (moved == step * (jumped_ + 1)) confirmed_ = jumped_;
    finished_ = true;
    return;
  }
  snapshots_.push_back({context.warp->registers, distance_});
  if (snapshots_.size() < kIterationsWatched) return;
  const uint64_t left = iterations_left(lanes);
  if (left <= fewest + kIterationsKept) {
    finished_ = true;
    return;
  }
  jumped_ = left - kIterationsKept;
  advance_registers(*context.warp, lanes, context.code.first_uniform_row());
  context.forgive_addresses = true;
}

}  // namespace ww::model
