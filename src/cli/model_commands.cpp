// The commands that model a launch.

#include "base/parallel.hpp"
#include "cli/commands.hpp"
#include "cli/target.hpp"

namespace ww::cli {
namespace {

model::Model model_of(const std::string& input, const Machine& machine, const Options& options) {
  const Launch launch = prepare_launch(read_launch_file(input), machine.arch);
  return {launch, machine, options.warm, {.instruction_limit = options.max_instructions}};
}

}  // namespace

Outcome predict(const Options& options) {
  const report::Target target = choose_target(options.gpu);
  std::vector<report::PredictedLaunch> launches(options.inputs.size());
  parallel_for(launches.size(), [&](size_t i) {
    const model::Model model = model_of(options.inputs[i], target.machine, options);
    launches[i] = {model.sample().launch, model.predict()};
  });
  return {report::prediction_views(launches, target)};
}

Outcome explain(const Options& options) {
  const report::Target target = choose_target(options.gpu);
  const model::Model model = model_of(options.inputs.front(), target.machine, options);
  return {report::explanation_views(model.sample().launch, model::explain(model), target)};
}

}  // namespace ww::cli
