// Both ends of the task of predicting one configuration of a tuning space. A launch file cannot say all that a T1 file
// can, so the worker reads the problem again.

#include "remote/configurations.hpp"

#include <algorithm>

#include "base/absolute_path.hpp"
#include "device/wire.hpp"
#include "remote/packing.hpp"
#include "remote/performers.hpp"
#include "remote/toolchain.hpp"

namespace ww::remote {
namespace {

FileDigests inputs_of(const space::Problem& problem, const Path& launch_file) {
  std::vector<Path> paths = problem.files();
  if (!launch_file.empty()) paths.push_back(launch_file);
  FileDigests inputs;
  for (const Path& path : paths) {
    inputs[absolute_path(path)] = digest_of_file(path);
  }
  return inputs;
}

Json pack_configuration(const space::Configuration& configuration) {
  Json packed = Json::array();
  for (const space::Value& value : configuration) {
    if (const auto* whole = value.as<int64_t>()) {
      packed.push_back(*whole);
    } else {
      packed.push_back(value.is_number() ? Json(value.real()) : Json(value.text()));
    }
  }
  return packed;
}

space::Configuration unpack_configuration(const Json& packed) {
  space::Configuration configuration;
  for (const Json& value : packed) {
    if (value.is_number_integer()) {
      configuration.push_back({value.get<int64_t>()});
    } else {
      configuration.push_back(value.is_number() ? space::Value{value.get<double>()}
                                                : space::Value{value.get<std::string>()});
    }
  }
  return configuration;
}

Json pack_outcome(const space::Trial& trial) {
  if (trial.problem) return {{"problem", device::wire::to_json(*trial.problem)}};
  return {{"time_us", trial.prediction->time_us},
          {"low_us", trial.prediction->low_us},
          {"high_us", trial.prediction->high_us},
          {"warm", trial.prediction->warm},
          {"notes", trial.prediction->notes},
          {"grid", {trial.grid.x, trial.grid.y, trial.grid.z}},
          {"block", {trial.block.x, trial.block.y, trial.block.z}},
          {"registers", trial.registers},
          {"shared_bytes", trial.shared_bytes}};
}

void unpack_outcome(const Json& packed, space::Trial& trial) {
  if (packed.contains("problem")) {
    trial.problem = device::wire::error_from(packed.at("problem"));
    return;
  }
  model::Prediction prediction;
  packed.at("time_us").get_to(prediction.time_us);
  packed.at("low_us").get_to(prediction.low_us);
  packed.at("high_us").get_to(prediction.high_us);
  packed.at("warm").get_to(prediction.warm);
  packed.at("notes").get_to(prediction.notes);
  trial.prediction = std::move(prediction);
  for (int axis = 0; axis < 3; ++axis) {
    trial.grid[axis] = packed.at("grid").at(axis);
    trial.block[axis] = packed.at("block").at(axis);
  }
  packed.at("registers").get_to(trial.registers);
  packed.at("shared_bytes").get_to(trial.shared_bytes);
}

/// When nvcc is told to end, its exit status is that of a mistake in the source.
bool may_be_by_chance(const Error& error) {
  const auto mentions = [&](const char* sign) {
    return std::string_view(error.what()).find(sign) != std::string::npos;
  };
  return error.status() == ExitStatus::fault ||
         std::ranges::any_of(std::array{"Terminated", "Killed", "due to signal", "No space left"}, mentions);
}

}  // namespace

void predict_configurations(Site& site, const space::Problem& problem, const Path& launch_file, const Machine& machine,
                            const space::RankingSettings& settings, std::vector<space::Trial>& trials) {
  Task task;
  task.body = {{"kind", "configuration"},
               {"toolchain", toolchain_identity()},
               {"space", problem.path().string()},
               {"launch_file", launch_file.string()},
               {"inputs", inputs_of(problem, launch_file)},
               {"machine", pack_machine(machine)},
               {"warm", settings.warm},
               {"instruction_limit", settings.instruction_limit}};
  std::vector<Task> tasks;
  for (const space::Trial& trial : trials) {
    task.body["configuration"] = pack_configuration(trial.configuration);
    tasks.push_back(task);
  }
  const std::vector<Parcel> results = site.run_on_cpus(tasks);
  for (size_t i = 0; i < trials.size(); ++i) {
    unpack_outcome(results[i].body, trials[i]);
  }
}

Answer perform_configuration(const Json& task) {
  require_toolchain(task.at("toolchain"));
  const auto inputs = task.at("inputs").get<FileDigests>();
  require_files(inputs);
  const std::string launch_file = task.at("launch_file");
  const space::Problem problem(task.at("space").get<std::string>(),
                               launch_file.empty() ? std::nullopt : std::optional(read_launch_file(launch_file)));
  const Machine machine = unpack_machine(task.at("machine"));
  space::Trial trial;
  trial.configuration = unpack_configuration(task.at("configuration"));

  Answer answer;
  try {
    answer.headers = headers_of(problem.launch_of(trial.configuration), machine.arch);
    space::predict_trial(trial, problem, machine,
                         {.warm = task.at("warm"), .instruction_limit = task.at("instruction_limit")});
  } catch (const Error& error) {
    // What does not compile has no list of headers to hold it to.
    answer.trust = Answer::Trust::this_run;
    trial.problem = error;
  }
  if (trial.problem && may_be_by_chance(*trial.problem)) answer.trust = Answer::Trust::doubtful;
  require_files(inputs);  // One may have been edited meanwhile.
  answer.result.body = pack_outcome(trial);
  return answer;
}

}  // namespace ww::remote
