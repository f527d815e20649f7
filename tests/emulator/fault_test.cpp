#include <algorithm>

#include "base/stoppable.hpp"
#include "emulator/kernels.hpp"

namespace ww::test {
namespace {

/// Each kernel takes `int n, int* data`. The tests expect these line numbers.
Launch launch_of(const std::string& kernel, int n) {
  static const Kernels kKernels(R"(#define KERNEL(name) extern "C" __global__ void name(int n, int* data)
KERNEL(writes) { data[int(blockIdx.x * 64 + threadIdx.x) + n] = 1; }
KERNEL(follows_null) { data[0] = **(int**)data; }
KERNEL(misaligned) { data[0] = *(int*)((char*)data + (threadIdx.x == 5 ? n : 0)); }
KERNEL(in_shared) { __shared__ volatile int s[64]; s[threadIdx.x + n] = 1; }
KERNEL(in_local) { int a[64] = {}; a[data[0]] = 1; data[1] = a[threadIdx.x == 9 ? n : 0]; }
__constant__ int table[64];
KERNEL(in_constant) { data[0] = table[threadIdx.x + n]; }
KERNEL(endless) {
  for (unsigned i = 0; i != n; i += 2) ((volatile int*)data)[0] = i;
}
KERNEL(deadlocks) { if (threadIdx.x < 32) asm volatile("bar.sync 1, 64;"); else asm volatile("bar.sync 2, 64;"); }
KERNEL(traps) { if (threadIdx.x == n) __trap(); }
KERNEL(endless_together) { while (((volatile int*)data)[0] != n) { __syncthreads(); data[1 + threadIdx.x] = 1; } }
KERNEL(endless_by_table) { asm volatile("{ .reg .u32 state; table: .branchtargets a, b, c, d, done;"
  "a: ld.volatile.u32 state, [%0]; brx.idx state, table; b: st.volatile.u32 [%0], 2; bra a;"
  "c: st.volatile.u32 [%0], 3; bra a; d: st.volatile.u32 [%0], 1; bra a; done: }" :: "l"(data)); }
)");
  const std::string args =
      fmt::format(R"({{"name": "n", "type": "i32", "value": {}}}, {{"name": "data", "type": "i32", "count": 128}})", n);
  return kKernels.launch(kernel, 2, 64, args);
}

testing::AssertionResult faults(const std::string& kernel, int n, const std::vector<std::string>& phrases) {
  const auto run = [&] { emulator::run_launch(launch_of(kernel, n), {.instruction_limit = 100'000}); };
  return fails_with(run, emulator::KernelFault("").status(), phrases);
}

TEST(Fault, AWildAddressNamesTheBufferIndexThreadAndLine) {
  EXPECT_NO_THROW(emulator::run_launch(launch_of("writes", 0)));
  EXPECT_TRUE(faults("writes", 1,
                     {"kernel.cu:2: thread (63, 0, 0) of block (1, 0, 0) writes 4 bytes at data[128]",
                      "`data` has 128 elements of i32"}));
  EXPECT_TRUE(faults("writes", -3, {"thread (0, 0, 0) of block (0, 0, 0) writes 4 bytes at data[-3]"}));
  EXPECT_TRUE(faults("follows_null", 0, {"kernel.cu:3: ", "reads 4 bytes at address 0x0, which is in no buffer"}));
}

TEST(Fault, AMisalignedAddress) {
  EXPECT_TRUE(faults("misaligned", 6, {"kernel.cu:4: thread (5, 0, 0)", "misaligned address, 2 past a multiple of 4"}));
}

TEST(Fault, SharedMemoryOutOfBounds) {
  EXPECT_TRUE(faults("in_shared", 1, {"kernel.cu:5: thread (63, 0, 0)", "byte 256 of shared memory", "has 256 bytes"}));
  EXPECT_TRUE(faults("in_shared", -1, {"thread (0, 0, 0)", "byte -4 of shared memory"}));
}

TEST(Fault, LocalMemoryOutOfBounds) {
  EXPECT_TRUE(faults("in_local", 64, {"kernel.cu:6: thread (9, 0, 0)", "stack, out of bounds"}));
}

TEST(Fault, ConstantMemoryOutOfBounds) {
  EXPECT_TRUE(faults("in_constant", 1, {"kernel.cu:8: thread (63, 0, 0)", "byte 256 of constant memory"}));
}

TEST(Fault, AnEndlessLoop) {
  EXPECT_TRUE(faults("endless", 1, {"kernel.cu:10: ", "endless loop", "--max-instructions"}));
  EXPECT_TRUE(faults("endless_together", 1, {"kernel.cu:14: ", "endless loop", "--max-instructions"}));
  EXPECT_TRUE(faults("endless_by_table", 1, {"kernel.cu:17: ", "endless loop", "--max-instructions"}));
}

struct IdleObserver : emulator::Observer {
  void on_instruction(emulator::Context& /*context*/, uint32_t /*pc*/, emulator::Mask /*lanes*/) override {}
};

TEST(Fault, CodeThatRunsPastItsEndIsRefused) {
  const Launch launch = launch_of("writes", 0);
  const sass::Program whole = sass::disassemble(*launch.cubin, *launch.kernel);
  ASSERT_EQ(whole.instructions.back().opcode, "NOP");
  IdleObserver observer;
  for (const size_t target : {whole.instructions.size() - 1, whole.instructions.size()}) {
    sass::Program damaged = whole;
    sass::Instruction jump = *std::ranges::find(whole.instructions, "BRA", &sass::Instruction::opcode);
    jump.operands.back().value = static_cast<int64_t>(target);
    damaged.instructions.front() = jump;
    DeviceMemory memory(launch);
    for (emulator::Observer* watcher : std::array<emulator::Observer*, 2>{nullptr, &observer}) {
      const auto run = [&] {
        const emulator::Code code(launch, damaged, memory);
        emulator::Block(code).run({0, 0, 0}, watcher);
      };
      EXPECT_TRUE(fails_with(run, ExitStatus::bad_input, {"past the end of the code", "damaged"}));
    }
  }
}

TEST(Fault, ALowLimitHoldsUnderAnObserverToo) {
  IdleObserver observer;
  const Launch launch = launch_of("endless_together", 1);
  const auto run = [&] { emulator::run_launch(launch, {.instruction_limit = 100'000, .observer = &observer}); };
  EXPECT_TRUE(fails_with(run, ExitStatus::bad_input, {"endless loop", "has executed 1000"}));
}

TEST(Fault, TheLimitEndsNoKernelThatHasNoLoop) {
  EXPECT_NO_THROW(emulator::run_launch(launch_of("writes", 0), {.instruction_limit = 1}));
}

TEST(Fault, ALoopWithNoLimitCanBeStopped) {
  for (const char* kernel : {"endless", "endless_together"}) {
    const Launch launch = launch_of(kernel, 1);
    const auto run = [&] { emulator::run_launch(launch, {.instruction_limit = UINT64_MAX}); };
    EXPECT_THROW(run_stoppably(run, [] { return true; }), Stopped);
  }
}

TEST(Fault, ADeadlock) {
  EXPECT_TRUE(faults("deadlocks", 0, {"kernel.cu:12: ", "waits for threads that never arrive"}));
}

TEST(Fault, ATrap) {
  EXPECT_TRUE(faults("traps", 40, {"kernel.cu:13: thread (40, 0, 0)", "executes a trap"}));
}

/// Runs `writes` after altering its store.
void run_altered(const std::function<void(sass::Instruction&)>& alter) {
  const Launch launch = launch_of("writes", 0);
  sass::Program program = sass::disassemble(*launch.cubin, *launch.kernel);
  alter(*std::ranges::find(program.instructions, "STG", &sass::Instruction::opcode));
  DeviceMemory memory(launch);
  const emulator::Code code(launch, program, memory);
  emulator::Block(code).run({0, 0, 0});
}

TEST(Refusal, NamesAnUnknownOpcode) {
  const auto run = [] { run_altered([](sass::Instruction& store) { store.opcode = "FROB"; }); };
  EXPECT_TRUE(fails_with(run, ExitStatus::unsupported, {"kernel.cu:2: ", "the instruction FROB"}));
}

TEST(Refusal, NamesAnUnknownModifier) {
  const auto run = [] { run_altered([](sass::Instruction& store) { store.modifiers.emplace_back("TWICE"); }); };
  EXPECT_TRUE(fails_with(run, ExitStatus::unsupported, {"kernel.cu:2: ", "the modifier .TWICE"}));
}

TEST(Refusal, WaitsUntilALaneGetsThere) {
  EXPECT_NO_THROW(run_altered([](sass::Instruction& store) {
    store.opcode = "FROB";
    store.guard.inverted = true;
  }));
}

}  // namespace
}  // namespace ww::test
