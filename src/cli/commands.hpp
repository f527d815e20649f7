#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "emulator/instruction_limit.hpp"
#include "report/views.hpp"

namespace ww::cli {

/// Everything that the command line can say. An empty string or a zero means that it was not said.
struct Options {
  std::vector<std::string> inputs;
  /// A program and its arguments: the words after `--`, or a .cu file and the words after it that are not ours.
  std::vector<std::string> command;
  std::string kernel;
  std::string recipe;
  std::string gpu;
  std::vector<std::string> gpus;  ///< For `tune`, which takes several.
  std::vector<std::string> what_if;
  std::vector<std::string> parameters;
  std::string arch;
  std::string against;  ///< A file of measurements.
  std::string time_unit;
  std::string space;
  std::string objective;
  std::string from;    ///< A folder of recorded times,
  std::string record;  ///< the GPU whose they are,
  std::string set;     ///< and the set of cases.
  std::string base;
  std::string formula;
  std::string model;
  std::string plot;
  std::string html;
  std::string tree;
  std::string together;  ///< The goal.
  std::string socket;
  std::string group;
  std::string policy;
  std::string loop;    ///< FILE:LINE, or a function.
  std::string save;    ///< Where there is also -o.
  std::string turtle;  ///< The file to export to.
  std::string sarif;
  std::string text;  ///< A file for the report, beside JSON.
  std::string baseline;
  std::string new_baseline;
  std::string shell;
  std::string emit;  ///< The language to print a kernel in.
  std::string on;    ///< Another computer, or a cluster.
  std::vector<std::string> sbatch_options;
  std::vector<std::string> goals;
  std::vector<std::string> rules;
  std::vector<std::string> analysers;
  std::vector<std::string> skipped_checks;
  std::vector<std::string> compiler_flags;
  std::vector<std::string> tags;
  std::vector<std::string> sizes;
  std::vector<uint64_t> launches;
  size_t instructions = 0;
  size_t sample = 0;
  uint64_t seed = 1;
  uint16_t port = 0;
  std::string folder;  ///< --save or -o
  bool json = false;
  bool warm = false;
  bool profiler = false;
  bool quiet = false;
  bool check = false;
  bool exact = false;
  bool unsampled = false;
  bool no_rewrites = false;
  bool is_static = false;
  bool in_place = false;
  bool measure = false;
  bool on_gpu = false;
  bool no_energy = false;
  bool lasso = false;
  bool features = false;
  bool placement = false;
  bool adaptive = false;
  bool workers = false;
  bool no_preemption = false;
  bool cpu = false;
  bool observe = false;
  bool markdown = false;
  size_t jobs = 0;
  size_t candidates = 0;
  uint64_t max_instructions = emulator::kDefaultInstructionLimit;
  uint64_t budget = 0;
  uint64_t stop_after = 0;
  uint64_t first_instructions = 0;
  uint64_t prolog_bytes = 0;
  double prolog_seconds = 0;
  double timeout_seconds = 0;
  double budget_seconds = 0;
  double tolerance = 0;
  double threshold_pct = 5;
  double precision_pct = 0;
  double quantum_seconds = 0;
  double ageing_seconds = 0;
  double patience_seconds = 0;
};

struct Outcome {
  report::Views views;
  ExitStatus status = ExitStatus::done;
  /// A program has standard output to itself, so the text goes to standard error, and its exit status is ours.
  std::optional<int> program_status = std::nullopt;
};

using Command = Outcome (*)(const Options&);

Outcome run(const Options& options);
Outcome run_launch_file(const Options& options);
Outcome run_program(const Options& options);
Outcome build_project(const Options& options);
Outcome init_launch(const Options& options);
Outcome predict(const Options& options);
Outcome explain(const Options& options);
Outcome capture_program(const Options& options);
Outcome tune_launch(const Options& options);
Outcome apply_recipe(const Options& options);
Outcome list_dependences(const Options& options);
Outcome query(const Options& options);
Outcome lint(const Options& options);
Outcome measure(const Options& options);
Outcome probe_launch(const Options& options);
Outcome calibrate_gpu(const Options& options);
Outcome fit_model(const Options& options);
Outcome serve_page(const Options& options);
Outcome share_gpu(const Options& options);
Outcome doctor(const Options& options);

}  // namespace ww::cli
