// `predict` with --baseline, --save-baseline or --markdown.

#include <fmt/format.h>

#include <algorithm>

#include "base/parallel.hpp"
#include "cli/launch_model.hpp"
#include "cli/model_commands.hpp"
#include "cli/profiles.hpp"
#include "cli/target.hpp"
#include "model/explain.hpp"
#include "report/changes.hpp"

namespace ww::cli {
namespace {

/// Entries, and the model of each.
struct Predicted {
  std::vector<baseline::Entry> entries;
  std::vector<std::shared_ptr<const model::Model>> models;
  std::vector<std::string> notes;
};

Predicted predict_launches(const Options& options, const Machine& machine) {
  Predicted predicted;
  predicted.entries.resize(options.inputs.size());
  predicted.models.resize(options.inputs.size());
  parallel_for(options.inputs.size(), [&](size_t index) {
    const auto model =
        std::make_shared<const model::Model>(model_of(read_launch_file(options.inputs[index]), machine, options));
    predicted.entries[index] =
        baseline::entry_of(std::filesystem::proximate(options.inputs[index]), *model, model->predict());
    predicted.models[index] = model;
  });
  return predicted;
}

/// A kernel that has no time, or a program that failed, would pass for a gain.
Predicted predict_kernels(const Options& options, const Machine& machine) {
  const capture::Profile profile = profile_of(options, machine, /*keep_models=*/true);
  const bool may_be_stale = profile.stale_on_host_after.has_value();
  if (profile.exit_status != 0 && !profile.stopped && !may_be_stale) {
    throw CheckFailed(fmt::format("the program exited with status {}", profile.exit_status));
  }
  for (const std::string& warning : profile.warnings) {
    if (warning.find("would refuse this launch") != std::string::npos) throw CheckFailed(warning);
  }
  Predicted predicted = {{}, {}, profile.warnings};
  if (may_be_stale)
    predicted.notes.emplace_back("The program read data of launches that were left out; --exact avoids that.");
  for (const capture::KernelProfile& kernel : profile.kernels) {
    for (const capture::Sample& sample : kernel.samples) {
      if (sample.problem) throw Error(sample.problem->status(), sample.problem->what(), sample.problem->fix());
    }
    if (kernel.launches > kernel.samples.size()) {
      predicted.notes.push_back(fmt::format(
          "The {} launches of {} are scaled from {}, so a change in only the others' addresses is not seen.",
          kernel.launches, kernel.name, kernel.samples.size()));
    }
    const capture::Sample& heaviest = kernel.heaviest(machine);
    const bool is_overloaded = std::ranges::count(profile.kernels, kernel.name, &capture::KernelProfile::name) > 1;
    baseline::Entry entry =
        baseline::entry_of(is_overloaded ? kernel.symbol : kernel.name, *heaviest.model, *heaviest.prediction);
    entry.time_us = kernel.total_us(machine);
    entry.launches = kernel.launches;
    predicted.entries.push_back(std::move(entry));
    predicted.models.push_back(heaviest.model);
  }
  return predicted;
}

std::vector<model::Resource> limits_of(const model::Model& model) {
  std::vector<model::Resource> resources;
  std::ranges::transform(model::explain(model).sensitivities, std::back_inserter(resources),
                         &model::Sensitivity::resource);
  return resources;
}

/// A smaller input could hide a regression.
void note_other_launches(report::Changes& found) {
  for (const baseline::Change& change : found.changes) {
    if (change.is_regression || !change.before || !change.after) continue;
    if (change.before->shape == change.after->shape && change.before->launches == change.after->launches) continue;
    found.notes.push_back(fmt::format("{} is not launched as in the baseline: {} x {}, from {} x {}.", change.name(),
                                      change.after->launches, change.after->shape, change.before->launches,
                                      change.before->shape));
  }
}

}  // namespace

Outcome predict_changes(const Options& options) {
  if (options.gpu == "all") throw BadInput("--baseline, --save-baseline and --markdown take one GPU");
  const std::optional<baseline::Baseline> before =
      options.baseline.empty() ? std::nullopt : std::optional(baseline::read_baseline(options.baseline));
  const Machine machine = choose_target(options).machine;
  const Predicted predicted =
      has_many_launches(options) ? predict_kernels(options, machine) : predict_launches(options, machine);
  const baseline::Baseline after = {.gpu = machine.name, .is_warm = options.warm, .entries = predicted.entries};
  report::Changes found = {machine.name, std::nullopt, {}, predicted.notes};
  if (before) {
    found.threshold = options.threshold_pct / 100;
    found.changes = changes_between(*before, after, *found.threshold,
                                    [&](size_t index) { return limits_of(*predicted.models[index]); });
    note_other_launches(found);
    if (before->warpwright != after.warpwright) {
      found.notes.push_back(fmt::format("The baseline is from Warpwright {}, whose model may differ. Save it again.",
                                        before->warpwright));
    }
  } else {
    std::ranges::for_each(after.entries,
                          [&](const baseline::Entry& entry) { found.changes.push_back({std::nullopt, entry}); });
  }
  if (!options.new_baseline.empty() && found.regressions() > 0) {
    found.notes.emplace_back("No baseline was saved, as the check failed. Leave out --baseline to accept the change.");
  } else if (!options.new_baseline.empty()) {
    write_baseline(options.new_baseline, after);
    found.notes.push_back("The baseline is in " + display_path(options.new_baseline) + ".");
  }
  return {report::change_views(found, options.markdown),
          found.regressions() > 0 ? ExitStatus::check_failed : ExitStatus::done};
}

}  // namespace ww::cli
