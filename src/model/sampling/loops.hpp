#pragma once

#include <optional>
#include <vector>

#include "emulator/code.hpp"

namespace ww::model {

/// The instructions from `head` to the backward branch at `tail`.
struct Loop {
  uint32_t head = 0;
  uint32_t tail = 0;

  /// The integer comparison that decides the loop's only exit, if it has one such.
  struct Counter {
    uint32_t compare = 0;
    std::optional<uint32_t> compare_high;  ///< For 64 bits.
    bool is_signed = false;
  };
  std::optional<Counter> counter;
  /// The rows of the low and high words of each 64-bit sum in the loop.
  std::vector<std::pair<uint16_t, uint16_t>> wide_rows;

  bool contains(uint32_t pc) const { return pc >= head && pc <= tail; }
};

/// The loops of a kernel's own body. Those of the functions that it calls are left alone.
struct LoopTable {
  explicit LoopTable(const emulator::Code& code);

  std::vector<Loop> loops;
  std::vector<int> loop_ending_at;  ///< For each instruction, an index into `loops`, or -1.
  uint32_t first_function = 0;      ///< Where called functions begin.
};

}  // namespace ww::model
