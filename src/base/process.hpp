#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace ww {

struct ProcessResult {
  int status = 0;  ///< The exit status, or 128 plus the signal that ended it.
  std::string out;
  std::string err;
};

/// Runs a program, with no shell between, and waits for it. Throws Fault if it cannot be started.
ProcessResult run_process(const std::vector<std::string>& command);

std::optional<Path> find_on_path(const std::string& program);

/// The value of an environment variable; an empty one counts as unset.
std::optional<std::string> environment(const char* name);

}  // namespace ww
