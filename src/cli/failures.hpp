#pragma once

#include "base/error.hpp"

namespace ww::cli {

/// What the user is told of the exception that is being handled.
Error current_error();

}  // namespace ww::cli
