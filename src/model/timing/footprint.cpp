#include "model/timing/footprint.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "model/sampling/coalescing.hpp"

namespace ww::model {
namespace {

using emulator::Access;
constexpr double kMib = 1 << 20;
constexpr double kMostlyCovered = 0.75;

/// A burst that a trace touches, with the weight of its first touch.
struct Touch {
  uint64_t burst = 0;
  float weight = 1;
  uint8_t written = 0;  ///< A bit for each of its two sectors.
};
using Touches = std::vector<Touch>;

void add_touches(const Sample& sample, const WarpTrace& warp, std::vector<Touches>& by_buffer) {
  const LineAccess* access = warp.lines.data();
  for (const TraceEntry& entry : warp.entries) {
    const Access& kind = sample.accesses[entry.pc];
    for (const LineAccess* end = access + entry.lines; access != end; ++access) {
      if (kind.space == emulator::Space::constant || access->line >= kFirstLocalLine) continue;
      Touches& touches = by_buffer[buffer_of_line(access->line, sample.buffers.size())];
      for (uint64_t half = 0; half < 2; ++half) {
        const uint64_t burst = 2 * uint64_t{access->line} + half;
        const auto sectors = static_cast<uint8_t>(access->sectors >> (2 * half) & 3);
        if (sectors == 0) continue;
        touches.push_back({burst, entry.weight, kind.kind == Access::Kind::load ? uint8_t{0} : sectors});
      }
    }
  }
}

/// For each buffer, the distinct bursts that the blocks touch, in order.
std::vector<Touches> touches_of(const Sample& sample, std::span<const BlockTrace> blocks) {
  std::vector<Touches> by_buffer(sample.buffers.size() + 1);
  for (const BlockTrace& block : blocks) {
    for (const WarpTrace& warp : block.warps) {
      add_touches(sample, warp, by_buffer);
    }
  }
  for (Touches& touches : by_buffer) {
    std::ranges::sort(touches, {}, &Touch::burst);
    size_t kept = 0;
    for (const Touch& touch : touches) {
      if (kept == 0 || touches[kept - 1].burst != touch.burst) touches[kept++] = touch;
      touches[kept - 1].weight = std::min(touches[kept - 1].weight, touch.weight);
      touches[kept - 1].written |= touch.written;
    }
    touches.resize(kept);
  }
  return by_buffer;
}

template <typename Counts>
double bytes_of(const Touches& touches, Counts counts) {
  double bytes = 0;
  for (const Touch& touch : touches) {
    if (counts(touch)) bytes += touch.weight * kBurstBytes;
  }
  return bytes;
}

double bytes_of(const Touches& touches) {
  return bytes_of(touches, [](const Touch& /*touch*/) { return true; });
}

/// One buffer's footprint as a function of the number of consecutive blocks.
struct Footprint {
  double block_bytes = 0;
  std::array<double, 3> fresh = {1, 1, 1};
  double limit = 0;
  bool scattered = false;
  double sampled_bytes = 0;   ///< Over all the blocks of the sampled SM.
  double sampled_bursts = 0;  ///< The same, with no weights.
  double sampled_dirty_bytes = 0;
  double stored_bytes = 0;  ///< By the sampled threads, counting every store.
  double written_part = 0;

  double at(double blocks, Dim3 grid) const {
    if (block_bytes == 0) return 0;
    if (scattered) {
      const double common = (1 - fresh[0]) * block_bytes * std::min(blocks, 1.0);
      return std::min(limit, common - limit * std::expm1(-blocks * fresh[0] * block_bytes / limit));
    }
    double bytes = block_bytes * std::min(blocks, 1.0);
    for (int axis = 0; axis < 3; ++axis) {
      bytes *= 1 + (std::clamp<double>(blocks, 1, grid[axis]) - 1) * fresh[axis];
      blocks /= grid[axis];
    }
    return std::min(limit, bytes);
  }
};

double span_of(const Touches& touches) {
  return touches.empty() ? 0 : static_cast<double>((touches.back().burst - touches.front().burst + 1) * kBurstBytes);
}

/// Whether two blocks' bursts are spaced alike, as those of strided accesses are and those of gathers are not.
bool spaced_alike(const Touches& a, const Touches& b) {
  const size_t count = std::min(a.size(), b.size());
  size_t alike = 1;
  for (size_t at = 1; at < count; ++at) {
    const uint64_t step_a = a[at].burst - a[at - 1].burst;
    const uint64_t step_b = b[at].burst - b[at - 1].burst;
    alike += std::max(step_a, step_b) - std::min(step_a, step_b) <= 1 ? 1 : 0;
  }
  return 4 * alike >= 3 * count;
}

void compare_neighbours(const Sample& sample, std::vector<Footprint>& footprints) {
  struct Tally {
    std::array<double, 3> fresh{};
    std::array<double, 3> all{};
  };
  std::vector<Tally> tallies(footprints.size());
  for (const Sample::Neighbourhood& neighbourhood : sample.neighbourhoods) {
    const std::vector<Touches> centre = touches_of(sample, {&neighbourhood.centre, 1});
    for (size_t axis = 0; axis < 3; ++axis) {
      if (!neighbourhood.next[axis]) continue;
      const std::vector<Touches> next = touches_of(sample, {&*neighbourhood.next[axis], 1});
      for (size_t buffer = 0; buffer < footprints.size(); ++buffer) {
        tallies[buffer].all[axis] += bytes_of(next[buffer]);
        tallies[buffer].fresh[axis] += bytes_of(next[buffer], [&](const Touch& touch) {
          return !std::ranges::binary_search(centre[buffer], touch.burst, {}, &Touch::burst);
        });
        const bool wide = span_of(next[buffer]) > footprints[buffer].limit / 2;
        if (wide && !spaced_alike(centre[buffer], next[buffer])) footprints[buffer].scattered = true;
      }
    }
  }
  for (size_t buffer = 0; buffer < footprints.size(); ++buffer) {
    for (size_t axis = 0; axis < 3; ++axis) {
      const Tally& tally = tallies[buffer];
      if (tally.all[axis] > 0) footprints[buffer].fresh[axis] = tally.fresh[axis] / tally.all[axis];
    }
  }
}

void count_stored_bytes(const Sample& sample, const WarpTrace& warp, std::vector<Footprint>& footprints) {
  const LineAccess* lines = warp.lines.data();
  for (const TraceEntry& entry : warp.entries) {
    const Access& access = sample.accesses[entry.pc];
    if (entry.lines > 0 && access.kind == Access::Kind::store) {
      const size_t buffer = buffer_of_line(lines->line, footprints.size());
      if (buffer < footprints.size())
        footprints[buffer].stored_bytes += double{entry.weight} * entry.lanes * access.bytes;
    }
    lines += entry.lines;
  }
}

std::vector<Footprint> measure_footprints(const Sample& sample) {
  constexpr size_t kBlocksMeasured = 32;
  std::vector<Footprint> footprints(sample.buffers.size());
  const std::vector<Touches> all = touches_of(sample, sample.blocks);
  for (size_t buffer = 0; buffer < footprints.size(); ++buffer) {
    Footprint& footprint = footprints[buffer];
    footprint.limit = std::max<double>(kBurstBytes, static_cast<double>(sample.buffers[buffer].bytes));
    footprint.sampled_bytes = bytes_of(all[buffer]);
    footprint.sampled_bursts = static_cast<double>(all[buffer].size());
    const double written = bytes_of(all[buffer], [](const Touch& touch) { return touch.written != 0; });
    footprint.sampled_dirty_bytes =
        (written + bytes_of(all[buffer], [](const Touch& touch) { return touch.written == 3; })) / 2;
    footprint.written_part = written / std::max(1.0, footprint.sampled_bytes);
  }
  for (const BlockTrace& block : sample.blocks) {
    for (const WarpTrace& warp : block.warps) {
      count_stored_bytes(sample, warp, footprints);
    }
  }
  const size_t step = 1 + sample.blocks.size() / kBlocksMeasured;
  double instructions = 0;
  for (size_t block = 0; block < sample.blocks.size(); block += step) {
    const std::vector<Touches> touches = touches_of(sample, {&sample.blocks[block], 1});
    instructions += sample.blocks[block].instructions;
    for (size_t buffer = 0; buffer < footprints.size(); ++buffer) {
      footprints[buffer].block_bytes += bytes_of(touches[buffer]);
    }
  }
  for (Footprint& footprint : footprints) {
    footprint.block_bytes *= sample.mean_instructions / instructions;
  }
  compare_neighbours(sample, footprints);
  return footprints;
}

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

size_t buffer_of_line(uint64_t line, size_t buffer_count) {
  return std::min<uint64_t>(DeviceMemory::index_near(line * kLineBytes), buffer_count);
}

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
