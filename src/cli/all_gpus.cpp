// `predict --gpu all`

#include <fmt/format.h>

#include <algorithm>

#include "base/parallel.hpp"
#include "cli/launch_model.hpp"
#include "cli/model_commands.hpp"
#include "cli/profiles.hpp"
#include "cli/target.hpp"
#include "report/gpu_table.hpp"

namespace ww::cli {
namespace {

void time_launch(const Options& options, report::GpuTime& time) {
  const model::Prediction prediction =
      model_of(read_launch_file(options.inputs.front()), time.machine, options).predict();
  time.time_us = prediction.time_us;
  time.low_us = prediction.low_us;
  time.high_us = prediction.high_us;
}

/// The kernels' ranges are added, since their errors on one GPU tend to go together.
void time_capture(const Options& options, report::GpuTime& time) {
  for (const capture::KernelProfile& kernel : profile_of(options, time.machine, /*keep_models=*/false).kernels) {
    for (const capture::Sample& sample : kernel.samples) {
      if (sample.problem) throw Error(*sample.problem);
      const double total_us = sample.total_us(time.machine);
      time.time_us += total_us;
      time.low_us += total_us * sample.prediction->low_us / sample.prediction->time_us;
      time.high_us += total_us * sample.prediction->high_us / sample.prediction->time_us;
    }
  }
}

void check_options(const Options& options) {
  if (!options.command.empty()) {
    throw BadInput("--gpu all takes a launch file or a capture, and was given a program",
                   "Run `warpwright capture` on the program first, so that it runs only once.");
  }
  if (options.inputs.size() != 1 || !options.against.empty() || !options.space.empty() || !options.what_if.empty()) {
    throw BadInput("--gpu all takes one input, and none of --against, --space and --what-if",
                   "Name one GPU for those.");
  }
}

}  // namespace

Outcome predict_on_all_gpus(const Options& options) {
  check_options(options);
  const bool is_capture = has_many_launches(options);
  std::vector<report::GpuTime> times;
  for (const std::string& id : builtin_machines()) {
    Options for_one = options;
    for_one.gpu = id;
    times.push_back({choose_target(for_one).machine});
  }
  parallel_for(times.size(), [&](size_t i) {
    try {
      (is_capture ? time_capture : time_launch)(options, times[i]);
    } catch (const Error& error) {
      times[i].problem = error;
    }
  });
  const auto has_failed = [](const report::GpuTime& time) { return time.problem.has_value(); };
  if (std::ranges::all_of(times, has_failed)) throw Error(*times.front().problem);
  return {report::gpu_table_views(display_path(options.inputs.front()), std::move(times), options.warm)};
}

}  // namespace ww::cli
