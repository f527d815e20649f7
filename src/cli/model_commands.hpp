#pragma once

#include "cli/commands.hpp"

namespace ww::cli {

Outcome predict_changes(const Options& options);
Outcome predict_space(const Options& options);
Outcome predict_on_all_gpus(const Options& options);

}  // namespace ww::cli
