#include <regex>

#include "launch/launch.hpp"
#include "rewrite/harness.hpp"

namespace ww::test {
namespace {

using rewrite::parse_variant;

constexpr const char* kUntidy = R"(#include "own.h"
#define SQUARE(v) ((v) * (v))
#define HERE in[i]
#define TID threadIdx.x
#define REPEAT(k, count) for (int k = 0; k < (count); ++k)
#define LEAVE_IF(c) do { if (c) return; } while (0)
#define NOTHING
namespace app {
template <typename T, int kTaps>
__global__ void __launch_bounds__(128) kernel(int n, T *in, T*out)
{
	int i=blockIdx.x*blockDim.x+TID; /* mine */ NOTHING
	T sum = 0;   // so far
#if EXTRA > 1
	sum += HERE;
#else
	sum -= 1;
#endif
	#pragma unroll kTaps
	for (int k = 0; k < kTaps; k++) sum += fabsf(SQUARE(in[i + k])) // squared
		;
	REPEAT(k, OWN_COUNT) sum += in[i + k];
	LEAVE_IF(i >= n);
	out[i] = sum;
}
template __global__ void kernel<float, 3>(int, float*, float*);
}
void host(float* p, int blocks) { app::kernel<float, 3><<<blocks + 1, 64>>>(1000, p, p + 4096); })";

LaunchFile untidy_launch(const Workspace& workspace, const std::string& source) {
  workspace.write("include/own.h", "#define OWN_COUNT TWO\n");
  LaunchFile launch = standard_launch(workspace, source, R"("grid": [7], "block": [64], "defines": {"EXTRA": "2"},
                                                            "flags": ["-Iinclude", "-DTWO=2", "-std=c++20"])");
  launch.kernel = "app::kernel<float, 3>";
  return launch;
}

TEST(RewriteSource, TemplatesMacrosAndOddFormattingKeepTheirMeaning) {
  const Workspace workspace;
  EXPECT_TRUE(keeps_results(untidy_launch(workspace, kUntidy), {"restrict; unroll(2); coarsen(x,3)", "block(96)"}));
}

TEST(RewriteSource, OutputKeepsTheOwnersText) {
  const Workspace workspace;
  const std::string crlf = std::regex_replace(kUntidy, std::regex("\n"), "\r\n");
  const rewrite::Variant variant = parse_variant(untidy_launch(workspace, crlf));
  EXPECT_EQ(rewrite::print_source(variant), crlf);

  const std::string reshaped = rewritten(variant, "block(96); unroll(2,20)");
  EXPECT_TRUE(contains(reshaped, "#else\r\n\tsum -= 1;\r\n#endif\r\n\t#pragma unroll 2\r\n\tfor (int k"));

  const std::string coarse = rewritten(variant, "coarsen(x,2)");
  EXPECT_FALSE(std::regex_search(coarse, std::regex("[^\r]\n")));
  for (const char* text :
       {"\r\n\tT sum[2];", "// so far", "SQUARE(in[i[cx] + k])", "sum[cx] += in[i[cx]];",
        "kernel<float, 3>(int, float*, float*, unsigned threads_x);", "<<<(unsigned(blocks + 1) + 1) / 2, 64>>>",
        ">>>(1000, p, p + 4096, unsigned(blocks + 1) * 64)"}) {
    EXPECT_TRUE(contains(coarse, text));
  }
  EXPECT_TRUE(is_refused(variant, "block(256)", {"__launch_bounds__"}));
}

TEST(RewriteSource, KnowsBuiltinsInParenthesesAndTheBlockAsAGroup) {
  const Workspace workspace;
  const LaunchFile launch = standard_launch(workspace, R"(#include <cooperative_groups.h>
#define MAD(a, b, c) ((a) * (b) + (c))
namespace cg = cooperative_groups;
extern "C" __global__ void kernel(int n, float* in, float* out) {
  cg::thread_block block = cg::this_thread_block();
  __shared__ float tile[64];
  int i = MAD(blockIdx.x, blockDim.x, threadIdx.x);
  tile[threadIdx.x] = in[i];
  cg::sync(block);
  float other = tile[63 - threadIdx.x];
  block.sync();
  tile[threadIdx.x] = other * 2;
  block.sync();
  out[i] = tile[threadIdx.x ^ 33];
})");
  EXPECT_TRUE(keeps_results(launch, {"coarsen(x,2); coarsen_blocks(x,2)"}));
}

TEST(RewriteSource, KnowsEveryCacheHint) {
  const Workspace workspace;
  const rewrite::Variant variant = parse_variant(standard_launch(workspace, R"(
extern "C" __global__ void kernel(int n, float* in, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  __stcs(out + i, __ldca(in + i));
  __stcg(out + i + 1000, __ldlu(in + i) * 0.5);
  __stwb(out + 4000, 1);
})"));
  const std::string text = rewritten(variant, "coarsen(x,2)");
  EXPECT_TRUE(contains(text, "in_value[cx] = __ldca(in + i[cx]);"));
}

TEST(RewriteSource, IgnoresWhatClangRejectsInFunctionsThatTheKernelCannotCall) {
  const Workspace workspace;
  const std::string source = R"(
__global__ void other(float* out) { out[0] = known_only_to_nvcc(1); }
extern "C" __global__ void kernel(int n, float* in, float* out) { out[threadIdx.x] = in[n]; }
int main() { known_only_to_nvcc(2); }
)";
  const rewrite::Variant variant = parse_variant(standard_launch(workspace, source));
  EXPECT_EQ(rewrite::print_source(variant), source);
  EXPECT_TRUE(contains(rewritten(variant, "restrict"), "float* __restrict__ in"));

  const LaunchFile reached = standard_launch(workspace, R"(
__device__ float helper() {
#ifdef __clang__
  return known_only_to_nvcc;
#endif
  return 1;
}
extern "C" __global__ void kernel(int n, float* in, float* out) { out[0] = helper(); }
)");
  EXPECT_TRUE(fails_with([&] { parse_variant(reached); }, ExitStatus::unsupported, {"kernel.cu:4", "Clang cannot"}));
}

TEST(RewriteSource, ExplainsWhyItCannotBeRead) {
  const Workspace workspace;
  const auto parse = [&](const std::string& source) {
    return [&, source] { parse_variant(standard_launch(workspace, source)); };
  };
  EXPECT_TRUE(fails_with(parse("__global__ void kernel(int n, float* in, float* out) { oops; }"), ExitStatus::bad_input,
                         {"oops"}));
}

TEST(RewriteSource, ALaunchThatGrowsLongIsWrappedUnlessItIsInAMacro) {
  const Workspace workspace;
  const LaunchFile launch = standard_launch(workspace, R"(__global__ void kernel(int n, float* in, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (n > 0) out[i] = in[i] * n;
}
#define START(first) \
  kernel<<<the_whole_grid, threads_in_a_block>>>(first, p, p)
void start(float* p, dim3 the_whole_grid, int threads_in_a_block) {
  kernel<<<the_whole_grid, threads_in_a_block>>>(1, p, p);
  START(2);
}
)");
  const rewrite::Variant variant = applied(parse_variant(launch), "coarsen(x,2)");
  const std::string text = print_files(variant).at(weakly_canonical(launch.source));
  EXPECT_TRUE(contains(text, "64>>>(\n      1, p, p, the_whole_grid.x * threads_in_a_block);"));
  EXPECT_FALSE(contains(text, "\n  {\n"));
  EXPECT_EQ(prepare_launch(compilable_launch_of(variant), kDefaultArch).file.args.size(), 4);
}

TEST(RewriteSource, ALaunchsSizesMayEndWithAComma) {
  const Workspace workspace;
  const LaunchFile launch = standard_launch(workspace, R"(__global__ void kernel(int n, float* in, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i] * n;
}
void start(float* p, unsigned blocks) { kernel<<<dim3{blocks, 1,}, 128>>>(1, p, p); }
)");
  const rewrite::Variant variant = applied(parse_variant(launch), "coarsen(x,2)");
  EXPECT_TRUE(contains(print_files(variant).at(weakly_canonical(launch.source)), "dim3(dim3{blocks, 1,}).x"));
  EXPECT_EQ(prepare_launch(compilable_launch_of(variant), kDefaultArch).file.args.size(), 4);
}

TEST(RewriteSource, AKernelInAHeaderIsRewrittenWithItsLaunches) {
  const Workspace workspace;
  const Path header = workspace.write("parts/kernel.cuh", R"(__global__ void kernel(int n, float* in, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i] * n;
})");
  const LaunchFile launch = standard_launch(workspace, R"(#include "parts/kernel.cuh"
void start(float* p, dim3 grid, int threads) { kernel<<<grid, threads>>>(1, p, p); }
void* address() { return (void*)kernel; }
)");
  const rewrite::Variant variant = applied(parse_variant(launch), "coarsen(x,2)");
  EXPECT_TRUE(contains(print_files(variant).at(weakly_canonical(header)), "unsigned threads_x)"));
  EXPECT_TRUE(contains(print_files(variant).at(weakly_canonical(launch.source)),
                       "<<<dim3((grid.x * threads + 127) / 128, grid.y, grid.z), 64>>>(1, p, p, grid.x * threads)"));
  EXPECT_EQ(prepare_launch(compilable_launch_of(variant), kDefaultArch).file.args.size(), 4);
  EXPECT_TRUE(
      is_refused(parse_variant(launch, {.owns_launches = true}), "coarsen(x,2)", {"kernel.cu:3", "as a value"}));
}

}  // namespace
}  // namespace ww::test
