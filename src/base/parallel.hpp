#pragma once

#include <cstddef>
#include <functional>

namespace ww {

/// Calls work(i) for every i below `count`, on all cores. Calls may nest. If some throw, the exception of the
/// lowest i is rethrown, as it would be on one core.
void parallel_for(size_t count, const std::function<void(size_t)>& work);

/// Limits the threads that `parallel_for` uses, for the rest of the process.
void limit_threads(size_t count);
size_t thread_count();

}  // namespace ww
