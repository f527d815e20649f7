#include "base/parallel.hpp"

#include <sched.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>

#include "base/stoppable.hpp"

namespace ww {

namespace {

/// Linux tends to wake a thread on its waker's core, and takes milliseconds to move it, which is all of a short launch.
void move_off(int core) {
  cpu_set_t allowed;
  if (core < 0 || sched_getcpu() != core || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace

void parallel_for(size_t count, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  std::atomic<size_t> first_failed = count;
  std::exception_ptr failure;
  std::mutex mutex;
  const size_t workers = std::min(count, thread_count());
  const std::thread::id caller = std::this_thread::get_id();
  const int callers_core = sched_getcpu();
  // Indices are handed out in order, so all those below a failure still run.
  const auto worker = [&](size_t number) {
    if (std::this_thread::get_id() != caller) {
      move_off(callers_core);
    } else if (number == 0 && workers > 1) {
      std::this_thread::yield();  // To a helper that was woken on this core.
    }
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
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(size_t{0}, workers, worker); });
  stop_if_asked();  // Workers may have been left out.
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
