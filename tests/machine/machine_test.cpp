#include "machine/machine.hpp"

#include <cuda_occupancy.h>

#include <map>
#include <random>

#include "launch/arch_limits.hpp"
#include "machine/occupancy.hpp"
#include "support/workspace.hpp"

namespace ww::test {
namespace {

TEST(Machine, IsFoundByItsProductName) {
  const std::map<std::string, std::string> ids = {{"H200", "h200"},
                                                  {"NVIDIA H100 80GB HBM3", "h100"},
                                                  {"h100-sxm", "h100"},
                                                  {"NVIDIA A100-SXM4-40GB", "a100"},
                                                  {"NVIDIA A100-SXM4-80GB", "a100-80gb"},
                                                  {"NVIDIA A100-PCIE-40GB", "a100-pcie-40gb"},
                                                  {"NVIDIA A100 80GB PCIe", "a100-pcie-80gb"},
                                                  {"NVIDIA GH200 480GB", "gh200"},
                                                  {"NVIDIA GeForce RTX 4090", "rtx4090"},
                                                  {"GeForce RTX 2080 Ti", "rtx2080ti"},
                                                  {"RTX_2080_Ti", "rtx2080ti"},
                                                  {"2080ti", "rtx2080ti"},
                                                  {"Tesla T4", "t4"},
                                                  {"NVIDIA RTX A6000", "a6000"},
                                                  {"rtxa4000", "a4000"},
                                                  {"NVIDIA L40S", "l40s"}};
  for (const auto& [name, id] : ids) {
    EXPECT_EQ(builtin_machine_for(name), id) << name;
  }
  for (const std::string& id : builtin_machines()) {
    EXPECT_EQ(load_machine(id).id, id);
    EXPECT_EQ(builtin_machine_for(load_machine(id).name), id);
  }
}

TEST(Machine, ASimilarProductIsNotTakenForIt) {
  for (const char* name :
       {"NVIDIA H100 PCIe", "NVIDIA H200 NVL", "NVIDIA GeForce RTX 4090 Laptop GPU", "NVIDIA GeForce RTX 3090 Ti",
        "NVIDIA RTX 6000 Ada Generation", "NVIDIA GeForce RTX 2080", "NVIDIA GeForce RTX 4090 D", "NVIDIA A10G",
        "NVIDIA A100-SXM4-40GB MIG 1g.5gb", "NVIDIA GH200 144G HBM3e", "NVIDIA RTX A4000 Laptop GPU", "NVIDIA", ""}) {
    EXPECT_EQ(builtin_machine_for(name), "") << name;
  }
  EXPECT_TRUE(fails_with([] { load_machine("h300x"); }, ExitStatus::bad_input, {"h300x", "h100"}));
}

TEST(Machine, AgreesWithItsBoardAndItsArchitecture) {
  for (const std::string& id : builtin_machines()) {
    const Machine machine = load_machine(id);
    const double rated_gb_per_s = 2 * machine.board.memory_clock_mhz * machine.board.memory_bus_bits / 8 / 1000;
    EXPECT_LT(machine.dram.read_gb_per_s, rated_gb_per_s) << id;
    EXPECT_GT(machine.dram.read_gb_per_s, 0.75 * rated_gb_per_s) << id;
    EXPECT_LE(machine.l2.usable_mib, machine.board.l2_mib) << id;
    EXPECT_LT(machine.profiler.clock_mhz, machine.clock_mhz) << id;
    EXPECT_EQ(machine.sm.carveouts_kib.back() * 1024 - machine.sm.reserved_shared_bytes,
              most_shared_bytes(machine.arch))
        << id;
  }
}

TEST(Machine, APastedFileIsRead) {
  const Workspace workspace;
  const Machine machine = load_machine(workspace.write(
      "pasted.toml",
      "```toml\rextends\u00a0= \"h100\"\rname = \"a\u00a0b\"\rclock_mhz = \"1500\"\revidence = \"None\"\r```"));
  EXPECT_EQ(machine.clock_mhz, 1500);
  EXPECT_EQ(machine.name, "a\u00a0b");
}

TEST(Machine, AFileFromTheFirstReleaseStillOpens) {
  const Machine machine = load_machine(repository("tests/machine/first_release.toml"));
  EXPECT_EQ(machine.sm.count, 132);
  EXPECT_EQ(machine.board.l2_mib, 60);
  EXPECT_EQ(machine.profiler.clock_mhz, 1980);
  EXPECT_EQ(machine.profiler.overhead_us, load_machine("h200").profiler.overhead_us);
  EXPECT_EQ(machine.evidence, Machine::Evidence::none);
}

TEST(Machine, ANewClockHoldsUnderTheProfilerTooUnlessTheFileSaysOtherwise) {
  const Workspace workspace;
  const auto profiler_clock = [&](const std::string& text) {
    return load_machine(workspace.write("m.toml", "extends = \"RTX 3090\"\n" + text)).profiler.clock_mhz;
  };
  EXPECT_EQ(profiler_clock(""), 1395);
  EXPECT_EQ(profiler_clock("clock_mhz = 1000"), 1000);
  EXPECT_EQ(profiler_clock("clock_mhz = 1000\nprofiler.clock_mhz = 900"), 900);
}

TEST(Machine, AFileExtendsAnotherButNotItsValidation) {
  const Workspace workspace;
  const Machine machine = load_machine(workspace.write("mine.toml", "extends = \"h200\"\n[sm]\ncount = 100\n"));
  EXPECT_EQ(machine.sm.count, 100);
  EXPECT_EQ(machine.clock_mhz, 1980);
  EXPECT_EQ(machine.name, "NVIDIA H200 as changed by mine.toml");
  EXPECT_NE(machine.validation.find("not been checked"), std::string::npos);
  EXPECT_EQ(machine.evidence, Machine::Evidence::none);
  EXPECT_EQ(load_machine("h200").evidence, Machine::Evidence::recorded);
}

TEST(Machine, MistakesAreReportedByLine) {
  const Workspace workspace;
  const auto refused = [&](const std::string& text, const std::vector<std::string>& phrases) {
    return fails_with([&] { load_machine(workspace.write("m.toml", text)); }, ExitStatus::bad_input, phrases);
  };
  EXPECT_TRUE(refused("extends = \"h200\"\n[l2]\nlatancy = 3", {"m.toml:3:", "`l2.latency`?"}));
  EXPECT_TRUE(refused("extends = \"h200\"\nsm.count = 0", {"m.toml:2:", "from 1"}));
  EXPECT_TRUE(refused("extends = \"h200\"\nclock_mhz = \"fast\"", {"m.toml:2:", "a number"}));
  EXPECT_TRUE(refused("extends = \"h200\"\nevidence = \"yes\"", {"m.toml:2:", "published"}));
  EXPECT_TRUE(refused("extends = \"rtx409\"", {"`rtx4090`?"}));
  EXPECT_TRUE(refused("name = \n", {"m.toml:1:", "TOML"}));
  EXPECT_TRUE(refused("[.profiler]\n", {"m.toml:1:", "TOML"}));
  EXPECT_TRUE(refused("clock_mhzé = 1\n", {"m.toml:1:", "TOML"}));
  EXPECT_TRUE(refused("name = \"x\"", {"lacks", "dram.latency"}));
  EXPECT_TRUE(refused("extends = \"m.toml\"", {"extends itself"}));
}

/// From the table of compute capabilities in NVIDIA's programming guide.
struct Capability {
  int threads;
  uint32_t shared_kib;
  uint32_t reserved_kib;
};

const std::map<int, Capability> kCapabilities = {{75, {1024, 64, 0}},  {80, {2048, 164, 1}}, {86, {1536, 100, 1}},
                                                 {89, {1536, 100, 1}}, {90, {2048, 228, 1}}, {100, {2048, 228, 1}},
                                                 {120, {1536, 100, 1}}};

int blocks_by_nvidia(const BlockNeeds& needs, int arch) {
  const auto& [threads, shared_kib, reserved_kib] = kCapabilities.at(arch);
  cudaOccDeviceProp device;
  device.computeMajor = arch / 10;
  device.computeMinor = arch % 10;
  device.maxThreadsPerBlock = 1024;
  device.maxThreadsPerMultiprocessor = threads;
  device.regsPerBlock = device.regsPerMultiprocessor = 65536;
  device.warpSize = 32;
  device.sharedMemPerBlock = 48 * 1024;
  device.sharedMemPerMultiprocessor = shared_kib * 1024;
  device.sharedMemPerBlockOptin = (shared_kib - reserved_kib) * 1024;
  device.reservedSharedMemPerBlock = reserved_kib * 1024;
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
  for (const std::string& id : builtin_machines()) {
    const Machine machine = load_machine(id);
    for (int trial = 0; trial < 2000; ++trial) {
      const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
      const BlockNeeds needs = {1 + below(1024), 8 + below(trial % 2 == 0 ? 248 : 40),
                                below(most_shared_bytes(machine.arch)) >> below(10)};
      ASSERT_EQ(occupancy_of(needs, machine).blocks, blocks_by_nvidia(needs, machine.arch))
          << id << ": " << needs.threads << " threads, " << needs.registers << " registers, " << needs.shared_bytes;
    }
  }
}

}  // namespace
}  // namespace ww::test
