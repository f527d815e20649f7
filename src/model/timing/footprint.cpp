#include "model/timing/footprint.hpp"

#include <cmath>

#include "base/arithmetic.hpp"

namespace ww::model {
namespace {

using emulator::Access;

constexpr uint64_t kBurstBytes = 64;

/// A burst that a trace touches, with the weight of its first touch.
struct Touch {
  uint64_t burst = 0;
  float weight = 1;
  uint8_t written = 0;  ///< A bit for each of its two sectors.

  void absorb(const Touch& other) {
    weight = std::min(weight, other.weight);
    written |= other.written;
  }
};
using Touches = std::vector<Touch>;

void sort_and_merge(Touches& touches) {
  std::ranges::sort(touches, {}, &Touch::burst);
  size_t kept = 0;
  for (const Touch& touch : touches) {
    if (kept == 0 || touches[kept - 1].burst != touch.burst) touches[kept++] = touch;
    touches[kept - 1].absorb(touch);
  }
  touches.resize(kept);
}

/// What one block touches of each buffer. One more, last, takes whatever is in none.
struct BlockTouches {
  explicit BlockTouches(size_t buffers) : by_buffer(buffers + 1), stored_bytes(buffers + 1) {}

  void add(const Access& access, const TraceEntry& entry, const LineAccess& line) {
    const size_t buffer = buffer_of_line(line.line, by_buffer.size() - 1);
    if (access.kind == Access::Kind::store) {
      stored_bytes[buffer] += double{entry.weight} * entry.lanes * access.bytes / entry.lines;
    }
    Touches& touches = by_buffer[buffer];
    for (uint64_t half = 0; half < 2; ++half) {
      const auto sectors = static_cast<uint8_t>(line.sectors >> (2 * half) & 3);
      if (sectors == 0) continue;
      const Touch touch = {2 * uint64_t{line.line} + half, entry.weight,
                           access.kind == Access::Kind::load ? uint8_t{0} : sectors};
      uint32_t& hint = recent[split_mix(touch.burst) % recent.size()];
      if (hint < touches.size() && touches[hint].burst == touch.burst) {
        touches[hint].absorb(touch);
      } else {
        hint = static_cast<uint32_t>(touches.size());
        touches.push_back(touch);
      }
    }
  }

  std::vector<Touches> by_buffer;
  std::vector<double> stored_bytes;
  std::array<uint32_t, 1024> recent{};  ///< Where bursts were last put. Most touches repeat one, and need no sorting.
};

BlockTouches touches_of(const Sample& sample, const BlockTrace& block) {
  BlockTouches touches(sample.buffers.size());
  for (const WarpTrace& warp : block.warps) {
    const LineAccess* line = warp.lines.data();
    for (const TraceEntry& entry : warp.entries) {
      for (const LineAccess* end = line + entry.lines; line != end; ++line) {
        touches.add(sample.accesses[entry.pc], entry, *line);
      }
    }
  }
  std::ranges::for_each(touches.by_buffer, sort_and_merge);
  return touches;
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
    const std::vector<Touches> centre = touches_of(sample, neighbourhood.centre).by_buffer;
    for (size_t axis = 0; axis < 3; ++axis) {
      if (!neighbourhood.next[axis]) continue;
      const std::vector<Touches> next = touches_of(sample, *neighbourhood.next[axis]).by_buffer;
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

void describe_sampled_blocks(Touches& touches, Footprint& footprint) {
  sort_and_merge(touches);
  footprint.sampled_bytes = bytes_of(touches);
  footprint.sampled_bursts = static_cast<double>(touches.size());
  const double written = bytes_of(touches, [](const Touch& touch) { return touch.written != 0; });
  const double written_whole = bytes_of(touches, [](const Touch& touch) { return touch.written == 3; });
  footprint.sampled_dirty_bytes = (written + written_whole) / 2;
  footprint.written_part = written / std::max(1.0, footprint.sampled_bytes);
}

}  // namespace

double Footprint::at(double blocks, Dim3 grid) const {
  if (block_bytes == 0) return 0;
  double bytes = block_bytes * std::min(blocks, 1.0);
  if (scattered) {
    return std::min(limit, (1 - fresh[0]) * bytes - limit * std::expm1(-blocks * fresh[0] * block_bytes / limit));
  }
  for (int axis = 0; axis < 3; ++axis) {
    bytes *= 1 + (std::clamp<double>(blocks, 1, grid[axis]) - 1) * fresh[axis];
    blocks /= grid[axis];
  }
  return std::min(limit, bytes);
}

std::vector<Footprint> measure_footprints(const Sample& sample) {
  std::vector<Footprint> footprints(sample.buffers.size());
  std::vector<Touches> all(footprints.size());
  double instructions = 0;
  for (const BlockTrace& block : sample.blocks) {
    const BlockTouches touches = touches_of(sample, block);
    instructions += block.instructions;
    for (size_t buffer = 0; buffer < footprints.size(); ++buffer) {
      footprints[buffer].block_bytes += bytes_of(touches.by_buffer[buffer]);
      footprints[buffer].stored_bytes += touches.stored_bytes[buffer];
      all[buffer].insert(all[buffer].end(), touches.by_buffer[buffer].begin(), touches.by_buffer[buffer].end());
    }
  }
  for (size_t buffer = 0; buffer < footprints.size(); ++buffer) {
    footprints[buffer].block_bytes *= sample.mean_instructions / instructions;
    footprints[buffer].limit = static_cast<double>(std::max(kBurstBytes, sample.buffers[buffer].bytes));
    describe_sampled_blocks(all[buffer], footprints[buffer]);
  }
  compare_neighbours(sample, footprints);
  return footprints;
}

}  // namespace ww::model
