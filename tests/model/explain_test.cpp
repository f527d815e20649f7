#include "model/explain.hpp"

#include "support/workspace.hpp"

namespace ww::test {
namespace {

/// Each branch is built to be limited by one thing, on its own line.
const std::string kSource = R"(__global__ void kernel(int which, int n, float* data, double* wide) {
  __shared__ float tile[1024];
  const unsigned t = blockIdx.x * blockDim.x + threadIdx.x;
  float x = t;
  double y = t;
  if (which == 0) for (int i = 0; i < n; ++i) x += ((volatile float*)tile)[threadIdx.x % 32 * 32];
  if (which == 1) for (int i = 0; i < n; ++i) x = exp2f(__log2f(x));
  if (which == 2) for (int i = 0; i < n; ++i) y = fma(y, y, 0.5);
  if (which == 3) for (int i = 0; i < n; ++i) atomicAdd(data, 1.0f);
  if (which == 4) for (int i = 0; i < n; ++i) x += ((float4*)data)[i * gridDim.x * blockDim.x + t].x;
  if (which == 5) for (int i = 0; i < n; ++i) x += data[(threadIdx.x % 32 * 32 + i) % 1024];
  if (which == 6) for (int i = 0; i < n; ++i) x = data[__float_as_int(x) + i * 1024];
  if (x < 0 || y < 0) wide[t] = x + y;
})";

struct Planted {
  int which;
  int iterations;
  std::string shape;
  model::Resource bottleneck;
};

model::Explanation explain(const Planted& planted) {
  static const Workspace kWorkspace;
  const LaunchFile file = kWorkspace.launch(
      kSource,
      planted.shape + R"(, "args": [{"name": "which", "type": "i32", "value": )" + std::to_string(planted.which) +
          R"(}, {"name": "n", "type": "i32", "value": )" + std::to_string(planted.iterations) +
          R"(}, {"name": "data", "type": "f32", "count": 1e8}, {"name": "wide", "type": "f64", "count": 1e6}])");
  return model::explain(model::Model(prepare_launch(file, 90), load_machine("h200"), false, {.trace_entries = 1e5}));
}

TEST(Explain, NamesAPlantedBottleneckAndItsLine) {
  using enum model::Resource;
  const std::string full = R"("grid": 1056, "block": 256)";
  for (const Planted& planted :
       {Planted{0, 256, full, shared_bandwidth}, Planted{1, 256, full, special}, Planted{2, 1024, full, fp64},
        Planted{3, 16, full, atomics}, Planted{4, 64, full, dram_bandwidth}, Planted{5, 256, full, l1_bandwidth},
        Planted{6, 256, R"("grid": 1, "block": 1)", dram_latency}}) {
    const model::Explanation explanation = explain(planted);
    EXPECT_EQ(info_of(explanation.bottleneck()).key, info_of(planted.bottleneck).key);
    EXPECT_EQ(explanation.blamed.at(0).source.line, 6 + planted.which);
  }
}

TEST(Explain, BlamesTheLaunchWhenThereIsNoWork) {
  EXPECT_EQ(explain({7, 0, R"("grid": 1, "block": 32)", {}}).bottleneck(), model::Resource::launch_overhead);
  EXPECT_EQ(explain({7, 0, R"("grid": 30000, "block": 32)", {}}).bottleneck(), model::Resource::block_dispatch);
}

}  // namespace
}  // namespace ww::test
