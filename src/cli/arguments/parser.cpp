#include "cli/arguments/parser.hpp"

#include <fmt/format.h>

#include <fstream>
#include <span>

#include "base/spelling.hpp"
#include "base/text.hpp"
#include "capture/profiler.hpp"
#include "cli/arguments.hpp"
#include "cli/examples.hpp"
#include "cli/program_words.hpp"
#include "device/gpu.hpp"
#include "probe/probe.hpp"
#include "tune/search.hpp"

namespace ww::cli {
namespace {

constexpr const char* kFooter =
    "LAUNCH is a launch file: docs/launch-files.md. INPUT may also be a capture, a program's source with its\n"
    "arguments (app.cu 100), or a command (-- ./app 100): docs/programs.md.\n"
    "Exit status: 0 done, 1 a check failed, 2 bad input, 3 unsupported, 4 a missing tool or a fault of ours.";

/// Shows what an option takes, but not how that is checked.
class PlainFormatter : public CLI::Formatter {
 public:
  std::string make_option_opts(const CLI::Option* option) const override {
    if (!option->get_option_text().empty()) return " " + option->get_option_text();
    if (option->get_items_expected_min() == 0 || option->get_positional()) return "";
    const std::string type = option->get_type_name();
    const size_t choices = type.find('{');
    const std::string value = choices == std::string::npos ? type.substr(0, type.find(':')) : type.substr(choices);
    return " " + value + (option->get_default_str().empty() ? "" : " [" + option->get_default_str() + "]");
  }
};

bool is_executable(const std::string& word) {
  std::error_code absent;
  if (word.ends_with(".cubin") || !std::filesystem::is_regular_file(word, absent)) return false;
  std::string start(4, ' ');
  std::ifstream(word).read(start.data(), 4);
  return start == "\177ELF";
}

void refuse_programs_among(std::span<const std::string> words) {
  const auto found = std::ranges::find_if(words, is_executable);
  if (found == words.end()) return;
  throw BadInput("`" + *found + "` is a program", "Put `--` before it, and our options before that.");
}

/// Otherwise `--chek` would turn a check off without a word.
void warn_of_near_misses(const std::vector<std::string>& doubtful, const CLI::App& sub) {
  std::vector<std::string> own;
  for (const CLI::Option* option : sub.get_options()) {
    own.insert(own.end(), option->get_lnames().begin(), option->get_lnames().end());
  }
  for (const std::string& name : doubtful) {
    const std::optional<std::string> meant = closest_name(name.substr(2), own);
    if (!meant) continue;
    fmt::print(stderr, "warning: `{}` goes to the program. Did you mean `--{}`? If not, put `--` before it.\n", name,
               *meant);
  }
}

}  // namespace

Parser::Parser(Options& options)
    : app_("Tells you why a CUDA kernel is slow, and hands back a faster one. No GPU needed.", "warpwright"),
      options_(options) {
  app_.set_version_flag("--version", WARPWRIGHT_VERSION);
  app_.footer(kFooter);
  app_.formatter(std::make_shared<PlainFormatter>());
  app_.get_formatter()->enable_footer_formatting(false);
  app_.require_subcommand(0, 1);
  options.timeout_seconds = device::kDefaultTimeoutSeconds;
  options.candidates = tune::kDefaultCandidates;
  options.precision_pct = 100 * device::TimingOptions().precision;
  options.instructions = probe::ProbeOptions().instructions;
  options.set = "kernels";
  options.budget = capture::kDefaultBudget;
  add_rewriting_commands();
  add_deps_command();
  add_query_commands();
  add_model_commands();
  add_ui_command();
  add_execution_commands();
  add_measuring_commands();
  add_calibrate_command();
  add_fit_command();
  add_project_commands();
  add_schedule_command();
  add("completions", "Print the script that completes these commands in a shell", print_completions)
      .add_option("SHELL", options_.shell, "bash, zsh or fish")
      ->check(CLI::IsMember({"bash", "zsh", "fish"}))
      ->required();
}

std::vector<CommandWords> Parser::words() const {
  std::vector<CommandWords> commands;
  for (const std::string& name : names_) {
    const CLI::App& sub = *app_.get_subcommand(name);
    CommandWords& command = commands.emplace_back(CommandWords{name, sub.get_description(), {}});
    for (const CLI::Option* option : sub.get_options()) {
      for (const std::string& long_name : option->get_lnames()) {
        command.options.push_back({long_name, option->get_description(), option->get_items_expected_min() > 0});
      }
    }
  }
  return commands;
}

Command Parser::parse(int count, const char* const* words) {
  std::vector<std::string> given(words + 1, words + count);
  if (!given.empty() && given.front() == "help") {
    given.erase(given.begin());
    given.emplace_back("--help");
  }
  const std::string name = given.empty() || given.front().starts_with('-') ? "" : given.front();
  if (!name.empty() && std::ranges::count(names_, name) == 0) {
    throw BadInput("`" + name + "` is not a command", suggest(name, names_));
  }
  std::vector<std::string> ours = take_program(given);
  std::ranges::reverse(ours);
  try {
    app_.parse(ours);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) {
      throw BadInput(error.what(), fmt::format("`warpwright {}--help` has the options and examples.",
                                               name.empty() ? "" : name + " "));
    }
    app_.exit(error);
    return nullptr;
  }
  if (command_ == nullptr) throw BadInput("no command was given", suggest("", names_) + " --help says more.");
  check_input();
  return command_;
}

std::vector<std::string> Parser::take_program(const std::vector<std::string>& words) {
  if (words.empty() || !program_commands_.contains(words.front())) return words;
  const CLI::App& sub = *app_.get_subcommand(words.front());
  DividedWords divided = divide_words(words, [&](const std::string& name) {
    const CLI::Option* option = sub.get_option_no_throw(name);
    return option != nullptr ? std::optional(option->get_items_expected_min() > 0) : std::nullopt;
  });
  // `--` may also just end the options, before a launch file.
  if (!divided.program.empty() && divided.program.front().ends_with(".json")) return words;
  // Or stand between one and a recipe.
  const auto is_launch_file = [](const std::string& word) { return word.ends_with(".json"); };
  if (words.front() == "apply" && std::ranges::any_of(divided.ours, is_launch_file)) return words;
  if (divided.program.empty()) refuse_programs_among(std::span(divided.ours).subspan(1));
  warn_of_near_misses(divided.doubtful, sub);
  options_.command = std::move(divided.program);
  return std::move(divided.ours);
}

void Parser::check_input() const {
  const std::string name = app_.get_subcommands().front()->get_name();
  if (name == "apply" && options_.recipe.empty() && options_.inputs.empty())
    throw BadInput("`apply` was given no RECIPE before its program", program_commands_.at(name));
  if (!options_.space.empty() && options_.command.empty()) return;
  if (!options_.space.empty()) throw BadInput("--space was given a program", "Give one launch file, or none.");
  if (!program_commands_.contains(name) || options_.inputs.empty() != options_.command.empty()) return;
  throw BadInput(options_.inputs.empty() ? "`" + name + "` was given nothing to work on"
                                         : "`" + options_.inputs.front() + "` was given as well as a program",
                 program_commands_.at(name));
}

CLI::App& Parser::add(const std::string& name, const std::string& purpose, Command command) {
  CLI::App& sub = *app_.add_subcommand(name, purpose);
  sub.footer(examples_of(name) + kFooter);
  sub.callback([this, command] { command_ = command; });
  CLI::Option* const json = sub.add_flag("--json", options_.json, "Print the result as JSON");
  sub.add_option("--text", options_.text, "And write its report to this new file")
      ->check(CLI::NonexistentPath)
      ->needs(json);
  sub.add_flag("-q,--quiet", options_.quiet, "Show no progress");
  sub.add_option("-j,--jobs", options_.jobs, "Use at most this many cores")->check(CLI::Range(1, 4096));
  names_.push_back(name);
  return sub;
}

Command parse_arguments(int count, const char* const* words, Options& options) {
  return Parser(options).parse(count, words);
}

std::vector<CommandWords> all_command_words() {
  Options unused;
  return Parser(unused).words();
}

}  // namespace ww::cli
