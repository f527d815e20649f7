#include "device/timing.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cmath>

#include "device/loaded_launch.hpp"

namespace ww::device {
namespace {

constexpr double kSlowMicroseconds = 3000;
constexpr std::chrono::milliseconds kClockWarmUp(400);

constexpr size_t kBallastBytes = 512 << 20;
constexpr unsigned kSweepThreads = 256;
constexpr unsigned kSweepBytesPerThread = 16;

/// Each thread reads a float4. The store never happens; it keeps the load alive.
constexpr const char* kSweepPtx = R"(
.version 6.3
.target sm_75
.address_size 64

.visible .entry sweep(.param .u64 ballast) {
  .reg .pred %keep;
  .reg .u32 %block, %thread, %index;
  .reg .u64 %base, %address;
  .reg .f32 %a, %b, %c, %d;

  ld.param.u64 %base, [ballast];
  cvta.to.global.u64 %base, %base;
  mov.u32 %block, %ctaid.x;
  mov.u32 %thread, %tid.x;
  mad.lo.u32 %index, %block, 256, %thread;
  mad.wide.u32 %address, %index, 16, %base;
  ld.global.v4.f32 {%a, %b, %c, %d}, [%address];
  add.f32 %a, %a, %b;
  add.f32 %a, %a, %c;
  add.f32 %a, %a, %d;
  setp.lt.f32 %keep, %a, 0f00000000;
  @%keep st.global.f32 [%base], %a;
  ret;
}
)";

/// Reads far more than L2 holds, which leaves it full of clean lines that belong to nothing else.
class CacheFlusher {
 public:
  explicit CacheFlusher(Context& context) : context_(context), resources_(context) {
    CUmodule module = resources_.load_module(kSweepPtx, "the kernel that flushes L2");
    check(driver().get_function(&sweep_, module, "sweep"), kAction);
    ballast_ = resources_.allocate(kBallastBytes, "flushing L2");
    check(driver().set_words(ballast_, std::bit_cast<uint32_t>(1.0F), kBallastBytes / sizeof(float)), kAction);
  }

  void queue_flush() {
    constexpr unsigned kBlocks = kBallastBytes / kSweepBytesPerThread / kSweepThreads;
    std::array<void*, 1> parameters = {&ballast_};
    check(driver().launch(sweep_, kBlocks, 1, 1, kSweepThreads, 1, 1, 0, nullptr, parameters.data(), nullptr), kAction);
  }

  /// An idle GPU lowers its clocks.
  void warm_up_clocks() {
    constexpr int kFlushesPerWait = 50;
    const auto until = std::chrono::steady_clock::now() + kClockWarmUp;
    while (std::chrono::steady_clock::now() < until) {
      for (int i = 0; i < kFlushesPerWait; ++i) {
        queue_flush();
      }
      context_.wait(kAction, kFlushesPerWait);
    }
  }

 private:
  static constexpr std::string_view kAction = "flush L2";

  Context& context_;
  Resources resources_;
  CUfunction sweep_ = nullptr;
  CUdeviceptr ballast_ = 0;
};

enum class Cache { cold, warm };

class Stopwatch {
 public:
  Stopwatch(Context& context, const Launch& launch)
      : loaded_(context, launch),
        flusher_(context),
        resources_(context),
        start_(resources_.create_event()),
        stop_(resources_.create_event()) {
    loaded_.remember_outputs();
    flusher_.warm_up_clocks();
  }

  /// Nothing waits until all is queued. The flush keeps the GPU busy meanwhile, so the host's delays are not timed.
  double microseconds(Cache cache) {
    constexpr std::string_view kAction = "time the kernel";
    loaded_.queue_restore();
    flusher_.queue_flush();
    if (cache == Cache::warm) loaded_.queue_launch();
    check(driver().record_event(start_, nullptr), kAction);
    loaded_.queue_launch();
    check(driver().record_event(stop_, nullptr), kAction);
    loaded_.wait(cache == Cache::warm ? 2 : 1);
    float milliseconds = 0;
    check(driver().get_elapsed_time(&milliseconds, start_, stop_), kAction);
    return 1000.0 * milliseconds;
  }

  std::vector<double> sorted_times(Cache cache, int runs) {
    std::vector<double> times(runs);
    std::ranges::generate(times, [&] { return microseconds(cache); });
    std::ranges::sort(times);
    return times;
  }

 private:
  LoadedLaunch loaded_;
  CacheFlusher flusher_;
  Resources resources_;
  CUevent start_;
  CUevent stop_;
};

/// Interpolates between neighbours, as NumPy's percentile does.
double quantile(const std::vector<double>& sorted, double fraction) {
  const double position = fraction * static_cast<double>(sorted.size() - 1);
  const double below = std::floor(position);
  return std::lerp(sorted[static_cast<size_t>(below)], sorted[static_cast<size_t>(std::ceil(position))],
                   position - below);
}

}  // namespace

Measurement time_launch(Context& context, const Launch& launch) {
  Stopwatch stopwatch(context, launch);
  // The first launch also pays for the driver's set-up, so it only decides the number of runs.
  const bool slow = stopwatch.microseconds(Cache::cold) > kSlowMicroseconds;
  Measurement measurement{.cold_runs = slow ? 5 : 15, .warm_runs = slow ? 3 : 7};
  const std::vector<double> cold = stopwatch.sorted_times(Cache::cold, measurement.cold_runs);
  const std::vector<double> warm = stopwatch.sorted_times(Cache::warm, measurement.warm_runs);
  measurement.cold_us = quantile(cold, 0.5);
  measurement.warm_us = quantile(warm, 0.5);
  measurement.spread = (quantile(cold, 0.75) - quantile(cold, 0.25)) / measurement.cold_us;
  return measurement;
}

}  // namespace ww::device
