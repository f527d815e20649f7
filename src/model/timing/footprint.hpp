#pragma once

#include <vector>

#include "model/sampling/sample.hpp"

namespace ww::model {

/// DRAM is read 64 bytes at a time.
constexpr uint64_t kBurstBytes = 64;

/// How the rest of the GPU affects one buffer's traffic from the sampled SM.
struct BufferSharing {
  double dram_share = 1;     ///< The chance that what this SM has not brought into L2 has to come from DRAM.
  double write_share = 1;    ///< The part of what this SM makes dirty that DRAM has to take during the launch.
  double sharers = 1;        ///< The SMs that use any one part of it at about the same time.
  bool leaves_gaps = false;  ///< Whether partly written sectors leave L2 before other stores complete them.
  bool scattered = false;    ///< Whether a block picks from all over it, as a gather does.
};

struct Sharing {
  std::vector<BufferSharing> buffers;  ///< By DeviceMemory's index; one more, last, is local memory.
  double l2_bytes = 0;                 ///< The part of L2 that the sampled SM's data can count on.
  double sampled_lines = 0;            ///< At least as many as the sample touches.
};

/// Estimates what L2 does for the whole grid from the footprints of a few neighbouring blocks.
///
/// If a block touches u bytes of a buffer, and a part f of its neighbour's bytes along an axis is new, then a box of
/// n blocks along that axis touches u (1 + (n - 1) f), up to the buffer's size. That gives F(n), the footprint of n
/// consecutive blocks. L2 holds the last n* blocks' data, where the buffers' F(n*) add up to its capacity, and so each
/// further block misses F's slope at n*. In a matrix product, A's rows have f = 0 along x and B's columns along y.
Sharing estimate_sharing(const Sample& sample, const Machine& machine, bool warm);

/// The index in Sharing::buffers of the buffer that holds a line.
size_t buffer_of_line(uint64_t line, size_t buffer_count);

}  // namespace ww::model
