#include "machine/machine.hpp"

#include <cuda_occupancy.h>

#include <random>

#include "machine/occupancy.hpp"
#include "support/workspace.hpp"

namespace ww::test {
namespace {

TEST(Machine, IsFoundByItsProductName) {
  EXPECT_EQ(load_machine("H200").id, "h200");
  EXPECT_EQ(load_machine("NVIDIA H100 80GB HBM3").id, "h100");
  EXPECT_EQ(load_machine("NVIDIA A100-SXM4-40GB").arch, 80);
  EXPECT_EQ(builtin_machine_for("NVIDIA H100 PCIe"), "");
  EXPECT_TRUE(fails_with([] { load_machine("h300x"); }, ExitStatus::bad_input, {"h300x", "h100"}));
}

TEST(Machine, AFileExtendsAnotherButNotItsValidation) {
  const Workspace workspace;
  const Machine machine = load_machine(workspace.write("mine.toml", "extends = \"h200\"\n[sm]\ncount = 100\n"));
  EXPECT_EQ(machine.sm.count, 100);
  EXPECT_EQ(machine.clock_mhz, 1980);
  EXPECT_EQ(machine.name, "NVIDIA H200 as changed by mine.toml");
  EXPECT_NE(machine.validation.find("not been checked"), std::string::npos);
}

TEST(Machine, MistakesAreReportedByLine) {
  const Workspace workspace;
  const auto refused = [&](const std::string& text, const std::vector<std::string>& phrases) {
    return fails_with([&] { load_machine(workspace.write("m.toml", text)); }, ExitStatus::bad_input, phrases);
  };
  EXPECT_TRUE(refused("extends = \"h200\"\n[l2]\nlatancy = 3", {"m.toml:3:", "`l2.latency`?"}));
  EXPECT_TRUE(refused("extends = \"h200\"\nsm.count = 0", {"m.toml:2:", "from 1"}));
  EXPECT_TRUE(refused("extends = \"h200\"\nclock_mhz = \"fast\"", {"m.toml:2:", "a number"}));
  EXPECT_TRUE(refused("name = \n", {"m.toml:1:", "TOML"}));
  EXPECT_TRUE(refused("name = \"x\"", {"lacks", "dram.latency"}));
  EXPECT_TRUE(refused("extends = \"m.toml\"", {"extends itself"}));
}

int blocks_by_nvidia(const BlockNeeds& needs, int major, size_t shared_kib) {
  cudaOccDeviceProp device;
  device.computeMajor = major;
  device.maxThreadsPerBlock = 1024;
  device.maxThreadsPerMultiprocessor = 2048;
  device.regsPerBlock = device.regsPerMultiprocessor = 65536;
  device.warpSize = 32;
  device.sharedMemPerBlock = 48 * 1024;
  device.sharedMemPerMultiprocessor = shared_kib * 1024;
  device.sharedMemPerBlockOptin = (shared_kib - 1) * 1024;
  device.reservedSharedMemPerBlock = 1024;
  device.numSms = 1;
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = 1024;
  kernel.numRegs = static_cast<int>(needs.registers);
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = device.sharedMemPerBlockOptin;
  const cudaOccDeviceState state;
  cudaOccResult result{};
  EXPECT_EQ(cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, static_cast<int>(needs.threads),
                                                    needs.shared_bytes),
            CUDA_OCC_SUCCESS);
  return result.activeBlocksPerMultiprocessor;
}

TEST(Occupancy, AgreesWithNvidiasCalculator) {
  std::seed_seq seed = {1};
  std::mt19937 random(seed);
  for (const auto& [id, major, shared_kib] : {std::tuple("h200", 9, 228U), std::tuple("a100", 8, 164U)}) {
    const Machine machine = load_machine(id);
    for (int trial = 0; trial < 2000; ++trial) {
      const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
      const BlockNeeds needs = {1 + below(1024), 8 + below(trial % 2 == 0 ? 248 : 40),
                                below((shared_kib - 1) * 1024) >> below(10)};
      ASSERT_EQ(occupancy_of(needs, machine).blocks, blocks_by_nvidia(needs, major, shared_kib))
          << id << ": " << needs.threads << " threads, " << needs.registers << " registers, " << needs.shared_bytes;
    }
  }
}

}  // namespace
}  // namespace ww::test
