#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/absolute_path.hpp"
#include "base/number.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "cli/hardware.hpp"
#include "cli/target.hpp"
#include "corpus/recording.hpp"
#include "fit/benchmarks.hpp"
#include "report/fitting.hpp"

namespace ww::cli {
namespace {

struct Data {
  fit::Table table;
  Machine machine;
};

bool is_launch_file(const std::string& path) {
  return to_lower(path).ends_with(".json");
}

Data recorded_data(const Options& options, Progress& progress) {
  const std::string record = corpus::recorded_gpu(options.from, options.record);
  const device::GpuInfo gpu = corpus::read_device(options.from, record);
  const Machine machine = target_for(gpu, options).machine;
  std::vector<corpus::Case> cases = corpus::read_cases(options.from, options.set, record);
  std::erase_if(cases, [](const corpus::Case& each) { return !each.record; });
  if (cases.empty()) {
    throw BadInput(fmt::format("{} has no times in the set `{}`", options.from, options.set),
                   "Name another with --set.");
  }
  Data data = {fit::table_of(cases, machine, /*each_alone=*/false, progress), machine};
  data.table.gpu = gpu.name;
  return data;
}

/// The user's launches, and the microbenchmarks that have the tags, timed on a GPU or by the model.
Data timed_data(const Options& options, const fit::Formula& formula, Progress& progress) {
  const TimeSource source = open_time_source(options);
  const Machine& machine = source.target.machine;
  const TemporaryFolder folder;
  std::vector<corpus::Case> cases;
  if (options.inputs.empty() || !options.tags.empty()) {
    cases =
        fit::generate_benchmarks(options.tags.empty() ? fit::tags_for(formula) : options.tags, machine, folder.path());
  }
  for (const std::string& input : options.inputs) {
    cases.push_back({input, read_launch_file(input), std::nullopt});
  }
  const std::vector<std::string> notes = corpus::record_on(*source.device, machine.arch, cases, progress);
  Data data = {fit::table_of(cases, machine, /*each_alone=*/true, progress), machine};
  data.table.gpu = source.device->name();
  data.table.basis = source.device->basis();
  data.table.notes.insert(data.table.notes.begin(), notes.begin(), notes.end());
  if (data.table.rows.empty()) throw BadInput("no launch could be timed", data.table.notes.front());
  return data;
}

/// Nothing if the inputs are files of counters.
std::optional<Data> data_of(const Options& options, const fit::Formula& formula, Progress& progress) {
  if (!options.from.empty() && !options.inputs.empty())
    throw BadInput("--from was given as well as inputs", "Give one of them.");
  if (!options.from.empty()) return recorded_data(options, progress);
  if (std::ranges::all_of(options.inputs, is_launch_file)) return timed_data(options, formula, progress);
  if (!options.on.empty()) throw BadInput("--on was given with a CSV file, which has its own times", "Leave it out.");
  if (!options.tags.empty())
    throw BadInput("--tag was given with a CSV file, which has its own times", "Give one of them.");
  const std::optional<fit::Table> table = fit::read_table(options.inputs.front());
  if (!table) return std::nullopt;
  if (options.inputs.size() > 1) throw BadInput("a table cannot be given with other inputs", "Join them in one file.");
  const std::string builtin = builtin_machine_for(table->gpu);
  return Data{*table, choose_target(options.gpu.empty() ? builtin : options.gpu).machine};
}

/// Each is checked before any work is done, and written after it.
class Outputs {
 public:
  explicit Outputs(const Options& options) {
    for (const std::string& name : {options.folder, options.plot, options.save}) {
      if (name.empty()) continue;
      if (std::ranges::count(paths_, Path(name)) > 0)
        throw BadInput(name + " is named for two outputs", "Give each its own.");
      paths_.push_back(output_path(name, "", options.inputs));
    }
  }

  void write(const std::string& name, const std::function<std::string()>& text) {
    if (name.empty()) return;
    write_file(name, text());
    written_.emplace_back(name);
  }
  const std::vector<Path>& written() const { return written_; }

 private:
  std::vector<Path> paths_;
  std::vector<Path> written_;
};

Outcome fit_to_data(const Options& options) {
  const fit::Formula formula = options.formula.empty() ? fit::Formula::standard() : fit::Formula(options.formula);
  if (std::ranges::all_of(options.inputs, is_launch_file)) {
    fit::Features known;
    std::ranges::for_each(fit::feature_names(), [&](const std::string& name) { known[name] = 0; });
    formula.inputs_from(known, "a launch");
  }
  Outputs outputs(options);
  Progress progress(!options.quiet);
  const std::optional<Data> data = data_of(options, formula, progress);
  if (!data && (!options.lasso || !options.save.empty())) {
    throw BadInput(options.inputs.front() + " has no column `time_us`",
                   "Give a table that `fit --save` wrote, or launch files. Counters need --lasso, without --save.");
  }
  if (data) outputs.write(options.save, [&] { return fit::table_csv(data->table); });
  if (options.lasso) {
    const fit::Selection selection =
        fit::select_counters(data ? fit::observations_of(data->table, data->machine.clock_mhz)
                                  : fit::read_counters({options.inputs.begin(), options.inputs.end()}));
    outputs.write(options.plot, [&] { return report::scatter_of(selection).svg(); });
    return {report::selection_views(selection, outputs.written())};
  }
  const bool is_file = builtin_machine_for(data->machine.id).empty();
  const fit::FormulaFit result =
      fit::fit_formula(formula, data->table, is_file ? absolute_path(data->machine.id).string() : data->machine.id);
  outputs.write(options.folder, [&] { return model_text(result.model); });
  outputs.write(options.plot, [&] { return report::scatter_of(result, data->table).svg(); });
  return {report::fit_views(result, data->table, outputs.written())};
}

/// The symbolic features at the sizes that --at gives.
fit::Features features_at(const Options& options, const fit::SymbolicFeatures& symbolic, const fit::Formula& formula) {
  const char* const fix = "Edit the launch file, and leave --at out.";
  if (symbolic.features.empty()) throw Unsupported("--at needs symbolic counts, but " + symbolic.problem, fix);
  fit::Features sizes = symbolic.variables;
  for (const std::string& setting : options.sizes) {
    const size_t equals = std::min(setting.find('='), setting.size());
    const std::string name(trim(setting.substr(0, equals)));
    const std::string number = setting.substr(std::min(equals + 1, setting.size()));
    const auto names = std::views::keys(sizes);
    if (!sizes.contains(name)) {
      throw BadInput(fmt::format("the counts do not depend on `{}`", name),
                     suggest(name, {names.begin(), names.end()}));
    }
    sizes[name] = number_in<double>(number).value_or(0);
    if (sizes[name] <= 0) {
      throw BadInput("cannot read --at " + setting, "Write it as in --at n=4096.");
    }
  }
  fit::Features features;
  for (const std::string& name : formula.features()) {
    if (fit::is_of_machine(name)) throw Unsupported(fmt::format("the formula's `{}` has no symbolic count", name), fix);
    features[name] = symbolic.features.contains(name) ? symbolic.features.at(name).at(sizes) : 0;
  }
  return features;
}

Outcome predict_by_model(const Options& options) {
  if (options.inputs.empty()) throw BadInput("--model was given no launch to predict", "Give launch files.");
  const fit::FittedModel fitted = fit::read_model(options.model);
  const Machine machine = load_machine(options.gpu.empty() ? fitted.machine : options.gpu);
  std::vector<report::FittedTime> times(options.inputs.size());
  parallel_for(times.size(), [&](size_t i) {
    const model::Model model = fit::model_for(read_launch_file(options.inputs[i]), machine);
    const fit::Features features =
        options.sizes.empty() ? fit::features_of(model, model.predict())
                              : features_at(options, fit::symbolic_features_of(model, model.predict()), fitted.formula);
    times[i] = {options.inputs[i], fitted.time_us(features, options.inputs[i])};
  });
  return {report::fitted_time_views(times, fitted)};
}

Outcome list_features(const Options& options) {
  if (options.inputs.size() != 1) throw BadInput("--features takes one launch file");
  const model::Model model = fit::model_for(read_launch_file(options.inputs.front()), choose_target(options).machine);
  const model::Prediction prediction = model.predict();
  return {report::features_views(model.launch().kernel->name, fit::features_of(model, prediction),
                                 fit::symbolic_features_of(model, prediction))};
}

}  // namespace

Outcome fit_model(const Options& options) {
  if (options.features) return list_features(options);
  return options.model.empty() ? fit_to_data(options) : predict_by_model(options);
}

}  // namespace ww::cli
