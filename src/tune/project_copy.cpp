#include "tune/project_copy.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/absolute_path.hpp"
#include "base/text.hpp"
#include "project/build.hpp"

namespace ww::tune {
namespace {

namespace fs = std::filesystem;

bool is_within(const Path& path, const Path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

bool is_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '-' || letter == '.';
}

/// Whether the text from `start` to `end` is a path's whole beginning. An option may come before it, as in `-I/src`.
bool begins_a_path(const std::string& text, size_t start, size_t end) {
  while (start > 0 && is_name_letter(text[start - 1])) {
    --start;
  }
  return (start == 0 || text[start - 1] != '/') && (end == text.size() || !is_name_letter(text[end]));
}

/// A path in a program's own text may be printed, or name data that is too large to copy.
bool is_source(const Path& file) {
  static const std::set<Path> kExtensions = {".c", ".cc", ".cpp", ".cxx", ".cu", ".h", ".hpp", ".cuh"};
  return kExtensions.contains(file.extension());
}

std::optional<Path> cmake_setting(const std::string& cache, const std::string& name) {
  const std::string start = name + ":INTERNAL=";
  for (const std::string_view line : split(cache, '\n')) {
    if (line.starts_with(start)) return line.substr(start.size());
  }
  return std::nullopt;
}

class InFolder {
 public:
  explicit InFolder(const Path& folder) { fs::current_path(folder); }
  ~InFolder() {
    std::error_code gone;
    fs::current_path(before_, gone);
  }
  InFolder(const InFolder&) = delete;
  InFolder& operator=(const InFolder&) = delete;

 private:
  Path before_ = fs::current_path();
};

}  // namespace

void write_below(const Path& root, const FileTexts& files) {
  for (const auto& [path, text] : files) {
    if (try_read_file(mirrored(path, root)) != text) write_file(mirrored(path, root), text);
  }
}

ProjectCopy::ProjectCopy(project::BuildRecord record, const Path& executable, Path root)
    : record_(std::move(record)), executable_(fs::weakly_canonical(absolute_path(executable))), root_(std::move(root)) {
  add_folder(record_.folder);
  // Make files are often shared from a folder above the program's, or beside it.
  const std::vector<Path> parents = {record_.folder.parent_path(), record_.folder.parent_path().parent_path()};
  for (const Path& above : parents) {
    if (fs::is_directory(above / "common")) add_folder(above / "common");
  }
  for (const Path& source : record_.sources) {
    add_folder(source.parent_path());
  }
  for (Path above = executable_.parent_path(); above != above.root_path(); above = above.parent_path()) {
    add_cmake_folders(above);
  }
  if (std::ranges::none_of(folders_, [&](const Path& folder) { return is_within(executable_, folder); })) {
    throw CannotBuild(display_path(executable_) + " is not in the folder of its build");
  }
  for (const Path& folder : folders_) {
    copy_folder(folder);
  }
  std::ranges::for_each(parents, [&](const Path& parent) { copy_make_files(parent); });
}

void ProjectCopy::copy_make_files(const Path& folder) const {
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    const Path& file = entry.path();
    const bool is_for_make = is_among(file.extension().string(), {".mk", ".mak", ".make"}) ||
                             to_lower(file.filename().string()).starts_with("make");
    const Path target = mirrored(folder, root_) / file.filename();
    if (is_for_make && entry.is_regular_file(unreadable) && !fs::exists(target)) copy_file(file, target);
  }
}

void ProjectCopy::add_folder(const Path& folder) {
  if (std::ranges::any_of(folders_, [&](const Path& known) { return is_within(folder, known); })) return;
  std::erase_if(folders_, [&](const Path& known) { return is_within(known, folder); });
  folders_.push_back(folder);
}

void ProjectCopy::add_cmake_folders(const Path& folder) {
  const std::optional<std::string> cache = try_read_file(folder / "CMakeCache.txt");
  if (!cache) return;
  for (const char* name : {"CMAKE_CACHEFILE_DIR", "CMAKE_HOME_DIRECTORY"}) {
    const std::optional<Path> named = cmake_setting(*cache, name);
    // The build would follow such a link back to the user's files.
    if (!named || *named != fs::weakly_canonical(*named)) throw CannotBuild("CMake knows its folders by a link");
    add_folder(*named);
  }
}

/// Links to files are followed, since a build that wrote through one would change the user's files.
void ProjectCopy::copy_folder(const Path& folder) {
  constexpr uintmax_t kLargestFile = uintmax_t{64} << 20;
  constexpr uintmax_t kMostBytes = uintmax_t{1} << 30;
  std::error_code unreadable;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied), end; entry != end;
       ++entry) {
    const Path target = mirrored(entry->path().parent_path(), root_) / entry->path().filename();
    if (entry->path().filename() == ".git" || is_within(root_, entry->path())) entry.disable_recursion_pending();
    if (entry->is_directory(unreadable)) fs::create_directories(target);
    if (!entry->is_regular_file(unreadable) || entry->file_size() > kLargestFile || fs::exists(target)) continue;
    bytes_ += entry->file_size();
    if (bytes_ > kMostBytes) throw CannotBuild(display_path(folder) + " is too large to copy");
    copy_file(entry->path(), target);
  }
}

/// Its time is kept, so that a build redoes only what the patch touches.
void ProjectCopy::copy_file(const Path& file, const Path& target) const {
  const std::optional<std::string> content = try_read_file(file);
  if (!content) return;
  const bool may_name_folders = !is_source(file) && content->find('\0') == std::string::npos;
  write_file(target, may_name_folders ? relocated(*content) : *content);
  fs::permissions(target, fs::status(file).permissions());
  fs::last_write_time(target, fs::last_write_time(file));
}

std::string ProjectCopy::relocated(const std::string& text) const {
  std::set<size_t> starts;
  for (const Path& folder : folders_) {
    const std::string& name = folder.native();
    for (size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
      if (begins_a_path(text, at, at + name.size())) starts.insert(at);
    }
  }
  std::string result;
  size_t copied = 0;
  for (const size_t start : starts) {
    result += text.substr(copied, start - copied) + root_.native();
    copied = start;
  }
  return result + text.substr(copied);
}

Path ProjectCopy::build_with(const FileTexts& files, int arch) const {
  write_below(root_, files);
  // A build need not know which headers a source includes.
  for (const Path& source : record_.sources) {
    const Path copy = mirrored(source, root_);
    if (fs::exists(copy)) fs::last_write_time(copy, fs::file_time_type::clock::now());
  }
  Path executable = mirrored(executable_, root_);
  fs::remove(executable);
  std::vector<std::string> command;
  std::ranges::transform(record_.command, std::back_inserter(command),
                         [&](const std::string& word) { return relocated(word); });
  const InFolder there(mirrored(record_.folder, root_));
  const project::BuildResult built = project::run_build(command, arch, true);
  const bool compiled_patch =
      std::ranges::any_of(built.sources, [&](const Path& source) { return is_within(source, root_); });
  if (built.status != 0 || !compiled_patch || !fs::exists(executable)) {
    throw CannotBuild("its build does not succeed in a copy of its folder");
  }
  return executable;
}

}  // namespace ww::tune
