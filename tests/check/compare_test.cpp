#include "check/compare.hpp"

#include <fmt/format.h>

#include "support/workspace.hpp"

namespace ww::check {
namespace {

// Every kernel is in one file, so that nvcc runs once.
constexpr const char* kSource = R"(
__device__ int calls;
#define PARAMETERS int n, float* in, float* out, int* marks
#define FOR_BOTH(i) for (int i = blockIdx.x * 128 + threadIdx.x, end = i + 128; i < end; i += 64)
__device__ float sum(const float* in, int i) { return (in[i] + in[i + 1]) + in[i + 2]; }

extern "C" {
__global__ void kernel(PARAMETERS) { int i = blockIdx.x * 64 + threadIdx.x; if (i < n) out[i] = sum(in, i); }
__global__ void coarsened(PARAMETERS) { FOR_BOTH(i) if (i < n) out[i] = sum(in, i); }
__global__ void with_scalar(PARAMETERS, int limit) { FOR_BOTH(i) if (i < limit) out[i] = sum(in, i); }
__global__ void one_short(PARAMETERS) { FOR_BOTH(i) if (i < n - 1) out[i] = sum(in, i); }
__global__ void reads_beyond(PARAMETERS) { FOR_BOTH(i) if (i < n) out[i] = sum(in, i) + 0 * in[i + 3]; }
__global__ void reassociated(PARAMETERS) { FOR_BOTH(i) if (i < n) out[i] = in[i] + (in[i + 1] + in[i + 2]); }
__global__ void skips_middle(PARAMETERS) { FOR_BOTH(i) if (i < n && blockIdx.x / 64 != 3) out[i] = sum(in, i); }
__global__ void writes_input(PARAMETERS) { FOR_BOTH(i) if (i < n) out[i] = sum(in, i); marks[3000] = -1; }
__global__ void writes_variable(PARAMETERS) { FOR_BOTH(i) if (i < n) out[i] = sum(in, i); calls = 1; }
__global__ void never_ends(PARAMETERS) { while (((volatile int*)marks)[0] == 0) {} }
__global__ void zeros_and_nans(PARAMETERS) { in[blockIdx.x] = 0; out[blockIdx.x] = nanf(""); }
__global__ void adds_up(PARAMETERS) { atomicAdd(out, in[blockIdx.x * 64 + threadIdx.x]); }
__global__ void adds_down(PARAMETERS) { atomicAdd(out, in[blockIdx.x * 64 + 63 - threadIdx.x]); }
__global__ void dear_at_the_end(PARAMETERS) {
  float x = in[0];
  for (int i = 0; i < (blockIdx.x < 8 ? 1 : 2000); ++i) x = x * 0.5f + 1;
  out[blockIdx.x] = x;
}
}
)";

constexpr uint32_t kElements = 64 * 1001 - 5;
constexpr Options kSmallBudget = {.warp_instructions = 6000};

Launch launch_of(const std::string& kernel, uint32_t blocks, uint32_t elements = kElements) {
  static const test::Workspace kWorkspace;
  LaunchFile file = kWorkspace.launch(kSource, fmt::format(R"(
      "grid": [{0}, 1, 1], "block": [64, 1, 1],
      "args": [{{"name": "n", "type": "i32", "value": {1}}},
               {{"name": "in", "type": "f32", "count": {2}, "fill": {{"kind": "uniform", "low": 1, "high": 2, "seed": 1}}}},
               {{"name": "out", "type": "f32", "count": {1}, "output": true}},
               {{"name": "marks", "type": "i32", "count": 4096, "fill": {{"kind": "ramp"}}}}])",
                                                           blocks, elements, elements + 2));
  file.kernel = kernel;
  if (kernel == "with_scalar") {
    file.args.push_back(file.args[0]);
    file.args.back().name = "limit";
  }
  return prepare_launch(file, kDefaultArch);
}

/// Each rewritten block does the work of `factor` original ones.
Tiling merged(uint32_t tiles, uint32_t factor) {
  return {{tiles, 1, 1}, [=](Dim3 at) { return Tile{{{at.x * factor, 0, 0}, {factor, 1, 1}}, {at, {}}}; }};
}

class WholeAndSampled : public testing::TestWithParam<bool> {
 protected:
  static bool whole() { return GetParam(); }
  static Comparison compare_with(const std::string& kernel, uint32_t blocks = 501) {
    Options options = whole() ? Options() : kSmallBudget;
    options.instruction_limit = 100'000;
    return compare(launch_of("kernel", 1001), launch_of(kernel, blocks), merged(501, 2), options);
  }
};

INSTANTIATE_TEST_SUITE_P(Compare, WholeAndSampled, testing::Bool(),
                         [](const auto& mode) { return mode.param ? "whole" : "sampled"; });

TEST_P(WholeAndSampled, ARightRewritePasses) {
  for (const char* kernel : {"coarsened", "with_scalar"}) {
    const Comparison result = compare_with(kernel);
    EXPECT_EQ(result.verdict, Verdict::identical) << to_string(result);
    EXPECT_EQ(result.whole, whole());
    EXPECT_EQ(result.original.blocks_run == 1001, whole());
    EXPECT_EQ(result.original.blocks_run, 2 * result.rewritten.blocks_run - 1);
    EXPECT_FALSE(result.vacuous);
    EXPECT_FALSE(result.order_matters);
    EXPECT_TRUE(to_string(result).starts_with(whole() ? "bit-identical in all 1001" : "bit-identical in a sample"));
  }
}

TEST_P(WholeAndSampled, CatchesTheLastElementLeftOut) {
  const Comparison result = compare_with("one_short");
  ASSERT_EQ(result.verdict, Verdict::differs);
  EXPECT_EQ(result.difference->buffer, "out");
  EXPECT_EQ(result.difference->index, kElements - 1);
  EXPECT_EQ(result.difference->elements, 1);
  EXPECT_EQ(result.difference->rewritten_bits, 0);
  EXPECT_GE(real_from_bits(ScalarType::f32, result.difference->original_bits), 3);
}

TEST_P(WholeAndSampled, CatchesAGridThatIsOneBlockShort) {
  const Comparison result = compare_with("coarsened", 500);
  ASSERT_EQ(result.verdict, Verdict::differs);
  EXPECT_EQ(result.difference->index, 64'000);
  EXPECT_EQ(result.difference->elements, 59);
}

TEST_P(WholeAndSampled, CatchesInnerBlocksThatDoNothing) {
  const Comparison result = compare_with("skips_middle");
  ASSERT_EQ(result.verdict, Verdict::differs);
  EXPECT_EQ(result.difference->index / 128 / 64, 3);
}

TEST_P(WholeAndSampled, CatchesAWriteToAnInputThatTheOriginalNeverTouches) {
  const Comparison result = compare_with("writes_input");
  ASSERT_EQ(result.verdict, Verdict::differs);
  EXPECT_FALSE(result.difference->only_floats);
  EXPECT_EQ(to_string(result), "marks[3000] is -1, and was 3000; 1 element differs");
}

TEST_P(WholeAndSampled, CatchesAWriteToAVariable) {
  const Comparison result = compare_with("writes_variable");
  ASSERT_EQ(result.verdict, Verdict::differs);
  EXPECT_EQ(result.difference->buffer, "calls");
}

TEST_P(WholeAndSampled, CatchesAReadOutOfBounds) {
  const Comparison result = compare_with("reads_beyond");
  ASSERT_EQ(result.verdict, Verdict::faulted);
  EXPECT_NE(result.fault.find("in[64061], out of bounds"), std::string::npos) << result.fault;
}

TEST_P(WholeAndSampled, CatchesAnEndlessLoop) {
  const Comparison result = compare_with("never_ends");
  ASSERT_EQ(result.verdict, Verdict::faulted);
  EXPECT_NE(result.fault.find("endless loop"), std::string::npos) << result.fault;
}

TEST_P(WholeAndSampled, CatchesAReassociatedSum) {
  const Comparison result = compare_with("reassociated");
  ASSERT_EQ(result.verdict, Verdict::differs);
  EXPECT_TRUE(result.difference->only_floats);
  EXPECT_GE(result.difference->most_ulps, 1);
  EXPECT_LE(result.difference->most_ulps, 2);
}

TEST(Compare, NeedsNoTilingToRunEverything) {
  const Comparison result = compare(launch_of("kernel", 1001), launch_of("coarsened", 501), {}, kSmallBudget);
  EXPECT_EQ(to_string(result), "bit-identical in all 1001 blocks");
  EXPECT_EQ(result.rewritten.blocks_run, 501);
}

TEST(Compare, AFaultOfTheOriginalIsThrown) {
  const Launch faulty = launch_of("reads_beyond", 501);
  EXPECT_THROW(compare(faulty, faulty, merged(501, 1)), emulator::KernelFault);
}

TEST(Compare, TheFirstAndLastTileRunWithNoBudget) {
  const Comparison result =
      compare(launch_of("kernel", 1001), launch_of("one_short", 501), merged(501, 2), {.warp_instructions = 0});
  EXPECT_EQ(result.verdict, Verdict::differs);
  EXPECT_EQ(result.rewritten.blocks_run, 2);
}

TEST(Compare, KeepsToItsBudgetWhenTheFirstBlocksAreCheap) {
  const Launch launch = launch_of("dear_at_the_end", 1000);
  const Comparison result = compare(launch, launch, merged(1000, 1), {.warp_instructions = 200'000});
  EXPECT_FALSE(result.whole);
  EXPECT_GT(result.original.warp_instructions, 150'000);
  EXPECT_LT(result.original.warp_instructions, 300'000);
}

TEST(Compare, FillsLittleOfHugeBuffers) {
  constexpr uint32_t kMany = 1U << 30;
  constexpr uint64_t kPages = 256;
  const Comparison result = compare(launch_of("kernel", kMany / 64, kMany), launch_of("one_short", kMany / 128, kMany),
                                    merged(kMany / 128, 2), {.touched_bytes = kPages * Allocation::kPageBytes});
  ASSERT_EQ(result.verdict, Verdict::differs);
  EXPECT_EQ(result.difference->index, kMany - 1);
  EXPECT_LE(result.rewritten.blocks_run, kPages / 2);
}

TEST(Compare, SaysWhenTheOriginalWritesNothingTelling) {
  const Launch launch = launch_of("zeros_and_nans", 4);
  const Comparison result = compare(launch, launch, {});
  EXPECT_EQ(result.verdict, Verdict::identical);
  EXPECT_TRUE(result.vacuous);
  EXPECT_NE(to_string(result).find("shows little"), std::string::npos);
}

TEST(Compare, SaysWhenTheOrderOfAtomicsDecides) {
  const Launch launch = launch_of("adds_up", 1000);
  EXPECT_EQ(to_string(compare(launch, launch, merged(1000, 1))),
            "bit-identical in all 1000 blocks, for one order of the atomics");
  EXPECT_EQ(compare(launch, launch_of("adds_down", 1000), merged(1000, 1)).verdict, Verdict::depends_on_order);
}

TEST(Compare, RefusesBuffersOfDifferentSizes) {
  const auto mismatched = [] { compare(launch_of("kernel", 1), launch_of("kernel", 1, 64), {}); };
  EXPECT_TRUE(test::fails_with(mismatched, ExitStatus::bad_input, {"`in` has 256244 bytes", "264"}));
}

}  // namespace
}  // namespace ww::check
