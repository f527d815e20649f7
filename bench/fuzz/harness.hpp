#pragma once

#include <functional>

#include "base/error.hpp"
#include "base/files.hpp"

namespace ww::bench {

/// In the current folder, where run.py has put the files that the seeds name.
inline Path as_file(const std::string& input, const char* name = "input") {
  write_file(name, input);
  return name;
}

inline void unless_refused(const std::function<void()>& read) {
  try {
    read();
  } catch (const Error&) {
    return;
  }
}

}  // namespace ww::bench
