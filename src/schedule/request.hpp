#pragma once

#include <optional>
#include <string_view>

#include "schedule/scheduler.hpp"

namespace ww::schedule {

/// Reads "want 1 PRIORITY NAME".
std::optional<Job> job_of(std::string_view message);

}  // namespace ww::schedule
