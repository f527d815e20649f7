#include "base/parallel.hpp"
#include "rewrite/harness.hpp"

namespace ww::test {
namespace {

using rewrite::parse_variant;

TEST(Coarsen, KeepsExactlyTheLaunchedThreads) {
  // The launch covers 448 of the 1000 elements, and the loop's stride is the size of the launch.
  const Workspace workspace;
  EXPECT_TRUE(keeps_results(standard_launch(workspace, R"(
__device__ inline int thread_id() { return threadIdx.x + blockDim.x * blockIdx.x; }
extern "C" __global__ void kernel(int n, float* in, float* out) {
  auto wrapped = blockIdx.x * blockDim.x + threadIdx.x;
  if (thread_id() < n) out[thread_id()] += wrapped - 5 < 100 ? 1 : 2;
  for (size_t i = 1000 + blockIdx.x * blockDim.x + threadIdx.x; i < 3 * n; i += (size_t)gridDim.x * blockDim.x) out[i] += in[i];
  atomicAdd((int*)out + 4000, 1);
})"),
                            {"block(96)", "block(32); coarsen(x,3)", "coarsen(x,2,neighbours); block(16)"}));
}

TEST(Coarsen, RunsUnevenLoopsTogetherWhileItCan) {
  const Workspace workspace;
  const LaunchFile launch = standard_launch(workspace, R"(
extern "C" __global__ void kernel(int n, float* in, float* out) {
  int me = blockIdx.x * blockDim.x + threadIdx.x, trips = 0, k;
  for (int i = me; i < n; i += gridDim.x * blockDim.x) {
    float sum = 0;
    for (int tap = 0; tap < 3; ++tap) sum += in[i + tap];
    out[i] = sum + trips++;
  }
  for (k = 0; k < me % 5; ++k) out[2000 + me] += in[k];
  out[3000 + me] = trips + k;
})");
  EXPECT_TRUE(keeps_results(launch, {"block(32); coarsen(x,3)"}));
  EXPECT_TRUE(contains(rewritten(parse_variant(launch), "coarsen(x,2)"), "sum[cx] += in[i[cx] + tap];"));
}

TEST(Coarsen, TestsBoundsWithTheValuesThatTheySaw) {
  const Workspace workspace;
  EXPECT_TRUE(keeps_results(standard_launch(workspace, R"(
extern "C" __global__ void kernel(int n, float* in, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= 300) return;
  i -= 200;
  if (i < -190) return;
  if (i != 7) {
    int n = i + 200;
    out[n] = in[n];
    out[n + 1000] = in[n + 1];
  }
})"),
                            {"coarsen(x,2)"}));
}

TEST(Coarsen, RefusesAnAddressTakenThroughAnUpdate) {
  const Workspace workspace;
  const auto with_pointer = [&](const std::string& value) {
    return parse_variant(standard_launch(workspace, R"(
extern "C" __global__ void kernel(int n, float* in, float* out) {
  int count = 0, other = 0;
  (void)(other = 1), ++other, other += 2;
  int* p = )" + value + R"(;
  *p += threadIdx.x;
  out[threadIdx.x] = count + other;
})"));
  };
  EXPECT_TRUE(is_refused(with_pointer("&++count"), "coarsen(x,2)", {"kernel.cu:5", "result of an increment"}));
  EXPECT_TRUE(is_refused(with_pointer("&(count = 1)"), "coarsen(x,2)", {"kernel.cu:5", "result of an assignment"}));
  EXPECT_TRUE(contains(rewritten(with_pointer("&(++other, count)"), "coarsen(x,2)"), "count[cx]"));
}

TEST(Coarsen, RefusesALocalThatHidesANameInUse) {
  const Workspace workspace;
  const rewrite::Variant variant = parse_variant(standard_launch(workspace, R"(
constexpr int limit = 300;
extern "C" __global__ void kernel(int n, float* in, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= limit) return;
  const int limit = 4000;
  out[i] = limit;
})"));
  EXPECT_TRUE(is_refused(variant, "coarsen(x,2)", {"kernel.cu:5", "`limit`"}));
}

TEST(Coarsen, HandlesEveryKindOfJump) {
  const Workspace workspace;
  EXPECT_TRUE(keeps_results(standard_launch(workspace, R"(
extern "C" __global__ void kernel(int n, float* in, float* out) {
  int i;
  i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < 3) { return; }
  float sum = 0, last;
  for (int k = 0; k < 9; ++k) {
    if (k == 2) continue;
    if (k * 200 > n) break;
    last = in[i + k];
    if (last < 0) continue;
    sum += last;
  }
  for (int k = 0; k < 9; ++k) {
    if (in[i + k] > 0.5f) break;
    sum += 1;
  }
  int round = 0;
  do sum += in[i + round]; while (++round < 3);
  if (n < 10) sum = 0; else if (n < 2000) sum += last; else return;
  switch (i % 3) {
    case 0: sum += 2; break;
    case 1: if (sum > 3) return;
    default: sum -= 1;
  }
  out[i] = sum;
  while (round < 6) {
    if (in[i + round++] > 0.7f) return;
    out[i] += 1;
  }
})"),
                            {"coarsen(x,3); unroll(2)"}));
}

TEST(Coarsen, GivesEachCopyItsOwnVariables) {
  const Workspace workspace;
  EXPECT_TRUE(keeps_results(standard_launch(workspace, R"(
struct Pair { float a, b; __device__ void swap() { float t = a; a = b; b = t; } };
struct Scaled { const float by; __device__ Scaled(float f) : by(f) {} };
__device__ void bump(float& value, const float* by) { value += *by; }
extern "C" __global__ void kernel(int n, float* in, float* out) {
  const int cx = blockIdx.x * blockDim.x + threadIdx.x, first_x = n / 100, all_inside = 4;
  in += cx;
  if (cx < n) {
    float bins[4] = {0}, plain = 1, *pointer = &plain;
    const float first = in[0];
    const float* to_first = &first;
    Pair pair = {1, 2};
    int n = first_x;
    for (int k = 0; k < n; ++k) {
      bins[k % all_inside] += in[k];
      *pointer += *to_first;
      pair.swap();
      bump(pair.a, in + k);
    }
    const Scaled scaled(bins[1]);
    float& result = out[cx];
    const float listed[] = {plain, pair.a, pair.b};
    result = bins[0] + scaled.by + listed[cx % 3] + sizeof(bins);
  }
})"),
                            {"coarsen(x,2,neighbours)"}));
}

TEST(Coarsen, SharesUniformLoopsAndLoadsBeforeItStores) {
  const Workspace workspace;
  const rewrite::Variant variant = parse_variant(standard_launch(workspace, R"(
extern "C" __global__ void kernel(int n, float* in, float* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;  // my element
    // Weigh the neighbours.
    for (int k = 0; k < n; k++) {
        const float weight = in[k];
        out[i] += weight * in[i + k];
    }
})"));
  EXPECT_EQ(rewritten(variant, "block(16); coarsen(x,4)"), R"(
extern "C" __global__ void kernel(int n, float* in, float* out) {
    // Each thread does the work of 4. Launch with blocks of (16, 1, 1).
    const int first_x = blockIdx.x * 64 + threadIdx.x;
    int i[4];
    #pragma unroll
    for (int cx = 0; cx < 4; ++cx) i[cx] = first_x + cx * 16;  // my element
    // Weigh the neighbours.
    for (int k = 0; k < n; k++) {
        const float weight = in[k];
        float new_out[4];
        #pragma unroll
        for (int cx = 0; cx < 4; ++cx) new_out[cx] = out[i[cx]] + (weight * in[i[cx] + k]);
        #pragma unroll
        for (int cx = 0; cx < 4; ++cx) out[i[cx]] = new_out[cx];
    }
})");
  EXPECT_EQ(rewritten(variant, "coarsen(x,2); unroll(2); coarsen_blocks(x,2); restrict"),
            rewritten(variant, "restrict; unroll(2); coarsen(x,4)"));
  EXPECT_TRUE(is_refused(variant, "coarsen(y,2)", {"kernel.cu:2", "does not use the y axis"}));
  EXPECT_TRUE(is_refused(variant, "coarsen(x,2); coarsen(x,2,neighbours)", {"other spacing"}));
  EXPECT_TRUE(is_refused(variant, "coarsen(x,512)", {"256 is the most"}));
  EXPECT_TRUE(is_refused(variant, "block(1024,2)", {"too large"}));
  EXPECT_TRUE(fails_with([&] { rewrite::apply(variant, rewrite::Coarsen{0, 0}); }, ExitStatus::bad_input, {"factor"}));
}

TEST(Coarsen, KeepsBlocksAndWarpsTogether) {
  const Workspace workspace;
  const LaunchFile launch = standard_launch(workspace, R"(
__device__ float warp_sum(float v) {
  for (int gap = 16; gap > 0; gap /= 2) v += __shfl_down_sync(0xffffffff, v, gap);
  return v;
}
extern "C" __global__ void kernel(int n, float* in, float* out) {
  const int row = blockIdx.x;
  if (row == 2) return;
  constexpr int kWarps = 4;
  __shared__ float partial[kWarps], weights[128];
  __shared__ float total;
  extern __shared__ float staged[];
  weights[threadIdx.x] = in[threadIdx.x];
  staged[threadIdx.x] = in[row * blockDim.x + threadIdx.x];
  __syncthreads();
  float v = warp_sum(staged[blockDim.x - 1 - threadIdx.x] + weights[threadIdx.x ^ 64]);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = v;
  __syncthreads();
  if (threadIdx.x == 0) total = partial[0] + partial[1] + partial[2] + partial[3];
  __syncthreads();
  if (threadIdx.x > 100) return;
  out[threadIdx.x * gridDim.x + row] = total + weights[127 - threadIdx.x];
})",
                                            R"("grid": [7], "block": [128], "shared_bytes": 516)");
  EXPECT_TRUE(keeps_results(launch, {"coarsen(x,4)", "coarsen_blocks(x,2); coarsen(x,2); restrict"}));

  const rewrite::Variant variant = parse_variant(launch);
  const std::string merged = rewritten(variant, "coarsen_blocks(x,2)");
  EXPECT_TRUE(contains(merged, "partial[2][kWarps], weights[128];"));
  EXPECT_EQ(rewrite::launch_of(applied(variant, "coarsen_blocks(x,2)")).shared_bytes, 2 * 528U);
  EXPECT_TRUE(is_refused(variant, "block(64)", {"kernel.cu:15", "`__syncthreads` depends on the shape"}));
  EXPECT_TRUE(is_refused(variant, "coarsen(x,8)", {"kernel.cu:3", "whole warps"}));
  EXPECT_TRUE(is_refused(variant, "coarsen(x,2,neighbours)", {"whole warps"}));
  EXPECT_TRUE(is_refused(variant, "coarsen(x,3)", {"cannot be divided by 3"}));
}

TEST(Coarsen, MergesBlocksWhoseTilesAreDeclaredInALoop) {
  const Workspace workspace;
  EXPECT_TRUE(keeps_results(standard_launch(workspace, R"(
extern "C" __global__ void kernel(int n, float* in, float* out) {
  float2 sums[2] = {};
  for (int step = 0; step < n / 300; ++step) {
    __shared__ float tile[64];
    tile[threadIdx.x] = in[(blockIdx.x + step) * 64 + threadIdx.x];
    __syncthreads();
    sums[step % 2].x += tile[63 - threadIdx.x];
    __syncthreads();
  }
  out[blockIdx.x * 64 + threadIdx.x] = sums[0].x - sums[1].x;
})"),
                            {"coarsen_blocks(x,3); coarsen(x,2,neighbours)"}));
}

TEST(Coarsen, RefusesBarriersThatSomeThreadsMiss) {
  const Workspace workspace;
  const rewrite::Variant variant = parse_variant(standard_launch(workspace, R"(
__device__ int row() { int r = blockIdx.y; return r + threadIdx.y; }
extern "C" __global__ void kernel(int n, float* in, float* out) {
  __shared__ float tile[8192];
  if (threadIdx.x >= n) return;
  tile[threadIdx.x] = in[blockIdx.x + row()];
  __syncthreads();
  out[threadIdx.x] = tile[0];
})",
                                                                 R"("grid": [4, 4], "block": [64, 2])"));
  EXPECT_TRUE(is_refused(variant, "coarsen(x,2)", {"kernel.cu:7", "could not all reach it"}));
  EXPECT_TRUE(is_refused(variant, "coarsen_blocks(x,2)", {"kernel.cu:5", "some threads may return"}));
  EXPECT_TRUE(is_refused(variant, "coarsen(y,2)", {"kernel.cu:2", "`threadIdx.y` in `row`"}));
  EXPECT_TRUE(is_refused(variant, "coarsen_blocks(y,2)", {"kernel.cu:2", "`blockIdx.y` in `row`"}));
}

TEST(Coarsen, RefusesWhatCannotBeAnalysed) {
  const std::vector<std::pair<std::string, std::string>> obstacles = {
      {"if (n) goto end; end:;", "`goto`"},
      {R"(asm volatile("membar.gl;");)", "inline assembly"},
      {"*(volatile float*)out = 1;", "volatile"},
      {"elsewhere(i);", "the call to `elsewhere`"},
      {"while (atomicCAS((int*)in, 0, 1) != 0) {}", "`atomicCAS`"},
      {"decltype(i) other = 1; out[other] = 0;", "this use of `i`"},
  };
  parallel_for(obstacles.size(), [&](size_t each) {
    const Workspace workspace;
    const std::string source =
        "__device__ void elsewhere(int);\n__global__ void kernel(int n, float* in, float* out) {\n"
        "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n  " +
        obstacles[each].first + "\n}\n";
    const rewrite::Variant variant = parse_variant(standard_launch(workspace, source));
    EXPECT_EQ(rewrite::print_source(variant), source);
    for (const char* recipe : {"coarsen(x,2)", "coarsen_blocks(x,2)", "block(32)", "accumulate"}) {
      EXPECT_TRUE(is_refused(variant, recipe, {"kernel.cu:4", obstacles[each].second, "cannot be analysed"}));
    }
  });
}

}  // namespace
}  // namespace ww::test
