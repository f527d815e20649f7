#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "report/views.hpp"

namespace ww::cli {

/// Everything that the command line can say. An empty string or a zero means that it was not said.
struct Options {
  std::vector<std::string> inputs;
  std::string recipe;
  std::string gpu;
  std::string arch;
  std::string folder;  ///< --save or -o
  bool json = false;
  bool warm = false;
  bool quiet = false;
  size_t jobs = 0;
  size_t candidates = 0;
  uint64_t max_instructions = 0;
  double timeout_seconds = 0;
};

struct Outcome {
  report::Views views;
  ExitStatus status = ExitStatus::done;
};

using Command = Outcome (*)(const Options&);

Outcome run(const Options& options);
Outcome predict(const Options& options);
Outcome explain(const Options& options);
Outcome tune_launch(const Options& options);
Outcome apply_recipe(const Options& options);
Outcome measure(const Options& options);
Outcome doctor(const Options& options);

}  // namespace ww::cli
