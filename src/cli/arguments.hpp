#pragma once

#include "cli/commands.hpp"

namespace ww::cli {

/// Fills in `options` and gives the command, or null if it has printed the help or the version. Throws BadInput.
Command parse_arguments(int count, const char* const* words, Options& options);

}  // namespace ww::cli
