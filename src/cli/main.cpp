#include <cstdio>

#include "base/cache_limit.hpp"
#include "base/parallel.hpp"
#include "cli/arguments.hpp"
#include "cli/failures.hpp"
#include "remote/worker.hpp"
#include "report/colour.hpp"

namespace ww::cli {
namespace {

bool print(const std::string& text, std::FILE* stream) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
}

bool print_report(const std::string& text, std::FILE* stream) {
  return print(report::takes_colour(stream) ? report::coloured(text) : text, stream);
}

int report_error(const Error& error, const Options& options) {
  const report::Views views = report::error_views(error);
  print_report(views.text, stderr);
  if (options.json) print(views.json, stdout);
  return static_cast<int>(error.status());
}

int report_outcome(const Outcome& outcome, const Options& options) {
  if (!options.text.empty()) write_file(options.text, outcome.views.text);
  std::FILE* const stream = outcome.program_status && !options.json ? stderr : stdout;
  const bool is_written = options.json ? print(outcome.views.json, stream) : print_report(outcome.views.text, stream);
  if (!is_written) throw Fault("cannot write to standard output");
  return outcome.status == ExitStatus::done ? outcome.program_status.value_or(0) : static_cast<int>(outcome.status);
}

int run_command_line(int count, const char* const* words) {
  Options options;
  try {
    if (count > 1 && std::string_view(words[1]) == "--worker") {
      remote::work({words + 2, words + count});
      return 0;
    }
    const Command command = parse_arguments(count, words, options);
    if (command == nullptr) return 0;
    keep_cache_small();
    if (options.jobs != 0) limit_threads(options.jobs);
    return report_outcome(command(options), options);
  } catch (...) {
    return report_error(current_error(), options);
  }
}

}  // namespace
}  // namespace ww::cli

int main(int argc, char** argv) {
  return ww::cli::run_command_line(argc, argv);
}
