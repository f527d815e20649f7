#pragma once

#include <span>

#include "model/timing/far_memory.hpp"
#include "model/timing/instruction_timing.hpp"

namespace ww::model {

/// One SM's path to memory: shared memory, L1, the texture unit and the constant cache.
class LoadStoreUnit {
 public:
  LoadStoreUnit(const Sample& sample, const Sharing& sharing, const Machine& machine, Tally& tally);

  struct Request {
    const InstructionTiming& timing;
    const TraceEntry& entry;
    std::span<const LineAccess> lines;
    std::span<const LineAccess> open_store;  ///< The warp's last access, if it is a store that this one can join.
    uint64_t warp_slot;                      ///< Keeps warps' stacks apart.
    bool first_wave;
  };
  struct Times {
    double started;
    double finished;
    double acknowledged = 0;  ///< For a store or an atomic. A block cannot end before then.
  };

  Times access(double now, const Request& request);
  Times shuffle(double now);
  /// Gives the time at which the value arrives.
  double load_constant(double now, std::span<const LineAccess> addresses);
  /// Gives the cycles for which a miss holds up the warp.
  double load_uniform_constant(double now, std::span<const LineAccess> addresses);

  double drained_at() const { return std::max(data_.free_at, far_.drained_at()); }

 private:
  double load_line(FarMemory::Request line, bool bypasses_l1);
  double store_line(const FarMemory::Request& line, const LineAccess& access, std::span<const LineAccess> open_store);
  double serve_line(double now, const LineAccess& access, const Request& request);
  double fetch_constant(double now, uint64_t address);

  const Machine& machine_;
  Tally& tally_;
  int tag_bits_;
  FarMemory far_;
  Server data_;
  Server shuffles_;
  Server texture_;
  Server constant_;
  Server constant_misses_;
  Cache l1_;
  Places fills_;  ///< A miss holds a line of L1 until its data arrives.
  Cache constants_;
};

}  // namespace ww::model
