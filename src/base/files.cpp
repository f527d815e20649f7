#include "base/files.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <system_error>

#include "base/absolute_path.hpp"
#include "base/error.hpp"

namespace ww {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

std::string system_reason() {
  return std::generic_category().message(errno);
}

}  // namespace

std::optional<std::string> try_read_file(const Path& path) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) return std::nullopt;
  std::string content;
  std::array<char, 1 << 16> chunk;
  while (const size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    content.append(chunk.data(), count);
  }
  if (std::ferror(file.get()) != 0) return std::nullopt;
  return content;
}

std::string read_file(const Path& path) {
  std::optional<std::string> content = try_read_file(path);
  if (!content) throw BadInput(fmt::format("cannot read {}: {}", path.string(), system_reason()), "Check the path.");
  return std::move(*content);
}

void write_file(const Path& path, std::string_view content) {
  write_file_parts(path, {content});
}

void write_file_parts(const Path& path, const std::vector<std::string_view>& parts) {
  static std::atomic<unsigned> serial;
  std::error_code ignored;
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), ignored);

  const Path partial = fmt::format("{}.{}-{}.part", path.string(), getpid(), serial++);
  const File file(std::fopen(partial.c_str(), "wbe"));
  const auto write = [&](std::string_view part) {
    return std::fwrite(part.data(), 1, part.size(), file.get()) == part.size();
  };
  const bool written = file && std::ranges::all_of(parts, write) && std::fflush(file.get()) == 0 &&
                       std::rename(partial.c_str(), path.c_str()) == 0;
  if (!written) {
    const std::string reason = system_reason();
    std::filesystem::remove(partial, ignored);
    throw BadInput(fmt::format("cannot write {}: {}", path.string(), reason),
                   "Choose a folder that you may write to and that has room.");
  }
}

std::string display_path(const Path& path) {
  const Path absolute = absolute_path(path).lexically_normal();
  const Path relative = absolute.lexically_relative(std::filesystem::current_path());
  return (relative.empty() || *relative.begin() == ".." ? absolute : relative).string();
}

Path program_folder() {
  // In Python, this code is in a library, which lies beside the program. The program's own entry has no name.
  Dl_info symbol;
  void* entry = nullptr;
  if (dladdr1(reinterpret_cast<void*>(&program_folder), &symbol, &entry, RTLD_DL_LINKMAP) != 0) {
    const Path library = static_cast<const link_map*>(entry)->l_name;
    if (!library.empty()) return library.parent_path();
  }
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = (std::filesystem::temp_directory_path() / "warpwright-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) {
    throw Fault(fmt::format("cannot make {}: {}", pattern, system_reason()), "Set TMPDIR to a writable folder.");
  }
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace ww
