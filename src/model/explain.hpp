#pragma once

#include <optional>
#include <vector>

#include "model/predict.hpp"
#include "model/resources.hpp"

namespace ww::model {

struct Sensitivity {
  Resource resource = Resource::issue;
  double speedup = 1;          ///< From halving its latencies or gaps, with all else the same.
  std::optional<double> busy;  ///< The part of the time for which it is occupied; a latency has none.
};

struct LineShare {
  sass::SourceLine source;
  double share = 0;
  double sectors_per_request = 0;  ///< Of its costliest access; 0 if it has none.
  double passes_per_request = 0;
};

struct Explanation {
  Prediction prediction;
  std::vector<Sensitivity> sensitivities;  ///< The bottleneck first, then by speedup.
  std::vector<LineShare> blamed;           ///< The lines that use the bottleneck, most first.
  std::vector<LineShare> waiting;          ///< The lines at which warps wait, most first.

  Resource bottleneck() const { return sensitivities.front().resource; }
};

/// Times the model's traces again with each resource in turn made twice as fast.
Explanation explain(const Model& model);

}  // namespace ww::model
