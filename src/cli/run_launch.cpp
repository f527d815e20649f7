// `run` on a launch file.

#include "cli/run_launch.hpp"

#include "check/bugs/checker.hpp"
#include "launch/buffer_types.hpp"
#include "launch/npy.hpp"
#include "report/execution.hpp"
#include "report/findings.hpp"

namespace ww::cli {
namespace {

Outcome execute(const Launch& launch, const Options& options, const RunReceivers& receivers) {
  const auto deliver = [&](const emulator::RunResult& result) {
    for (const Argument* buffer : launch.file.outputs()) {
      if (receivers.output) receivers.output(*buffer, result.memory->contents(*buffer));
    }
    return report::run_views(launch, result, options.folder.empty() ? std::nullopt : std::optional(options.folder));
  };
  Progress progress(!options.quiet);
  const emulator::RunOptions run_options = {
      .instruction_limit = options.max_instructions, .progress = &progress, .print = receivers.printed};
  if (!options.check) return {deliver(emulator::run_launch(launch, run_options))};
  const check::CheckedRun run = check::check_launch(launch, run_options);
  return {report::with_findings(deliver(run.result), run.findings), report::status_of(run.findings)};
}

}  // namespace

Outcome execute_launch(const LaunchFile& file, const Options& options, const RunReceivers& receivers) {
  const Launch launch = prepare_launch(file, options.arch.empty() ? kDefaultArch : parse_arch(options.arch));
  try {
    return execute(launch, options, receivers);
  } catch (const BadInput& error) {
    rethrow_with_type_warning(error, launch);
  }
}

Outcome run_launch_file(const Options& options) {
  const LaunchFile file = read_launch_file(options.inputs.front());
  RunReceivers receivers;
  receivers.printed = [&](std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), options.json ? stderr : stdout);
  };
  if (!options.folder.empty()) {
    require_inputs_kept(file, options.folder);
    receivers.output = [&](const Argument& buffer, std::span<const std::byte> contents) {
      write_npy(Path(options.folder) / (buffer.name + ".npy"), buffer.type, contents);
    };
  }
  return execute_launch(file, options, receivers);
}

}  // namespace ww::cli
