// The commands that model a launch, a program or a capture.

#include "cli/model_commands.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "cli/commands.hpp"
#include "cli/launch_model.hpp"
#include "cli/profiles.hpp"
#include "cli/target.hpp"
#include "report/co_running.hpp"
#include "report/profile.hpp"

namespace ww::cli {
namespace {

Outcome predict_together(const Options& options) {
  if (options.inputs.size() != 2 || std::ranges::any_of(options.inputs, capture::is_capture) || options.gpu == "all") {
    throw BadInput("--together takes two launch files, and one GPU", "A capture has launch files in `launches`.");
  }
  const report::Target target = choose_target(options);
  const auto launch = [&](size_t i) {
    return prepare_launch(read_launch_file(options.inputs[i]), target.machine.arch);
  };
  const tune::CoRunGoal goal =
      options.together == "throughput" ? tune::CoRunGoal::throughput : tune::CoRunGoal::turnaround;
  Progress progress(!options.quiet);
  const model::SampleOptions sampling = {.instruction_limit = options.max_instructions, .unsampled = options.unsampled};
  return {report::co_run_views(
      split_sms({launch(0), launch(1)}, target.machine, goal, options.warm, sampling, progress), target)};
}

}  // namespace

Outcome predict(const Options& options) {
  if (!options.baseline.empty() || !options.new_baseline.empty() || options.markdown) return predict_changes(options);
  if (!options.together.empty()) return predict_together(options);
  if (options.gpu == "all") return predict_on_all_gpus(options);
  if (!options.space.empty()) return predict_space(options);
  if (!options.against.empty()) return compare_with_profiler(options);
  const report::Target target = choose_target(options);
  if (has_many_launches(options)) {
    const capture::Profile profile = profile_of(options, target.machine, /*keep_models=*/false);
    return {report::profile_views(profile, target), status_of(profile)};
  }
  std::vector<report::PredictedLaunch> launches(options.inputs.size());
  parallel_for(launches.size(),
               [&](size_t i) { launches[i] = predict_launch(read_launch_file(options.inputs[i]), target, options); });
  return {report::prediction_views(launches, target)};
}

}  // namespace ww::cli
