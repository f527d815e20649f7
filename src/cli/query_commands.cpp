// `query` and `lint`.

#include <unistd.h>

#include <iostream>

#include "base/absolute_path.hpp"
#include "base/text.hpp"
#include "cli/profiles.hpp"
#include "cli/target.hpp"
#include "facts/launch_facts.hpp"
#include "facts/machine_facts.hpp"
#include "facts/source_facts.hpp"
#include "project/listed_build.hpp"
#include "project/support_files.hpp"
#include "report/queries.hpp"

namespace ww::cli {
namespace {

bool is_turtle(const Path& path) {
  return is_among(to_lower(path.extension().string()), {".ttl", ".nt"});
}

/// A CUDA file is read as its project's build compiles it, with what CUDA 13 removed given back.
LaunchFile unit_of(const Path& source, const Options& options) {
  LaunchFile unit;
  unit.source = std::filesystem::weakly_canonical(absolute_path(source));
  if (facts::is_cuda(source)) {
    if (const auto listed = project::listed_build_of(unit.source)) {
      unit.defines = listed->build.defines;
      unit.flags = listed->build.flags;
    }
    unit.flags.insert(unit.flags.end(), {"-rdc=true", "-isystem", project::compatibility_header().parent_path(),
                                         "-include", "cuda_compat.h"});
  }
  for (const std::string& flag : options.compiler_flags) {
    unit.flags.push_back(flag.starts_with("-I") ? "-I" + absolute_path(flag.substr(2)).string() : flag);
  }
  return unit;
}

/// The inputs' facts and the user's rules, in an engine.
class Subject {
 public:
  enum class Launches { profiled, as_source };

  Subject(const Options& options, Launches launches)
      : engine(facts_of(options, launches), {options.prolog_seconds, options.prolog_bytes}) {
    for (const std::string& input : options.inputs) {
      if (is_turtle(input)) engine.import_turtle(input);
    }
    for (const std::string& file : options.rules) {
      std::ranges::copy(engine.load_rules(file), std::back_inserter(goals));
    }
  }

  std::vector<std::string> warnings() const {
    std::vector<std::string> all = of_sources;
    all.insert(all.end(), engine.warnings().begin(), engine.warnings().end());
    return all;
  }

  std::vector<std::string> of_sources;
  std::vector<std::string> goals;  ///< Those of the files of rules.
  facts::Engine engine;

 private:
  facts::Facts facts_of(const Options& options, Launches launches) {
    const auto is_asked = [&](const char* name) { return std::ranges::count(options.analysers, name) > 0; };
    const Machine machine = choose_target(options.gpu).machine;
    facts::Facts facts;
    // Exported facts have their own GPU.
    if (!options.gpu.empty() || std::ranges::none_of(options.inputs, is_turtle)) add_machine_facts(machine, facts);
    for (const std::string& input : options.inputs) {
      if (is_turtle(input)) continue;
      const LaunchFile unit = facts::is_source(input) ? unit_of(input, options) : launch_in(input, machine, options);
      if (!unit.kernel.empty() && launches == Launches::profiled) add_launch_facts(unit, machine, facts);
      if (unit.source.empty()) {
        of_sources.push_back(input + " has no source");
        continue;
      }
      std::ranges::copy(add_source_facts(unit, {is_asked("clang"), is_asked("gcc")}, facts),
                        std::back_inserter(of_sources));
    }
    return facts;
  }

  static LaunchFile launch_in(const std::string& input, const Machine& machine, Options options) {
    if (!to_lower(input).ends_with(".json") && !capture::is_capture(input)) {
      throw BadInput(input + " is not a source file, a launch file, a capture or Turtle",
                     "Their names end with .cu, .cuh, .c, .cpp, .cc, .cxx, .h, .hpp, .json or .ttl.");
    }
    options.inputs = {input};
    return chosen_launch(options, machine, {});
  }
};

/// A goal may go on over several lines, while a bracket is open or a line ends with a comma or a semicolon.
std::optional<std::string> read_goal() {
  const bool prompts = isatty(STDIN_FILENO) != 0;
  std::string goal;
  for (std::string line; true; goal += '\n') {
    if (prompts) std::cerr << (goal.empty() ? "?- " : "|  ");
    if (!std::getline(std::cin, line)) return trim(goal).empty() ? std::nullopt : std::optional(goal);
    goal += line;
    const std::string_view text = trim(goal);
    const bool is_open =
        std::ranges::count(text, '(') > std::ranges::count(text, ')') || text.ends_with(',') || text.ends_with(';');
    if (text.ends_with('.') || !is_open) return std::string(text);
  }
}

Outcome converse(Subject& subject, const Options& options) {
  std::cerr << report::warnings_text(subject.warnings());
  ExitStatus status = ExitStatus::done;
  for (auto goal = read_goal(); goal && !is_among(*goal, {"halt", "halt."}); goal = read_goal()) {
    if (goal->empty() || goal->starts_with('%')) continue;
    try {
      const report::Views views = report::answer_views({subject.engine.ask(*goal)}, {});
      std::cout << (options.json ? views.json : views.text) << std::flush;
    } catch (const Error& error) {
      std::cerr << report::error_views(error).text;
      if (isatty(STDIN_FILENO) == 0) status = error.status();
    }
  }
  return {{}, status};
}

void check_output(const std::string& output, const Options& options) {
  const auto is_it = [&](const std::string& input) {
    std::error_code ignored;
    return std::filesystem::equivalent(input, output, ignored);
  };
  if (facts::is_source(output) || std::ranges::any_of(options.inputs, is_it) ||
      std::ranges::any_of(options.rules, is_it)) {
    throw BadInput(output + " would replace a source or an input", "Give the output another name.");
  }
}

}  // namespace

Outcome query(const Options& options) {
  check_output(options.turtle, options);
  Subject subject(options, Subject::Launches::profiled);
  std::ranges::copy(options.goals, std::back_inserter(subject.goals));
  if (subject.goals.empty() && options.turtle.empty()) return converse(subject, options);
  std::vector<facts::Answer> answers;
  answers.reserve(subject.goals.size());
  for (const std::string& goal : subject.goals) {
    answers.push_back(subject.engine.ask(goal));
  }
  if (!options.turtle.empty()) write_file(options.turtle, subject.engine.turtle());
  Outcome outcome = {report::answer_views(answers, subject.warnings())};
  if (!options.turtle.empty()) outcome.views.text += "The facts are in " + display_path(options.turtle) + ".\n";
  return outcome;
}

Outcome lint(const Options& options) {
  check_output(options.sarif, options);
  Subject subject(options, Subject::Launches::as_source);
  facts::Lint found = subject.engine.lint();
  std::vector<std::string> names;
  std::ranges::transform(found.checks, std::back_inserter(names), &facts::Check::name);
  for (const std::string& name : options.skipped_checks) {
    if (std::ranges::count(names, name) == 0) throw BadInput("there is no check `" + name + "`", suggest(name, names));
    std::erase_if(found.findings, [&](const facts::Finding& each) { return each.check.name == name; });
  }
  if (!options.sarif.empty()) write_file(options.sarif, report::sarif_of(found));
  const bool fails =
      std::ranges::any_of(found.findings, [](const facts::Finding& each) { return each.check.level != "note"; });
  return {report::lint_views(found, subject.warnings()), fails ? ExitStatus::check_failed : ExitStatus::done};
}

}  // namespace ww::cli
