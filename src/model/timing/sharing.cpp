#include "model/timing/sharing.hpp"

#include <algorithm>

#include "model/timing/footprint.hpp"

namespace ww::model {
namespace {

constexpr double kMib = 1 << 20;
constexpr double kMostlyCovered = 0.75;

/// The number of consecutive blocks whose data fills `capacity`; the whole grid if it all fits.
double blocks_that_fit(const std::vector<Footprint>& footprints, Dim3 grid, double capacity) {
  const auto fits = [&](double blocks) {
    double bytes = 0;
    for (const Footprint& footprint : footprints) {
      bytes += footprint.at(blocks, grid);
    }
    return bytes <= capacity;
  };
  auto high = static_cast<double>(grid.count());
  if (fits(high)) return high;
  double low = 0;
  for (int halving = 0; halving < 64; ++halving) {
    const double middle = (low + high) / 2;
    (fits(middle) ? low : high) = middle;
  }
  return low;
}

/// What the whole grid misses of one buffer, when L2 keeps the data of `held` blocks.
double missed_bytes(const Footprint& footprint, Dim3 grid, double held) {
  const auto blocks = static_cast<double>(grid.count());
  const double later = std::min(blocks, 1.25 * held);
  const double slope = later > held ? (footprint.at(later, grid) - footprint.at(held, grid)) / (later - held) : 0;
  return std::max(footprint.at(blocks, grid), footprint.at(held, grid) + (blocks - held) * slope);
}

}  // namespace

Sharing estimate_sharing(const Sample& sample, const Machine& machine, bool warm) {
  const Dim3 grid = sample.launch.file.grid;
  const auto blocks = static_cast<double>(grid.count());
  const std::vector<Footprint> footprints = measure_footprints(sample);
  const double stack_bytes =
      sample.busy_sms * sample.occupancy.warps * sass::kWarpSize * sample.launch.kernel->stack_bytes;
  const bool stacks_overflow = stack_bytes > machine.l2.usable_mib * kMib;
  const double capacity = machine.l2.usable_mib * kMib;
  const double held = blocks_that_fit(footprints, grid, capacity);
  const double wave = std::min(blocks, machine.sm.count * sample.occupancy.blocks);
  const bool all_resident = warm && held == blocks;
  const bool thrashing = held < wave;

  double sampled_instructions = 0;
  for (const BlockTrace& block : sample.blocks) {
    sampled_instructions += block.instructions;
  }
  const double scale = blocks * sample.mean_instructions / sampled_instructions;
  double written = 1;
  double wave_bytes = 1;
  double wave_bytes_unshared = 1;
  for (const Footprint& footprint : footprints) {
    written += footprint.at(blocks, grid) * footprint.written_part;
    wave_bytes += footprint.at(wave, grid);
    wave_bytes_unshared += footprint.scattered ? footprint.at(wave, grid) : footprint.block_bytes * wave;
  }
  // A run that repeats also has to write back what the one before it left.
  const double written_back = all_resident ? 0 : warm ? 1 : std::max(0.0, 1 - machine.l2.dirty_mib * kMib / written);

  Sharing sharing;
  sharing.sampled_lines = sample.occupancy.warps * (1 + sample.launch.kernel->stack_bytes / 4.0);
  for (const Footprint& footprint : footprints) {
    BufferSharing& buffer = sharing.buffers.emplace_back();
    if (footprint.sampled_bytes == 0) continue;
    sharing.sampled_lines += footprint.sampled_bursts;
    // Blocks that run together share what they read, however little L2 holds; gathers only meet by chance.
    const double missed = missed_bytes(footprint, grid, footprint.scattered ? held : std::max(held, wave));
    const double share = std::min(1.0, missed / (footprint.sampled_bytes * scale));
    buffer.dram_share = all_resident ? 0 : share;
    const double dirtied = std::max(1.0, footprint.sampled_dirty_bytes * scale);
    buffer.write_share = std::min(1.0, missed * footprint.written_part / dirtied) * written_back;
    const bool covered =
        footprint.stored_bytes * scale > kMostlyCovered * footprint.at(blocks, grid) * footprint.written_part;
    buffer.leaves_gaps = written_back > 0 && (thrashing || !covered);
    const double sm_bytes = footprint.at(wave / std::min(blocks, machine.sm.count), grid);
    buffer.sharers =
        std::clamp(sample.busy_sms * sm_bytes / std::max(1.0, footprint.at(wave, grid)), 1.0, sample.busy_sms);
    buffer.scattered = footprint.scattered;
  }
  // Stacks are written before they are read, and reach DRAM only by overflowing L2.
  sharing.buffers.push_back({.dram_share = 1, .write_share = stacks_overflow ? 1.0 : 0.0});
  sharing.l2_bytes =
      thrashing ? std::min(capacity, capacity / sample.busy_sms * wave_bytes_unshared / wave_bytes) : capacity;
  if (stacks_overflow) sharing.l2_bytes = capacity / sample.busy_sms;
  return sharing;
}

}  // namespace ww::model
