#include "device/emulated.hpp"

#include "support/workspace.hpp"

namespace ww::test {
namespace {

TEST(EmulatedDevice, RunsFromTheInitialMemoryEachTimeButDoesNotMeasure) {
  const Workspace workspace;
  const Launch launch = prepare_launch(workspace.launch(R"(
      __device__ char last[1];
      __global__ void kernel(char* x) { last[0] = x[1] += 5; })",
                                                        R"("grid": 1, "block": 1,
      "args": [{"name": "x", "type": "i8", "count": 2, "fill": {"kind": "ramp"}, "output": true}],
      "globals": [{"name": "last", "type": "i8", "count": 1, "output": true}])"),
                                       90);
  const std::unique_ptr<device::Device> emulator = device::open_emulator();
  emulator->run(launch);
  const std::vector<device::Output> outputs = emulator->run(launch);
  ASSERT_EQ(outputs.size(), 2);
  EXPECT_EQ(outputs[0].bytes, (std::vector{std::byte{0}, std::byte{6}}));
  EXPECT_EQ(outputs[1].name, "last");
  EXPECT_EQ(outputs[1].bytes, std::vector{std::byte{6}});
  EXPECT_TRUE(fails_with([&] { emulator->time(launch); }, ExitStatus::unsupported, {"predict"}));
}

}  // namespace
}  // namespace ww::test
