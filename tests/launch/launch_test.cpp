#include "launch/launch.hpp"

#include <algorithm>

#include "launch/address_space.hpp"
#include "launch/buffer_types.hpp"
#include "launch/compiler.hpp"
#include "sass/program.hpp"
#include "support/workspace.hpp"

namespace ww::test {
namespace {

const std::string kScale =
    R"(__global__ void kernel(int n, float a, float* x) { if (threadIdx.x < n) x[threadIdx.x] *= a; })";
const std::string kArguments = R"("args": [
  {"name": "n", "type": "i32", "value": 8},
  {"name": "a", "type": "f32", "value": 2},
  {"name": "x", "type": "f32", "count": 8}])";

testing::AssertionResult refused(const std::string& source, const std::string& members,
                                 const std::vector<std::string>& phrases) {
  const Workspace workspace;
  return fails_with([&] { prepare_launch(workspace.launch(source, members), 90); }, ExitStatus::bad_input, phrases);
}

TEST(Launch, ReadsTheKernelsSignatureAndCode) {
  const Workspace workspace;
  for (const int arch : {80, 90}) {
    const Launch launch = prepare_launch(workspace.launch(kScale, R"("grid": 1, "block": 32, )" + kArguments), arch);
    EXPECT_EQ(launch.arch(), arch);
    EXPECT_EQ(launch.kernel->name, "kernel");
    EXPECT_EQ(launch.kernel->parameter_base, arch == 80 ? 0x160 : 0x210);
    ASSERT_EQ(launch.kernel->parameters.size(), 3);
    EXPECT_EQ(launch.kernel->parameters[2].offset, 8);
    const sass::Program program = sass::disassemble(*launch.cubin, *launch.kernel);
    EXPECT_EQ(std::ranges::count(program.instructions, "FMUL", &sass::Instruction::opcode), 1);
  }
}

TEST(Launch, ACompileErrorGivesItsLine) {
  EXPECT_TRUE(
      refused("__global__ void kernel() {\n  oops();\n}", R"("grid": 1, "block": 1)", {"kernel.cu:2:", "oops"}));
}

TEST(Launch, AnUnknownKernelGetsASuggestion) {
  EXPECT_TRUE(refused("__global__ void kernal() {}", R"("grid": 1, "block": 1)", {"launch.json:1:", "`kernal`?"}));
}

TEST(Launch, ArgumentsMustFitTheSignature) {
  EXPECT_TRUE(refused(kScale, R"("grid": 1, "block": 1)", {"takes 3 arguments", "32-bit integer, float, pointer"}));
  std::string swapped = kArguments;
  swapped.replace(swapped.find("f32"), 3, "i32");
  EXPECT_TRUE(refused(kScale, R"("grid": 1, "block": 1, )" + swapped, {"launch.json:3:", "`a`", "is a float"}));
}

TEST(Launch, ABufferOfAnotherTypeThanItsPointerIsWarnedOf) {
  const Workspace workspace;
  const std::string source = R"(
    template <class A, class B> struct Pair { A a; B b; };
    template <int N> __global__ void kernel(Pair<int, float>* pairs, const float* x, unsigned* y) { *y = *x; }
    template __global__ void kernel<2>(Pair<int, float>*, const float*, unsigned*);)";
  const auto warnings = [&](const std::string& x, const std::string& y) {
    const std::string members = R"("grid": 1, "block": 1, "args": [
      {"name": "pairs", "type": "f64", "count": 1, "output": true},
      {"name": "x", "type": ")" +
                                x + R"(", "count": 4, "fill": {"kind": "ramp"}},
      {"name": "y", "type": ")" +
                                y + R"(", "count": 4, "output": true}])";
    return type_warnings(prepare_launch(workspace.launch(source, members), 90));
  };
  EXPECT_TRUE(warnings("f32", "i32").empty());
  EXPECT_TRUE(warnings("u32", "i8").empty());
  EXPECT_TRUE(warnings("u8", "f32").empty());
  const std::vector<std::string> both = warnings("f64", "i64");
  ASSERT_EQ(both.size(), 2);
  EXPECT_TRUE(both[0].starts_with("`x` holds f64, but parameter 2 of `kernel<2>` points to f32")) << both[0];
  EXPECT_TRUE(both[1].starts_with("`y` holds i64")) << both[1];
}

TEST(Launch, WhatAGpuWouldRefuseIsRefused) {
  EXPECT_TRUE(refused(kScale, R"("grid": 1, "block": [64, 32], )" + kArguments, {"2048 threads", "at most 1024"}));
  EXPECT_TRUE(refused(kScale, R"("grid": [1, 65536], "block": 1, )" + kArguments, {"y size is 65536"}));
  EXPECT_TRUE(refused(kScale, R"("grid": 1, "block": 1, "shared_bytes": 232449, )" + kArguments, {"allows 232448"}));
  EXPECT_TRUE(refused("__global__ void __launch_bounds__(64) kernel() {}", R"("grid": 1, "block": 65)", {"allows 64"}));
}

TEST(AddressSpace, NoAllocationHidesManagedMemory) {
  AddressSpace space;
  constexpr uint64_t kHostAddress = 0x7f1234567000;
  const Allocation& managed = space.allocate({.name = "managed", .size = 64, .address = kHostAddress}, Fill());
  for (int i = 0; i < 300; ++i) {
    space.allocate({.name = "variable", .size = 4}, Fill());
  }
  EXPECT_EQ(space.near(kHostAddress), &managed);
}

TEST(Compiler, TheCacheNoticesAChangedHeader) {
  const Workspace workspace;
  const LaunchFile file = workspace.launch("#include \"my size.h\"\n__device__ char table[SIZE * TIMES];",
                                           R"("grid": 1, "block": 1, "defines": {"TIMES": 2})");
  for (const int size : {3, 5, 3}) {
    workspace.write("my size.h", "#define SIZE " + std::to_string(size));
    EXPECT_EQ(sass::Cubin(compile_cubin(file, 90)).variables.at(0).size, 2 * size);
  }
}

TEST(Compiler, AMacrosValueStaysText) {
  const Workspace workspace;
  const LaunchFile file = workspace.launch(
      "__device__ char text[] = TEXT;", R"json("grid": 1, "block": 1, "defines": {"TEXT": "\"$(echo a), `b`\""})json");
  EXPECT_STREQ(sass::Cubin(compile_cubin(file, 90)).variables.at(0).initial.c_str(), "$(echo a), `b`");
}

}  // namespace
}  // namespace ww::test
