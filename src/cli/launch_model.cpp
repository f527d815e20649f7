#include "cli/launch_model.hpp"

#include "launch/buffer_types.hpp"

namespace ww::cli {

model::Model model_of(const LaunchFile& file, const Machine& machine, const Options& options) {
  Launch launch = prepare_launch(file, machine.arch);
  launch.sm_count = static_cast<uint32_t>(machine.sm.count);
  const model::SampleOptions sampling = {.instruction_limit = options.max_instructions, .unsampled = options.unsampled};
  try {
    return {launch, machine, options.warm, sampling};
  } catch (const BadInput& error) {
    rethrow_with_type_warning(error, launch);
  }
}

report::PredictedLaunch predict_launch(const LaunchFile& file, const report::Target& target, const Options& options) {
  const model::Model model = model_of(file, target.machine, options);
  report::PredictedLaunch predicted = {model.launch(), model.predict()};
  if (target.unchanged) predicted.unchanged_us = model_of(file, *target.unchanged, options).predict().time_us;
  return predicted;
}

report::ExplainedLaunch explain_model(const model::Model& model) {
  return {model.launch(), model::explain(model, {.pairs = true}), std::nullopt};
}

}  // namespace ww::cli
