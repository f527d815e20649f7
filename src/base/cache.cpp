#include "base/cache.hpp"

#include <fmt/format.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/absolute_path.hpp"
#include "base/cache_limit.hpp"
#include "base/error.hpp"
#include "base/process.hpp"

namespace ww {
namespace {

constexpr size_t kDigestLength = 32;

}  // namespace

std::string digest(const std::vector<std::string_view>& parts) {
  std::vector<XXH128_hash_t> hashes;
  hashes.reserve(parts.size());
  for (const std::string_view part : parts) {
    hashes.push_back(XXH3_128bits(part.data(), part.size()));
  }
  const XXH128_hash_t all = XXH3_128bits(hashes.data(), hashes.size() * sizeof(XXH128_hash_t));
  return fmt::format("{:016x}{:016x}", all.high64, all.low64);
}

Path cache_folder() {
  if (const auto chosen = environment("WARPWRIGHT_CACHE")) return absolute_path(*chosen);
  if (const auto caches = environment("XDG_CACHE_HOME")) return Path(*caches) / "warpwright/cache";
  if (const auto home = environment("HOME")) return Path(*home) / ".cache/warpwright/cache";
  return std::filesystem::temp_directory_path() / fmt::format("warpwright-cache-{}", getuid());
}

std::optional<std::string> cache_read(std::string_view kind, const std::string& key) {
  const std::optional<std::string> entry = try_read_file(cache_folder() / kind / key);
  if (!entry || entry->size() < kDigestLength) return std::nullopt;
  std::string content = entry->substr(kDigestLength);
  if (!entry->starts_with(digest({key, content}))) return std::nullopt;
  note_use_of(cache_folder() / kind / key);
  return content;
}

void cache_write(std::string_view kind, const std::string& key, std::string_view content) {
  try {
    write_file(cache_folder() / kind / key, digest({key, content}).append(content));
  } catch (const Error&) {
    return;
  }
}

}  // namespace ww
