// The emulator against the same arithmetic on the host.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "emulator/kernels.hpp"

namespace ww::test {
namespace {

using emulator::run_launch;
using emulator::RunResult;

const Kernels& kernels() {
  static const Kernels kKernels(R"(
#define KERNEL extern "C" __global__ void
#define I (blockIdx.x * blockDim.x + threadIdx.x)
typedef long long i64;
typedef unsigned long long u64;

KERNEL roots_and_reciprocals(float* roots, float* reciprocals) {
  float x = __uint_as_float(0x3f800000 + I);
  roots[I] = sqrtf(x);
  reciprocals[I] = 1 / x;
}
KERNEL quotients(const float* floats, const double* doubles, float* float_out, double* double_out) {
  float_out[I] = floats[I] / floats[I ^ 1];
  double_out[I] = doubles[I] / sqrt(fabs(doubles[I ^ 1]));
}
KERNEL integers(const u64* in, u64* out) {
  u64 a = in[I], b = in[I ^ 1];
  u64 mixed = a * b + a / (b >> (a & 63) | 1) + (u64)((i64)a >> (b & 63)) + __popcll(a - b);
  out[I] = mixed + (u64)((i64)(int)a * (int)b) + ((i64)a < (i64)b ? (unsigned)a % ((unsigned)b | 1) : 7);
}
KERNEL negated_nan(const double* in, double* out) { out[I] = __fma_rn(-in[0], in[1], in[1]); }
KERNEL gathers(int stride, const int* in, int* out) { if (I % 7 != 3) out[I] = in[(1 << 25) + (int)I * stride]; }
KERNEL adds_floats(const float* in, float* sum) { atomicAdd(sum, in[I]); }
KERNEL arrives_apart(int* out) {
  __shared__ volatile int values[32];
  int lane = threadIdx.x % 32;
  if (threadIdx.x < 32) {
    asm volatile("barrier.sync 1, 64;" ::: "memory");
    out[lane] = values[lane];
    return;
  }
  for (int i = 0; i <= lane % 2 * 3000; ++i) values[lane] = lane + i;
  asm volatile("barrier.arrive 1, 64;" ::: "memory");
}
)");
  return kKernels;
}

/// Any two NaNs count as the same.
template <typename Real>
bool same(Real a, Real b) {
  return (a == b && std::signbit(a) == std::signbit(b)) || (std::isnan(a) && std::isnan(b));
}

// The compiler refines MUFU's result, and ours is not the hardware's: every significand must still round correctly.
TEST(Host, SquareRootsAndReciprocalsFromOneToFourAreExact) {
  constexpr uint32_t kCount = 1 << 24;
  const Launch launch = kernels().launch("roots_and_reciprocals", kCount / 256, 256, R"(
      {"name": "roots", "type": "f32", "count": 16777216}, {"name": "reciprocals", "type": "f32", "count": 16777216})");
  const RunResult result = run_launch(launch);
  const std::vector<float> roots = elements_of<float>(launch, result, 0);
  const std::vector<float> reciprocals = elements_of<float>(launch, result, 1);
  uint32_t wrong_roots = 0;
  uint32_t wrong_reciprocals = 0;
  for (uint32_t i = 0; i < kCount; ++i) {
    const auto x = std::bit_cast<float>(0x3f800000 + i);
    wrong_roots += roots[i] != std::sqrt(x) ? 1 : 0;
    wrong_reciprocals += reciprocals[i] != 1 / x ? 1 : 0;
  }
  EXPECT_EQ(wrong_roots, 0);
  EXPECT_EQ(wrong_reciprocals, 0);
}

TEST(Host, QuotientsOfAnyBitsAreExact) {
  const Launch launch = kernels().launch("quotients", 1024, 256, R"(
      {"name": "floats", "type": "u32", "count": 262144, "fill": {"kind": "bits", "seed": 1}},
      {"name": "doubles", "type": "u64", "count": 262144, "fill": {"kind": "bits", "seed": 2}},
      {"name": "float_out", "type": "f32", "count": 262144}, {"name": "double_out", "type": "f64", "count": 262144})");
  const RunResult result = run_launch(launch);
  const auto floats = elements_of<float>(launch, result, 0);
  const auto doubles = elements_of<double>(launch, result, 1);
  const auto float_out = elements_of<float>(launch, result, 2);
  const auto double_out = elements_of<double>(launch, result, 3);
  for (size_t i = 0; i < floats.size(); ++i) {
    ASSERT_TRUE(same(float_out[i], floats[i] / floats[i ^ 1])) << i;
    ASSERT_TRUE(same(double_out[i], doubles[i] / std::sqrt(std::abs(doubles[i ^ 1])))) << i;
  }
}

TEST(Host, WideIntegersAreExact) {
  const Launch launch = kernels().launch("integers", 64, 256, R"(
      {"name": "in", "type": "u64", "count": 16384, "fill": {"kind": "bits", "seed": 3}},
      {"name": "out", "type": "u64", "count": 16384})");
  const RunResult result = run_launch(launch);
  const auto in = elements_of<uint64_t>(launch, result, 0);
  const auto out = elements_of<uint64_t>(launch, result, 1);
  for (size_t i = 0; i < in.size(); ++i) {
    const uint64_t a = in[i];
    const uint64_t b = in[i ^ 1];
    uint64_t want = a * b + a / (b >> (a & 63) | 1) + (static_cast<int64_t>(a) >> (b & 63)) + std::popcount(a - b);
    want += int64_t{static_cast<int32_t>(a)} * static_cast<int32_t>(b);
    want += static_cast<int64_t>(a) < static_cast<int64_t>(b) ? (a & UINT32_MAX) % ((b & UINT32_MAX) | 1) : 7;
    ASSERT_EQ(out[i], want) << i;
  }
}

// Here the GPU differs from the host: see floating/small/fma_neg_abs_f64 in the corpus.
TEST(Host, NegatingADoubleNanKeepsItsSign) {
  const Launch launch = kernels().launch("negated_nan", 1, 1, R"(
      {"name": "in", "type": "u64", "count": 2, "fill": {"kind": "values", "values": [9221120237041090560, 1]}},
      {"name": "out", "type": "u64", "count": 1})");
  EXPECT_EQ(elements_of<uint64_t>(launch, run_launch(launch), 1)[0], 0x7ff8000000000000);
}

TEST(Host, ALargeBufferIsFilledWhereverItIsRead) {
  constexpr int kMiddle = 1 << 25;
  for (const int stride : {0, 1, -1, 37, -50'000}) {
    const Launch launch = kernels().launch("gathers", 3, 200,
                                           fmt::format(R"(
        {{"name": "stride", "type": "i32", "value": {}}},
        {{"name": "in", "type": "i32", "count": {}, "fill": {{"kind": "ramp"}}}},
        {{"name": "out", "type": "i32", "count": 600}})",
                                                       stride, 2 * kMiddle));
    const auto out = elements_of<int>(launch, run_launch(launch), 2);
    for (int i = 0; i < 600; ++i) {
      ASSERT_EQ(out[i], i % 7 != 3 ? kMiddle + i * stride : 0) << i << " with stride " << stride;
    }
  }
}

TEST(Host, FloatAtomicsAddInThreadOrderOnAnyNumberOfCores) {
  const Launch launch = kernels().launch("adds_floats", 2000, 64, R"(
      {"name": "in", "type": "f32", "count": 128000, "fill": {"kind": "uniform", "low": -1, "high": 1, "seed": 4}},
      {"name": "sum", "type": "f32", "count": 1})");
  const size_t usual = thread_count();
  for (const size_t threads : {1, 2}) {
    limit_threads(threads);
    const RunResult result = run_launch(launch);
    const auto in = elements_of<float>(launch, result, 0);
    EXPECT_EQ(elements_of<float>(launch, result, 1)[0], std::accumulate(in.begin(), in.end(), 0.0F));
  }
  limit_threads(usual);
}

TEST(Host, AWarpArrivesAtABarrierWithItsLastLane) {
  const Launch launch = kernels().launch("arrives_apart", 1, 64, R"({"name": "out", "type": "i32", "count": 32})");
  const auto out = elements_of<int>(launch, run_launch(launch), 0);
  for (int lane = 0; lane < 32; ++lane) {
    EXPECT_EQ(out[lane], lane + lane % 2 * 3000);
  }
}

}  // namespace
}  // namespace ww::test
