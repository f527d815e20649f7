#pragma once

#include <vector>

#include "model/explain.hpp"
#include "report/views.hpp"

namespace ww::report {

/// The GPU that is being modelled, and why, if the user did not name it.
struct Target {
  Machine machine;
  std::string reason;
};

struct PredictedLaunch {
  Launch launch;
  model::Prediction prediction;
};

/// The JSON of one launch is an object; that of several is an array of them.
Views prediction_views(const std::vector<PredictedLaunch>& launches, const Target& target);

Views explanation_views(const Launch& launch, const model::Explanation& explanation, const Target& target);

/// Lines that say which GPU was chosen, and how far to trust its description.
std::string describe_target(const Target& target);

}  // namespace ww::report
