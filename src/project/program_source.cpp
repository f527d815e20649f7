#include "project/program_source.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/absolute_path.hpp"
#include "base/cache.hpp"
#include "base/cache_limit.hpp"
#include "base/error.hpp"
#include "launch/nvcc.hpp"
#include "project/nvcc_command.hpp"
#include "project/support_files.hpp"

namespace ww::project {
namespace {

bool mentions(std::string_view messages, std::string_view phrase) {
  return messages.find(phrase) != std::string_view::npos;
}

/// Whether it found anything to change.
bool adapt(NvccCommand& options, std::string_view messages) {
  const bool changed = options.adapt_to(messages);
  const bool needs_link =
      mentions(messages, "separate compilation") || mentions(messages, "Unresolved extern function");
  if (!needs_link || options.has("-rdc")) return changed;
  options.add({"-rdc=true"});
  return true;
}

Compilation compile(const Path& source, const NvccCommand& options) {
  std::vector<std::string> command = nvcc_alone();
  for (const std::string& word : options.words()) {
    command.push_back(word);
  }
  if (const std::optional<Path> folder = runtime_folder(command[0])) {
    refuse_shell_syntax(*folder, "the toolkit's folder");
    // The outer quotes are for nvcc, which splits at commas, and the inner ones for the shell that it runs.
    command.push_back(fmt::format(R"(-Xlinker=--enable-new-dtags,-rpath,"\"{}\"")", folder->string()));
  }
  // nvcc links these along with the static runtime, and programs count on it.
  command.insert(command.end(), {"-lrt", "-lpthread", "-ldl", "-x", "cu", source});
  return compile_cached("program", command, source);
}

/// Adds what the source turns out to need.
Compilation compile_and_adapt(const Path& source, NvccCommand& options) {
  // Notes of its failures save repeating them on every later run.
  const std::string key = digest({source.string(), read_file(source)});
  std::string failures = cache_read("program-needs", key).value_or("");
  adapt(options, failures);
  while (true) {
    Compilation result = compile(source, options);
    if (!result.failed) {
      if (!failures.empty()) cache_write("program-needs", key, failures);
      return result;
    }
    if (!adapt(options, result.messages)) return result;
    failures += result.messages;
  }
}

[[noreturn]] void report_failure(const Path& source, const Compilation& result) {
  const std::string name = display_path(source);
  if (mentions(result.messages, "undefined reference to `main'")) {
    throw BadInput(fmt::format("{} has no `main`, so it is not a program", name),
                   fmt::format("`warpwright init {}` writes a launch file for one of its kernels.", name));
  }
  if (mentions(result.messages, "ndefined reference to") || mentions(result.messages, "No such file or directory")) {
    throw BadInput(fmt::format("{} needs other files, libraries or options:\n{}", name, result.messages),
                   "Build it with `warpwright build -- make`, or with any other build command after the `--`. Then "
                   "use `warpwright run -- ./app`.");
  }
  throw BadInput(fmt::format("{} does not compile:\n{}", name, result.messages),
                 "Correct the source. If it needs options, build it with `warpwright build -- nvcc ...`.");
}

/// The file appears with its permissions in one step, as another run may be about to start it.
Path store_executable(const Path& name, const std::string& content) {
  Path path = cache_folder() / "programs" / digest({content}) / name;
  note_use_of(path.parent_path());
  if (try_read_file(path) == content && access(path.c_str(), X_OK) == 0) return path;
  const Path partial = fmt::format("{}.{}", path.string(), getpid());
  write_file(partial, content);
  std::filesystem::permissions(partial, std::filesystem::perms::owner_all);
  std::filesystem::rename(partial, path);
  return path;
}

}  // namespace

Path build_program(const Path& source, int arch) {
  const Path path = absolute_path(source).lexically_normal();
  refuse_shell_syntax(path, display_path(path));
  NvccCommand options({"-O2"});
  options.fit(arch);
  const Compilation result = compile_and_adapt(path, options);
  if (result.failed) report_failure(path, result);
  record_build(options.source_build(path), path, result.product);
  return store_executable(path.stem(), result.product);
}

}  // namespace ww::project
