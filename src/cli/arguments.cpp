#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>

#include "base/text.hpp"
#include "device/gpu.hpp"
#include "emulator/block.hpp"
#include "tune/search.hpp"

namespace ww::cli {
namespace {

constexpr const char* kFooter =
    "LAUNCH is a launch file: docs/launch-files.md.\n"
    "Exit status: 0 done, 1 a check failed, 2 bad input, 3 unsupported, 4 a missing tool or a fault of ours.";

class Parser {
 public:
  explicit Parser(Options& options)
      : app_("Tells you why a CUDA kernel is slow, and hands back a faster one. No GPU needed.", "warpwright"),
        options_(options) {
    app_.set_version_flag("--version", WARPWRIGHT_VERSION);
    app_.footer(kFooter);
    app_.require_subcommand(0, 1);
    options.max_instructions = emulator::kDefaultInstructionLimit;
    options.timeout_seconds = device::kDefaultTimeoutSeconds;
    options.candidates = tune::kDefaultCandidates;
    add_rewriting_commands();
    add_model_commands();
    add_execution_commands();
  }

  Command parse(int count, const char* const* words) {
    if (count > 1 && words[1][0] != '-' && std::ranges::count(names_, words[1]) == 0) {
      throw BadInput(std::string("`") + words[1] + "` is not a command", suggest(words[1], names_));
    }
    try {
      app_.parse(count, words);
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() != 0) throw BadInput(error.what(), "`warpwright COMMAND --help` lists the options.");
      app_.exit(error);
      return nullptr;
    }
    if (command_ == nullptr) throw BadInput("no command was given", suggest("", names_) + " --help says more.");
    return command_;
  }

 private:
  CLI::App& add(const std::string& name, const std::string& purpose, Command command) {
    CLI::App& sub = *app_.add_subcommand(name, purpose);
    sub.callback([this, command] { command_ = command; });
    sub.add_flag("--json", options_.json, "Print the result as JSON");
    sub.add_flag("-q,--quiet", options_.quiet, "Show no progress");
    sub.add_option("-j,--jobs", options_.jobs, "Use at most this many cores")->check(CLI::Range(1, 4096));
    names_.push_back(name);
    return sub;
  }

  void add_launch(CLI::App& sub) {
    const auto set = [this](const std::string& path) { options_.inputs = {path}; };
    sub.add_option_function<std::string>("LAUNCH", set, "The launch file")->required();
  }

  void add_instruction_limit(CLI::App& sub) {
    sub.add_option("--max-instructions", options_.max_instructions,
                   "Call it an endless loop when one block executes more warp instructions than this")
        ->check(CLI::PositiveNumber)
        ->capture_default_str();
  }

  void add_model_options(CLI::App& sub) {
    sub.add_option("--gpu", options_.gpu,
                   "h200, h100, a100 or a machine file; by default this computer's GPU, or h100");
    sub.add_flag("--warm", options_.warm, "Model a second run, with caches filled by the first");
    add_instruction_limit(sub);
  }

  void add_rewriting_commands() {
    const char* const folder_help = "The folder for the new source and launch file; by default KERNEL-tuned";
    CLI::App& tune_command = add("tune", "Search for a faster kernel, verify it and write it", tune_launch);
    add_launch(tune_command);
    tune_command.add_option("-o,--output", options_.folder, folder_help);
    tune_command.add_option("--candidates", options_.candidates, "Compile and predict about this many at most")
        ->check(CLI::PositiveNumber)
        ->capture_default_str();
    add_model_options(tune_command);

    CLI::App& apply_command = add("apply", "Apply a recipe of rewrites, verify the result and write it", apply_recipe);
    add_launch(apply_command);
    apply_command.add_option("RECIPE", options_.recipe, "Such as 'block(32,8); coarsen(y,4)': docs/recipes.md")
        ->required();
    apply_command.add_option("-o,--output", options_.folder, folder_help);
    apply_command.add_option("--arch", options_.arch, "Verify for this architecture, and not for sm_90");
    add_instruction_limit(apply_command);
  }

  void add_model_commands() {
    CLI::App& predict_command = add("predict", "Predict a launch's time, occupancy and counters", predict);
    predict_command.add_option("LAUNCH", options_.inputs, "One or more launch files")->required();
    add_model_options(predict_command);

    CLI::App& explain_command = add("explain", "Name a launch's bottleneck and its source lines", explain);
    add_launch(explain_command);
    add_model_options(explain_command);
  }

  void add_execution_commands() {
    CLI::App& run_command = add("run", "Execute a launch on the CPU", run);
    add_launch(run_command);
    run_command.add_option("--save", options_.folder, "Save each output in this folder, as NAME.npy");
    run_command.add_option("--arch", options_.arch, "Compile for this architecture, and not for sm_90");
    add_instruction_limit(run_command);

    CLI::App& measure_command = add("measure", "Time a launch on this computer's GPU", measure);
    add_launch(measure_command);
    measure_command.add_option("--save", options_.folder, "Save each output in this folder, as NAME.npy");
    measure_command.add_flag("--warm", options_.warm, "In JSON, give the warm time as time_us");
    measure_command.add_option("--timeout", options_.timeout_seconds, "Give up on a launch after this many seconds")
        ->check(CLI::PositiveNumber)
        ->capture_default_str();

    add("doctor", "Say which tools were found, and how to get the others", doctor);
  }

  CLI::App app_;
  Options& options_;
  Command command_ = nullptr;
  std::vector<std::string> names_;
};

}  // namespace

Command parse_arguments(int count, const char* const* words, Options& options) {
  return Parser(options).parse(count, words);
}

}  // namespace ww::cli
