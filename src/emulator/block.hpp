#pragma once

#include <array>
#include <vector>

#include "emulator/context.hpp"
#include "emulator/instruction_limit.hpp"

namespace ww::emulator {

/// The warps, shared memory and barriers of one resident block. It can be started again for another block.
/// block.cpp gives the warps their turns, and block_flow.cpp moves them through branches and barriers.
class Block {
 public:
  explicit Block(const Code& code, uint64_t instruction_limit = kDefaultInstructionLimit,
                 LimitedLoops limited = LimitedLoops::all);

  /// Give it the observer that `advance` will have, if any.
  void start(Dim3 index, Observer* observer = nullptr);
  /// Gives each warp that can run one turn. Says whether the block has more to do.
  bool advance(Observer* observer);
  /// Runs a block from start to end, and gives the number of warp instructions.
  uint64_t run(Dim3 index, Observer* observer = nullptr);

  /// Whether all that the last `advance` did was to read memory that had not changed.
  bool is_waiting() const { return !progressed_; }
  /// For a waiting block.
  [[noreturn]] void report_endless_wait();
  /// For a block that runs without those that it waits for: its warps leave their loops as if they had come.
  void stop_waiting();

  Context& context() { return context_; }

 private:
  struct Barrier {
    uint32_t warps_arrived = 0;
    uint32_t warps_expected = 0;  ///< 0 means all that are alive.
    uint32_t threads = 0;
    uint32_t votes = 0;
    BarrierMode mode = BarrierMode::wait;
  };

  void enter(Warp& warp);
  void compute_constants(const std::vector<Step>& steps);
  void clear_memory_of(Warp& warp, bool every_register) const;
  void take_turn(Warp& warp);
  Mask run_observed(Warp& warp);
  Mask run_planned(Warp& warp);
  bool take_up_path(Warp& warp);
  void follow(const Step& step, Mask lanes);
  void repeat_wait_loop(const Step& step, Mask lanes);
  void branch_indirectly(const Step& step, Mask lanes);
  uint32_t follow_address(const Step& step, uint64_t address, Mask lanes);
  void arrive_at_barrier(const Step& step, Mask lanes);
  bool find_path_to_run(Warp& warp);
  void open_complete_barriers();
  const Step& step_of(const Warp& warp) const;
  [[noreturn]] void report_deadlock();
  [[noreturn]] void report_endless_loop(const std::string& evidence) const;

  Context context_;
  std::vector<Warp> warps_;
  std::array<Barrier, 16> barriers_{};
  uint32_t barriers_in_use_ = 0;
  uint32_t warps_alive_ = 0;
  uint64_t instruction_limit_;
  uint64_t limit_within_turn_;
  uint64_t end_of_turn_ = 0;  ///< In the block's instructions. The turn ends at the next backward branch.
  Observer* observer_ = nullptr;
  bool progressed_ = false;
};

/// Tells a long wait from an endless one.
class WaitWatch {
 public:
  /// Notes a round in which `instructions` ran. Says whether nothing but waiting has gone on for too long.
  bool has_run_out(bool only_waited, uint64_t instructions) {
    constexpr uint64_t kPatience = 2'000'000;
    waited_ = only_waited ? waited_ + instructions : 0;
    return waited_ > kPatience;
  }

 private:
  uint64_t waited_ = 0;
};

}  // namespace ww::emulator
