#include "base/parallel.hpp"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>

namespace ww {

void parallel_for(size_t count, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  std::atomic<size_t> first_failed = count;
  std::exception_ptr failure;
  std::mutex mutex;
  // Indices are handed out in order, so all those below a failure still run.
  const auto worker = [&](size_t /*unused*/) {
    for (size_t i = next++; i < first_failed; i = next++) {
      try {
        work(i);
      } catch (...) {
        const std::scoped_lock lock(mutex);
        if (i > first_failed) continue;
        first_failed = i;
        failure = std::current_exception();
      }
    }
  };
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(size_t{0}, std::min(count, thread_count()), worker); });
  if (failure) std::rethrow_exception(failure);
}

void limit_threads(size_t count) {
  static std::unique_ptr<tbb::global_control> limit;
  limit.reset();
  limit = std::make_unique<tbb::global_control>(tbb::global_control::max_allowed_parallelism, count);
}

size_t thread_count() {
  return tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
}

}  // namespace ww
