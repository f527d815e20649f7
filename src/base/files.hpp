#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ww {

using Path = std::filesystem::path;

/// Throws BadInput, with the system's reason, if the file cannot be read.
std::string read_file(const Path& path);
std::optional<std::string> try_read_file(const Path& path);

/// Makes the folders above `path`, and replaces it in one step, so that a reader never sees half a file.
void write_file(const Path& path, std::string_view content);
void write_file_parts(const Path& path, const std::vector<std::string_view>& parts);

/// For messages: relative to the current folder if it is below it, and otherwise absolute.
std::string display_path(const Path& path);

/// The folder that holds the running program.
Path program_folder();

/// A new folder that is removed, with its contents, on destruction.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace ww
