#include "tune/output_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "base/absolute_path.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "launch/compiler.hpp"
#include "launch/image_file.hpp"

namespace ww::tune {
namespace {

namespace fs = std::filesystem;

/// For a launch that was taken from a running program, whose memory is saved nowhere else.
constexpr const char* kMemoryFile = "launch.memory.json";
constexpr const char* kPackFile = "launch.pack";
constexpr const char* kSourcesFolder = "sources";
constexpr const char* kPatchFile = "changes.patch";
constexpr const char* kRecipeFile = "recipe.txt";
constexpr const char* kWrittenFile = ".written-by-warpwright";
constexpr const char* kFix = "Name another folder with -o.";

Path default_folder(std::string kernel) {
  // A template's instance may have a longer name than a folder can.
  constexpr size_t kLongestName = 100;
  kernel.resize(std::min(kernel.size(), kLongestName));
  std::ranges::replace_if(kernel, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return kernel + "-tuned";
}

/// Keeps two runs from mixing their files. Where the folder cannot be locked, writing it gives the error.
class FolderLock {
 public:
  explicit FolderLock(const Path& folder) {
    std::error_code ignored;
    fs::create_directories(folder, ignored);
    descriptor_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor_ >= 0) flock(descriptor_, LOCK_EX);
  }
  ~FolderLock() {
    if (descriptor_ >= 0) close(descriptor_);
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  int descriptor_;
};

/// The names in the folder that earlier runs wrote.
std::set<std::string> written_names(const Path& root) {
  const std::optional<std::string> list = try_read_file(root / kWrittenFile);
  if (list) {
    const std::vector<std::string_view> names = split(*list, '/');
    return {names.begin(), names.end()};
  }
  // Earlier releases kept no list, and knew a folder by these two files.
  std::set<std::string> names;
  if (!fs::exists(root / kRecipeFile) || !fs::exists(root / kPatchFile)) return names;
  for (const fs::directory_entry& entry : fs::directory_iterator(root)) {
    names.insert(entry.path().filename());
  }
  return names;
}

void require_ours(const Path& file) {
  if (!fs::exists(file) || written_names(file.parent_path()).contains(file.filename())) return;
  throw BadInput(fmt::format("the result would overwrite {}, which Warpwright did not write", display_path(file)),
                 kFix);
}

/// Lists the names before they are written, so that what a failed run leaves does not stop the next.
void claim(const Path& root, const std::vector<std::string>& names) {
  std::set<std::string> written = written_names(root);
  for (const std::string& name : names) {
    require_ours(root / name);
    written.insert(name);
  }
  // No name has a slash in it.
  write_file(root / kWrittenFile, fmt::format("{}", fmt::join(written, "/")));
}

}  // namespace

OutputFolder::OutputFolder(const LaunchFile& input, const Path& folder) {
  const Path root = fs::weakly_canonical(absolute_path(folder.empty() ? default_folder(input.kernel) : folder));
  files_ = {root / input.source.filename(), root / "launch.json", root / kPatchFile, ""};
  recipe_ = root / kRecipeFile;
  if (fs::exists(root) && !fs::is_directory(root)) throw BadInput(display_path(root) + " is not a folder", kFix);

  for (const Path& file : {files_.source, files_.launch, files_.patch, recipe_, root / kMemoryFile, root / kPackFile,
                           root / kSourcesFolder}) {
    std::error_code absent;
    if (fs::equivalent(file, input.source, absent) || fs::equivalent(file, input.path, absent)) {
      throw BadInput(fmt::format("the result would overwrite the input, {}", display_path(file)), kFix);
    }
    require_ours(file);
  }
}

SavedFiles OutputFolder::save(const rewrite::Variant& variant, const Patch& patch) const {
  SavedFiles saved = files_;
  saved.diff = patch.diff();
  saved.diff_of_own_files = patch.diff_of_own_files();
  saved.patch_root = patch.root();
  const Path root = recipe_.parent_path();
  const FolderLock lock(root);
  claim(root, {saved.launch.filename(), kPatchFile, kRecipeFile});
  // It is written last, so that a run that fails halfway leaves no old launch beside a new source.
  fs::remove(saved.launch);
  write_file(saved.patch, saved.diff);
  write_file(recipe_, to_string(recipe_of(variant)) + "\n");
  LaunchFile launch = launch_of(variant);
  const FileTexts files = compiled_files(variant);
  const Path main = fs::weakly_canonical(launch.source);
  const FileTexts& added = added_files(variant);
  const auto needs_no_copy = [&](const auto& file) {
    return file.first == main || !files.contains(file.first) || added.contains(file.first);
  };
  if (std::ranges::all_of(patch.changed_files(), needs_no_copy)) {
    for (const auto& [path, text] : added) {
      const Path relative = path.lexically_relative(main.parent_path());
      if (try_read_file(root / relative) == text) continue;
      claim(root, {*relative.begin()});
      write_file(root / relative, text);
    }
    claim(root, {saved.source.filename()});
    write_file(saved.source, files.at(main));
    launch = with_source_at(launch, saved.source, files.at(main));
  } else {
    claim(root, {kSourcesFolder});
    launch = with_sources_at(launch, files, root / kSourcesFolder);
    saved.source = launch.source;
  }
  if (launch.image && launch.image_path.empty()) {
    claim(root, {kMemoryFile, kPackFile});
    launch.image_path = root / kMemoryFile;
    PackWriter pack(root / kPackFile);
    write_image(*launch.image, launch.image_path, pack);
  }
  write_file(saved.launch, format_launch_file(launch, root));
  return saved;
}

}  // namespace ww::tune
