#include "report/project.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/absolute_path.hpp"

namespace ww::report {

Views build_views(const project::BuildResult& result) {
  const size_t count = result.sources.size();
  std::string text;
  if (result.status != 0) text += fmt::format("warpwright: the build failed, with exit status {}\n", result.status);
  if (count > 0) {
    text += fmt::format("warpwright: compiled {} file{} for sm_{}; the commands are in {}\n", count,
                        count == 1 ? "" : "s", result.arch, display_path(result.database));
  }
  if (count == 0 && result.status == 0) {
    text +=
        "warning: the build compiled nothing with nvcc, so what it built before may not fit\n"
        "fix: Clean it first, as with `make clean`, and build again.\n";
  }
  const Json json = {{"exit_status", result.status},
                     {"arch", fmt::format("sm_{}", result.arch)},
                     {"sources", std::vector<std::string>(result.sources.begin(), result.sources.end())},
                     {"compile_commands", count > 0 ? Json(result.database.string()) : Json()}};
  return {text, dump(json)};
}

Views init_views(const project::Starter& starter, const Path& path, const std::optional<std::string>& problem) {
  std::string text = fmt::format("Wrote {}, which launches {}.\n\nThese are guesses; edit them to match your use:\n",
                                 display_path(path), starter.launch.kernel->name);
  for (const std::string& guess : starter.guesses) {
    text += fmt::format("  - {}\n", guess);
  }
  text += problem ? fmt::format("\nwarning: it does not run with these guesses:\n{}\n", *problem)
                  : "\nIt runs on the emulator as it is, and each buffer covers what that run touched.\n";
  const Json json = {{"launch_file", absolute_path(path).string()},
                     {"kernel", starter.launch.kernel->name},
                     {"guesses", starter.guesses},
                     {"runs", !problem},
                     {"problem", problem ? Json(*problem) : Json()}};
  return {text, dump(json)};
}

}  // namespace ww::report
