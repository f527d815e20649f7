#pragma once

#include <cstdint>
#include <string>

#include "machine/machine.hpp"

namespace ww {

struct BlockNeeds {
  uint32_t threads = 0;
  uint32_t registers = 0;     ///< For each thread.
  uint32_t shared_bytes = 0;  ///< Static and dynamic.
};

/// How many blocks one SM can hold at once.
struct Occupancy {
  uint32_t blocks = 0;
  uint32_t warps = 0;
  double fraction = 0;     ///< Of the warps that an SM could hold.
  std::string limited_by;  ///< "warps", "blocks", "registers" or "shared memory".
  uint32_t carveout_bytes = 0;
  uint32_t l1_bytes = 0;  ///< What the carve-out for shared memory leaves.
};

/// `blocks` is 0 if not even one fits.
Occupancy occupancy_of(const BlockNeeds& needs, const Machine& machine);

}  // namespace ww
