// The commands that prepare a user's code.

#include <fmt/format.h>

#include "base/absolute_path.hpp"
#include "cli/commands.hpp"
#include "emulator/grid.hpp"
#include "launch/launch.hpp"
#include "machine/machine.hpp"
#include "report/project.hpp"

namespace ww::cli {
namespace {

constexpr uint64_t kTrialInstructions = 500'000'000;

int chosen_arch(const Options& options) {
  if (!options.gpu.empty() && !options.arch.empty()) throw BadInput("--gpu and --arch were both given", "Give one.");
  if (!options.gpu.empty()) return load_machine(options.gpu).arch;
  return options.arch.empty() ? kDefaultArch : parse_arch(options.arch);
}

Path launch_file_path(const Options& options, const sass::Kernel& kernel) {
  std::error_code absent;
  if (std::filesystem::equivalent(options.folder, options.inputs.front(), absent)) {
    throw BadInput("-o names the source itself", "Name a .json file.");
  }
  if (!options.folder.empty()) return options.folder;
  std::string name = kernel.name.substr(0, kernel.name.find('<'));
  name = name.substr(name.find_last_of(':') + 1) + ".json";
  if (std::filesystem::exists(std::filesystem::symlink_status(name))) {
    throw BadInput(name + " exists already",
                   fmt::format("Name another file with -o, or replace it with `-o {}`.", name));
  }
  return name;
}

/// Runs the launch to learn how large its buffers must be, and again to be sure. Returns what went wrong.
std::optional<std::string> size_by_trial(Launch& launch, Progress& progress) {
  const emulator::RunOptions options = {.instruction_limit = kTrialInstructions, .progress = &progress};
  try {
    project::fit_buffers(launch, *emulator::run_launch(project::with_ample_buffers(launch), options).memory);
    emulator::run_launch(launch, options);
  } catch (const Error& error) {
    if (error.status() == ExitStatus::fault) throw;
    return error.what();
  }
  return std::nullopt;
}

}  // namespace

Outcome build_project(const Options& options) {
  const project::BuildResult result = project::run_build(options.command, chosen_arch(options), options.json);
  return {.views = report::build_views(result), .program_status = result.status};
}

Outcome init_launch(const Options& options) {
  project::Starter starter = project::guess_launch(options.inputs.front(), options.kernel);
  const Path path = launch_file_path(options, *starter.launch.kernel);
  Progress progress(!options.quiet);
  const std::optional<std::string> problem = size_by_trial(starter.launch, progress);
  write_file(path, format_launch_file(starter.launch.file, absolute_path(path).parent_path()));
  return {report::init_views(starter, path, problem)};
}

}  // namespace ww::cli
