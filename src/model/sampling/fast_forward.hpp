#pragma once

#include <array>
#include <vector>

#include "emulator/context.hpp"
#include "model/sampling/loops.hpp"

namespace ww::model {

/// Jumps one warp over most of a long counted loop.
///
/// It watches three iterations. If the two sides of the exit's comparison close in by the same step each time, that
/// gives the iterations that are left. Every register that also moved by a constant step is then advanced by nearly
/// all of them. Other values, such as sums, end up wrong, which is why only a prediction may do this.
/// The jump counts only once the next comparison confirms it.
class FastForward {
 public:
  explicit FastForward(const Loop& loop) : loop_(loop) {}

  /// Call before each instruction.
  void see(const emulator::Context& context, uint32_t pc);

  /// Call at each taken backward branch, until `finished`. It jumps only over `fewest` iterations or more.
  void end_iteration(emulator::Context& context, emulator::Mask lanes, uint64_t fewest);

  bool finished() const { return finished_; }
  uint64_t iterations_skipped() const { return confirmed_; }

 private:
  using Distances = std::array<int64_t, emulator::kLanes>;
  struct Snapshot {
    std::vector<emulator::Row> registers;
    Distances distance;
  };

  uint64_t iterations_left(emulator::Mask lanes) const;
  void advance_registers(emulator::Warp& warp, emulator::Mask lanes, uint16_t first_uniform_row) const;

  const Loop& loop_;
  Distances distance_{};  ///< The comparison's left side less its right.
  std::vector<Snapshot> snapshots_;
  uint64_t jumped_ = 0;
  uint64_t confirmed_ = 0;
  bool finished_ = false;
};

}  // namespace ww::model
