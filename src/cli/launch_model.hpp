#pragma once

#include "cli/commands.hpp"
#include "model/predict.hpp"
#include "report/explanation.hpp"
#include "report/prediction.hpp"

namespace ww::cli {

/// Compiles and samples it.
model::Model model_of(const LaunchFile& file, const Machine& machine, const Options& options);

report::PredictedLaunch predict_launch(const LaunchFile& file, const report::Target& target, const Options& options);

/// With no rewrites yet.
report::ExplainedLaunch explain_model(const model::Model& model);

}  // namespace ww::cli
