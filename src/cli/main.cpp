#include <cstdio>
#include <new>

#include "base/parallel.hpp"
#include "cli/arguments.hpp"

namespace ww::cli {
namespace {

bool print(const std::string& text, std::FILE* stream) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
}

ExitStatus report_error(const Error& error, const Options& options) {
  const report::Views views = report::error_views(error);
  print(views.text, stderr);
  if (options.json) print(views.json, stdout);
  return error.status();
}

ExitStatus run_command_line(int count, const char* const* words) {
  Options options;
  try {
    const Command command = parse_arguments(count, words, options);
    if (command == nullptr) return ExitStatus::done;
    if (options.jobs != 0) limit_threads(options.jobs);
    const Outcome outcome = command(options);
    if (!print(options.json ? outcome.views.json : outcome.views.text, stdout)) {
      throw Fault("cannot write to standard output");
    }
    return outcome.status;
  } catch (const Error& error) {
    return report_error(error, options);
  } catch (const std::bad_alloc&) {
    return report_error(Unsupported("this computer ran out of memory", "Use a smaller launch, or --jobs 1."), options);
  } catch (const std::exception& error) {
    return report_error(Fault(std::string("internal error: ") + error.what(), "Please report it, with the input."),
                        options);
  }
}

}  // namespace
}  // namespace ww::cli

int main(int argc, char** argv) {
  return static_cast<int>(ww::cli::run_command_line(argc, argv));
}
