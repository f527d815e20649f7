#include "base/absolute_path.hpp"
#include "capture/on_gpu.hpp"
#include "cli/hardware.hpp"
#include "cli/profiles.hpp"
#include "cli/target.hpp"
#include "program/run.hpp"
#include "report/profile.hpp"

namespace ww::cli {
namespace {

/// A program that cannot use the stand-in runtime can still be captured where there is a GPU.
bool needs_gpu(const Options& options) {
  if (options.on_gpu) return true;
  if (!options.against.empty() || options.command.front().ends_with(".cu") || !device::find_gpu()) return false;
  try {
    program::runnable_command(options.command, kDefaultArch);
    return false;
  } catch (const Unsupported&) {
    return true;
  }
}

Outcome capture_natively(const Options& options, const Path& folder) {
  const report::Target target = target_for(device::require_gpu(), options);
  std::vector<std::string> command = options.command;
  if (command.front().ends_with(".cu")) command = program::runnable_command(command, target.machine.arch);
  capture::FolderWriter writer(folder, /*keeps_sources=*/true);
  const uint64_t bytes =
      writer.finish(capture::capture_on_gpu(command, {options.kernel, options.launches, options.stop_after}, writer));
  const capture::Profile profile =
      capture::profile_capture(folder, "", target.machine, {options.warm, options.max_instructions});
  return {report::capture_views(profile, absolute_path(folder), bytes, target)};
}

}  // namespace

Outcome capture_program(const Options& options) {
  const Path folder =
      options.folder.empty() ? Path(options.command.front()).stem().string() + ".capture" : options.folder;
  if (needs_gpu(options)) return capture_natively(options, folder);
  const report::Target target = choose_target(options);
  capture::FolderWriter writer(folder, /*keeps_sources=*/true);
  if (!options.against.empty()) return compare_with_profiler(options, &writer);
  const capture::Profile profile = profile_of(options, target.machine, /*keep_models=*/false, &writer);
  const uint64_t bytes = writer.finish(profile);
  return {report::capture_views(profile, absolute_path(folder), bytes, target)};
}

}  // namespace ww::cli
