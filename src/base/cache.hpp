#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"

namespace ww {

/// A 128-bit hash in hex. The boundaries between parts count.
std::string digest(const std::vector<std::string_view>& parts);

/// $WARPWRIGHT_CACHE, or else warpwright/cache in the user's cache folder.
Path cache_folder();

/// An entry that is missing or damaged reads as nothing.
std::optional<std::string> cache_read(std::string_view kind, const std::string& key);
/// Does nothing if the cache cannot be written: it only saves time.
void cache_write(std::string_view kind, const std::string& key, std::string_view content);

}  // namespace ww
