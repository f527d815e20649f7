// `run` on a launch file.

#include "check/bugs/checker.hpp"
#include "cli/commands.hpp"
#include "launch/buffer_types.hpp"
#include "launch/npy.hpp"
#include "report/execution.hpp"
#include "report/findings.hpp"

namespace ww::cli {
namespace {

report::Views save_and_describe(const Launch& launch, const emulator::RunResult& result, const std::string& folder) {
  if (folder.empty()) return report::run_views(launch, result, std::nullopt);
  require_inputs_kept(launch.file, folder);
  for (const Argument* buffer : launch.file.outputs()) {
    write_npy(Path(folder) / (buffer->name + ".npy"), buffer->type, result.memory->contents(*buffer));
  }
  return report::run_views(launch, result, folder);
}

Outcome execute(const Launch& launch, const Options& options) {
  Progress progress(!options.quiet);
  const auto print = [&](std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), options.json ? stderr : stdout);
  };
  const emulator::RunOptions run_options = {
      .instruction_limit = options.max_instructions, .progress = &progress, .print = print};
  if (!options.check) return {save_and_describe(launch, emulator::run_launch(launch, run_options), options.folder)};
  const check::CheckedRun run = check::check_launch(launch, run_options);
  return {report::with_findings(save_and_describe(launch, run.result, options.folder), run.findings),
          report::status_of(run.findings)};
}

}  // namespace

Outcome run_launch_file(const Options& options) {
  const int arch = options.arch.empty() ? kDefaultArch : parse_arch(options.arch);
  const Launch launch = prepare_launch(read_launch_file(options.inputs.front()), arch);
  try {
    return execute(launch, options);
  } catch (const BadInput& error) {
    // A buffer of too narrow a type shows as an access out of bounds.
    const std::vector<std::string> warnings = type_warnings(launch);
    if (warnings.empty()) throw;
    throw BadInput(error.what(), warnings.front() + " " + error.fix());
  }
}

}  // namespace ww::cli
