// Work that its caller can stop without ending the process.
#pragma once

#include <exception>
#include <functional>

namespace ww {

/// Not an Error, so that nothing takes it for a result.
struct Stopped : std::exception {};

/// Does the work on a thread of its own, with the default rounding of floats, whatever the caller's is. Meanwhile this
/// thread asks `must_stop` often. Throws Stopped if it says so, and otherwise what the work throws.
void run_stoppably(const std::function<void()>& work, const std::function<bool()>& must_stop);

/// Throws Stopped if this is a part of work that must stop.
void stop_if_asked();

}  // namespace ww
