#include "base/stoppable.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_group.h>

#include <cfenv>
#include <chrono>
#include <future>

namespace ww {

void run_stoppably(const std::function<void()>& work, const std::function<bool()>& must_stop) {
  constexpr std::chrono::milliseconds kBetweenQuestions(50);
  // TBB hands a context's cancellation and rounding on to the loops within it, on whichever threads they run.
  tbb::task_group_context context(tbb::task_group_context::isolated);
  std::fenv_t callers_rounding;
  std::fegetenv(&callers_rounding);
  std::fesetenv(FE_DFL_ENV);
  context.capture_fp_settings();
  std::future<void> done =
      std::async(std::launch::async, [&] { tbb::parallel_for(0, 1, [&](int /*index*/) { work(); }, context); });
  std::fesetenv(&callers_rounding);

  while (done.wait_for(kBetweenQuestions) != std::future_status::ready) {
    if (!must_stop()) continue;
    context.cancel_group_execution();
    done.wait();
    throw Stopped();
  }
  done.get();
}

void stop_if_asked() {
  if (tbb::is_current_task_group_canceling()) throw Stopped();
}

}  // namespace ww
