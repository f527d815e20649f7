#pragma once

#include "base/files.hpp"

namespace ww {

/// As `std::filesystem::absolute`, which throws for the empty path that a user may give. That is the current folder.
inline Path absolute_path(const Path& path) {
  return path.is_absolute() ? path : std::filesystem::current_path() / path;
}

}  // namespace ww
