#include "base/cache_limit.hpp"

#include <algorithm>

#include "base/cache.hpp"
#include "base/error.hpp"
#include "base/number.hpp"
#include "base/process.hpp"

namespace ww {
namespace {

namespace fs = std::filesystem;
using Clock = fs::file_time_type::clock;

constexpr uint32_t kDefaultMebibytes = 2048;
constexpr std::chrono::hours kInUse(1);
constexpr std::chrono::minutes kBetweenTrims(10);

struct Entry {
  fs::file_time_type used;
  uint64_t bytes;
  Path path;
};

/// Another run may remove anything at any time, so nothing here throws.
std::vector<Path> contents_of(const Path& folder) {
  std::vector<Path> paths;
  std::error_code error;
  if (fs::is_symlink(folder, error)) return paths;
  for (fs::directory_iterator each(folder, error); !error && each != fs::directory_iterator(); each.increment(error)) {
    paths.push_back(each->path());
  }
  return paths;
}

uint64_t bytes_in(const Path& path) {
  std::error_code error;
  uint64_t bytes = fs::file_size(path, error);
  if (!error) return bytes;
  bytes = 0;
  std::ranges::for_each(contents_of(path), [&](const Path& each) { bytes += bytes_in(each); });
  return bytes;
}

std::vector<Entry> entries_of(const Path& cache) {
  // Records of builds and locks are small, and cannot be made again.
  static const std::vector<std::string> kKinds = {"assembled",    "cubin",  "facts",      "inspection",
                                                  "launch-facts", "linked", "program",    "program-needs",
                                                  "programs",     "sass",   "sass-calls", "sources"};
  const size_t digits = digest({}).size();
  std::vector<Entry> entries;
  for (const std::string& kind : kKinds) {
    for (const Path& path : contents_of(cache / kind)) {
      std::error_code error;
      const fs::file_time_type used = fs::last_write_time(path, error);
      const std::string name = path.filename();
      if (!error && std::min(name.find_first_not_of("0123456789abcdef"), name.size()) == digits)
        entries.push_back({used, bytes_in(path), path});
    }
  }
  return entries;
}

uint64_t limit_in_bytes() {
  const std::optional<std::string> text = environment("WARPWRIGHT_CACHE_MIB");
  const std::optional<uint32_t> mebibytes = text ? number_in<uint32_t>(*text) : kDefaultMebibytes;
  if (!mebibytes) throw BadInput("WARPWRIGHT_CACHE_MIB is `" + text.value_or("") + "`, and not a whole number");
  return uint64_t{*mebibytes} << 20;
}

}  // namespace

void note_use_of(const Path& entry) {
  std::error_code ignored;
  fs::last_write_time(entry, Clock::now(), ignored);
}

void trim_cache(const Path& cache, uint64_t most_bytes) {
  std::vector<Entry> entries = entries_of(cache);
  std::ranges::sort(entries, std::greater(), &Entry::used);
  uint64_t bytes = 0;
  for (const Entry& entry : entries) {
    bytes += entry.bytes;
    std::error_code ignored;
    if (bytes > most_bytes && Clock::now() - entry.used > kInUse) fs::remove_all(entry.path, ignored);
  }
}

void keep_cache_small() {
  const uint64_t limit = limit_in_bytes();
  const Path mark = cache_folder() / "trimmed";
  std::error_code is_absent;
  const fs::file_time_type last = fs::last_write_time(mark, is_absent);
  if (!is_absent && Clock::now() - last < kBetweenTrims) return;
  if (is_absent && !fs::create_directory(mark, is_absent)) return;
  note_use_of(mark);
  trim_cache(cache_folder(), limit);
}

}  // namespace ww
