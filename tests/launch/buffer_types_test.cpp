#include "launch/buffer_types.hpp"

#include "support/workspace.hpp"

namespace ww::test {
namespace {

TEST(BufferTypes, OnlyABufferThatWouldBeMisreadIsWarnedOf) {
  const Workspace workspace;
  const LaunchFile file = workspace.launch(R"(template <typename Function>
__global__ void kernel(int* counts, int4* copied, const float* misread, Function* function) {}
template __global__ void kernel(int*, int4*, const float*, void (*)(float*, float*, float*, float*));)",
                                           R"("grid": 1, "block": 1, "args": [
    {"name": "counts", "type": "i32", "count": 4, "output": true},
    {"name": "copied", "type": "f32", "count": 4, "output": true},
    {"name": "misread", "type": "f64", "count": 4, "output": true},
    {"name": "function", "type": "u64", "value": 0}])");
  const std::vector<std::string> warnings = type_warnings(prepare_launch(file, kDefaultArch));
  ASSERT_EQ(warnings.size(), 1);
  EXPECT_TRUE(warnings[0].starts_with("`misread` holds f64, but parameter 3")) << warnings[0];
}

}  // namespace
}  // namespace ww::test
