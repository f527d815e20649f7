#pragma once

#include <vector>

#include "model/timing/sharing.hpp"
#include "model/timing/tally.hpp"

namespace ww::model {

/// How the sampled blocks went on one SM. Cycles and instructions are weighted, so they count what windows left out.
struct SmRun {
  struct Moment {
    double cycles = 0;
    double instructions = 0;
  };
  std::vector<Moment> block_starts;
  Moment end;
  double warp_cycles = 0;  ///< The integral of the resident warps.
  Tally tally;
};

/// Replays the sample's traces on one SM, an issue at a time.
SmRun run_sm(const Sample& sample, const Sharing& sharing, const Machine& machine);

}  // namespace ww::model
