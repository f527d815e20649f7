#include "cli/launch_model.hpp"
#include "cli/pages.hpp"
#include "cli/profiles.hpp"
#include "cli/target.hpp"
#include "report/placement.hpp"
#include "report/profile.hpp"

namespace ww::cli {
namespace {

constexpr size_t kRewritesTried = 9;

tune::Suggestions rewrites_of(const LaunchFile& file, const model::Explanation& explanation, const Machine& machine,
                              const Options& options) {
  Progress progress(!options.quiet);
  return tune::suggest_rewrites(file, explanation.bottleneck(), machine,
                                {options.warm, kRewritesTried, options.max_instructions}, progress);
}

report::ExplainedLaunch explain_sample(const capture::Sample& sample, const Machine& machine, const Options& options) {
  report::ExplainedLaunch explained = explain_model(*sample.model);
  explained.launch = sample.launch;
  if (options.no_rewrites) return explained;
  if (sample.steered_by) {
    explained.rewrites.emplace().skipped = "its addresses or branches depend on stale data; --exact avoids that.";
  } else {
    explained.rewrites =
        rewrites_of(read_launch_file(sample.launch.file.path), explained.explanation, machine, options);
  }
  return explained;
}

/// A program's launches were saved only for the rewrites, in a folder that is about to go.
void forget_paths(capture::Profile& profile, std::vector<report::ExplainedKernel>& explained) {
  for (capture::KernelProfile& kernel : profile.kernels) {
    for (capture::Sample& sample : kernel.samples) {
      sample.launch.file.path.clear();
    }
  }
  for (report::ExplainedKernel& kernel : explained) {
    kernel.explained.launch.file.path.clear();
  }
}

std::string write_page_of(const capture::Profile& profile, const std::vector<report::ExplainedKernel>& explained,
                          const report::Target& target, const Options& options) {
  serve::Session session(input_of(profile, target.machine, options), {target}, settings_of(options));
  std::vector<serve::SavedKernel> kernels;
  for (const report::ExplainedKernel& each : explained) {
    if (session.input().kernels[each.kernel].launch) kernels.push_back({each.kernel});
  }
  return write_page(session, kernels, options);
}

/// Explains the heaviest kernel, and the next two if they matter.
Outcome explain_profile(const Options& options, const report::Target& target) {
  constexpr size_t kMostExplained = 3;
  constexpr double kSmallestShare = 0.15;
  const Machine& machine = target.machine;
  const TemporaryFolder scratch;
  const bool needs_launches = !options.no_rewrites || !options.html.empty();
  capture::Profile profile = needs_launches ? saved_profile_of(options, machine, scratch.path(), /*keep_models=*/true)
                                            : profile_of(options, machine, /*keep_models=*/true);

  std::vector<report::ExplainedKernel> explained;
  for (size_t i = 0; i < std::min(profile.kernels.size(), kMostExplained); ++i) {
    if (i > 0 && profile.kernels[i].total_us(machine) < kSmallestShare * profile.total_us(machine)) break;
    const capture::Sample& sample = profile.kernels[i].heaviest(machine);
    if (sample.model) explained.push_back({i, explain_sample(sample, machine, options)});
  }
  const std::string note = options.html.empty() ? "" : write_page_of(profile, explained, target, options);
  if (!options.command.empty()) forget_paths(profile, explained);
  Outcome outcome = {report::explained_profile_views(profile, explained, target), status_of(profile)};
  outcome.views.text += note;
  return outcome;
}

Outcome explain_placement(const Options& options, const report::Target& target) {
  const TemporaryFolder scratch;
  const LaunchFile file = launches_to_rewrite(options, target.machine, scratch.path()).launches.front().file;
  Progress progress(!options.quiet);
  const tune::SearchOptions search = {.warm = options.warm, .instruction_limit = options.max_instructions};
  const Launch launch = prepare_launch(file, target.machine.arch);
  return {report::placement_views(tune::advise_placement(launch, target.machine, search, progress), target)};
}

}  // namespace

Outcome explain(const Options& options) {
  const report::Target target = choose_target(options);
  check_page_path(options);
  if (options.placement) return explain_placement(options, target);
  if (has_many_launches(options)) return explain_profile(options, target);
  const model::Model model = model_of(read_launch_file(options.inputs.front()), target.machine, options);
  const Launch& launch = model.launch();
  report::ExplainedLaunch explained = explain_model(model);
  if (!options.no_rewrites)
    explained.rewrites = rewrites_of(launch.file, explained.explanation, target.machine, options);
  Outcome outcome = {report::explanation_views(explained, target)};
  if (!options.html.empty()) {
    serve::Session session(input_of(launch, options), {target}, settings_of(options));
    outcome.views.text += write_page(session, {serve::SavedKernel()}, options);
  }
  return outcome;
}

}  // namespace ww::cli
