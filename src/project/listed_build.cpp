#include "project/listed_build.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/absolute_path.hpp"
#include "base/document.hpp"
#include "base/error.hpp"
#include "base/json_text.hpp"
#include "project/nvcc_command.hpp"

namespace ww::project {
namespace {

namespace fs = std::filesystem;

/// Its options go to nvcc, so one that somebody else has left in a shared folder must not count.
bool has_owner_of(const Path& database, const Path& source) {
  struct stat of_database = {};
  struct stat of_source = {};
  return stat(database.c_str(), &of_database) == 0 && stat(source.c_str(), &of_source) == 0 &&
         of_database.st_uid == of_source.st_uid;
}

std::optional<SourceBuild> build_in(const nlohmann::json& entry, const Path& database, const Path& source) {
  const Path folder = database.parent_path() / entry.at("directory").get<std::string>();
  if (fs::weakly_canonical(folder / entry.at("file").get<std::string>()) != source) return std::nullopt;
  const std::vector<std::string> words = entry.contains("arguments")
                                             ? entry.at("arguments").get<std::vector<std::string>>()
                                             : split_words(entry.at("command").get<std::string>());
  // A launcher such as ccache may come first.
  const auto nvcc = std::ranges::find(words, "nvcc", [](const std::string& word) { return Path(word).filename(); });
  if (nvcc == words.end()) return std::nullopt;
  return NvccCommand({nvcc + 1, words.end()}, folder).source_build(source);
}

std::optional<ListedBuild> look_in(const Path& database, const Path& source) {
  if (!has_owner_of(database, source)) return std::nullopt;
  const std::string text = read_document(database);
  require_shallow(text, display_path(database));
  try {
    for (const nlohmann::json& entry : nlohmann::json::parse(without_trailing_commas(text), nullptr,
                                                             /*allow_exceptions=*/true, /*ignore_comments=*/true)) {
      if (std::optional<SourceBuild> build = build_in(entry, database, source)) return ListedBuild{*build, database};
    }
  } catch (const nlohmann::json::exception& error) {
    throw BadInput(fmt::format("{} is not a list of compile commands: {}", display_path(database), error.what()),
                   "Make it again, or remove it.");
  }
  return std::nullopt;
}

}  // namespace

std::optional<ListedBuild> listed_build_of(const Path& source) {
  const Path file = fs::weakly_canonical(absolute_path(source));
  for (Path folder = file.parent_path(); folder != folder.root_path(); folder = folder.parent_path()) {
    for (const Path& place : {folder, folder / "build"}) {
      if (std::optional<ListedBuild> found = look_in(place / "compile_commands.json", file)) return found;
    }
  }
  return std::nullopt;
}

}  // namespace ww::project
