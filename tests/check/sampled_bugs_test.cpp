#include "check/sampled_bugs.hpp"

#include <gtest/gtest.h>

#include "emulator/kernels.hpp"

namespace ww::test {
namespace {

TEST(SampledBugs, ARaceIsFoundAfterALongLoopWithABarrier) {
  const Kernels kernels(R"(extern "C" __global__ void late(int* data) {
  for (int i = 0; i < 400000; ++i) {
    data[threadIdx.x] = i;
    __syncthreads();
  }
  data[0] = threadIdx.x;
})");
  const Launch launch = kernels.launch("late", 1, 64, R"({"name": "data", "type": "i32", "count": 64})");
  const std::vector<check::Finding> findings = check::find_races_in_sample(launch);
  ASSERT_FALSE(findings.empty());
  EXPECT_EQ(findings.front().bug, check::Bug::global_race);
}

}  // namespace
}  // namespace ww::test
