#pragma once

#include <functional>
#include <span>

#include "cli/commands.hpp"
#include "launch/launch_file.hpp"

namespace ww::cli {

struct RunReceivers {
  std::function<void(std::string_view)> printed;
  std::function<void(const Argument&, std::span<const std::byte>)> output;
};

/// The report says that the outputs were saved in `options.folder`, if there is one: that is for the receiver to do.
Outcome execute_launch(const LaunchFile& file, const Options& options, const RunReceivers& receivers);

}  // namespace ww::cli
