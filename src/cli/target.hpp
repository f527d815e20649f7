#pragma once

#include <string>

#include "report/prediction.hpp"

namespace ww::cli {

/// The machine that --gpu names. Without one, this computer's GPU, or else the H100.
report::Target choose_target(const std::string& gpu);

}  // namespace ww::cli
