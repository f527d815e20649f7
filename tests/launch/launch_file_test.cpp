#include "launch/launch_file.hpp"

#include <unistd.h>

#include <array>
#include <bit>

#include "launch/compiler.hpp"
#include "support/workspace.hpp"

namespace ww::test {
namespace {

const std::string kValid = R"({
  "source": "kernel.cu",
  "kernel": "kernel",
  "defines": {"TILE": 16, "NAME": "\"a, b\"", "FAST": true},
  "flags": ["-I", "include", "--use_fast_math"],
  "grid": [4, 2],
  "block": 64,
  "shared_bytes": 128,
  "args": [
    {"name": "n", "type": "int", "value": -5},
    {"name": "a", "type": "f32", "value": 0.1},
    {"name": "x", "type": "f32", "count": 1e3, "texture": true,
     "fill": {"kind": "uniform", "low": -1, "high": 1}},
    {"name": "y", "type": "u8", "count": 7, "output": true}  // a comment
  ],
  "globals": [{"name": "ns::table", "type": "i64", "count": 2, "fill": {"kind": "ramp"}}]
})";

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

class LaunchFiles : public testing::Test {
 protected:
  LaunchFile read(const std::string& text) const {
    workspace.write("kernel.cu", "");
    return read_launch_file(workspace.write("launch.json", text));
  }

  /// Whether the valid file, with one change, is refused at this line.
  testing::AssertionResult refused(const std::string& from, const std::string& to, int line,
                                   const std::string& phrase) const {
    return fails_with([&] { read(replaced(kValid, from, to)); }, ExitStatus::bad_input,
                      {"launch.json:" + std::to_string(line) + ":", phrase});
  }

  LaunchFile saved_and_read(const LaunchFile& launch) const {
    return read_launch_file(workspace.write("out/saved.json", format_launch_file(launch, workspace.path() / "out")));
  }

  void expect_the_valid_file(const LaunchFile& launch) const {
    const Path folder = std::filesystem::canonical(workspace.path());
    EXPECT_EQ(launch.source, folder / "kernel.cu");
    EXPECT_EQ(launch.defines, (decltype(launch.defines){{"TILE", "16"}, {"NAME", "\"a, b\""}, {"FAST", "true"}}));
    EXPECT_EQ(launch.flags, (std::vector<std::string>{"-I" + (folder / "include").string(), "--use_fast_math"}));
    EXPECT_EQ(launch.grid, (Dim3{4, 2, 1}));
    EXPECT_EQ(launch.block, (Dim3{64, 1, 1}));
    EXPECT_EQ(launch.shared_bytes, 128);
    EXPECT_EQ(static_cast<int32_t>(launch.args.at(0).bits), -5);
    EXPECT_EQ(launch.args.at(1).bits, std::bit_cast<uint32_t>(0.1F));
    EXPECT_EQ(launch.args.at(2).bytes(), 4000);
    EXPECT_EQ(launch.args.at(2).fill.spec(), R"({"kind":"uniform","low":-1,"high":1})");
    EXPECT_TRUE(launch.args.at(2).texture && !launch.args.at(2).output);
    EXPECT_TRUE(launch.args.at(3).output && launch.args.at(3).fill.is_zero());
    EXPECT_EQ(launch.globals.at(0).name, "ns::table");
  }

  Workspace workspace;
};

TEST_F(LaunchFiles, EveryKeyIsRead) {
  expect_the_valid_file(read(kValid));
}

TEST_F(LaunchFiles, OneSavedInAnotherFolderMeansTheSame) {
  expect_the_valid_file(saved_and_read(read(kValid)));
}

TEST_F(LaunchFiles, ExtremeScalarsSurviveSaving) {
  for (const char* scalar :
       {R"("f32", "value": -0.0)", R"("f32", "value": 1e-45)", R"("f32", "value": -1e39)", R"("f16", "value": 0.333)",
        R"("f64", "value": 0.30000000000000004)", R"("f64", "value": 1e19)", R"("u64", "value": 18446744073709551615)",
        R"("i64", "value": -9223372036854775808)", R"("bool", "value": true)", R"("f64", "value": "-inf")",
        R"("f16", "value": "nan")"}) {
    const LaunchFile launch = read(replaced(kValid, R"("f32", "value": 0.1)", scalar));
    EXPECT_EQ(saved_and_read(launch).args.at(1).bits, launch.args.at(1).bits) << scalar;
  }
}

TEST_F(LaunchFiles, WindowsLineEndsAndAByteOrderMarkAreAccepted) {
  std::string text = "\xef\xbb\xbf";
  for (const char letter : kValid) {
    text += letter == '\n' ? "\r\n" : std::string(1, letter);
  }
  const LaunchFile launch = read(text);
  expect_the_valid_file(launch);
  EXPECT_TRUE(launch.where("block").ends_with("launch.json:7"));
}

TEST_F(LaunchFiles, InfinityIsAString) {
  EXPECT_EQ(read(replaced(kValid, "0.1", R"("-inf")")).args.at(1).bits, 0xff800000);
  EXPECT_TRUE(refused("0.1", "-Infinity", 11, R"("-inf")"));
}

TEST_F(LaunchFiles, OneMayComeThroughAPipe) {
  const std::string text = replaced(kValid, "kernel.cu", workspace.write("kernel.cu", ""));
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  ASSERT_EQ(write(ends[1], text.data(), text.size()), text.size());
  close(ends[1]);
  EXPECT_EQ(read_launch_file("/dev/fd/" + std::to_string(ends[0])).args.size(), 4);
  close(ends[0]);
}

TEST_F(LaunchFiles, FlagsThatMakeNoCubinAreBlamed) {
  const LaunchFile launch = read(replaced(kValid, "--use_fast_math", "-ptx"));
  EXPECT_TRUE(fails_with([&] { compile_cubin(launch, 90); }, ExitStatus::bad_input, {"launch.json:5:", "no cubin"}));
}

TEST_F(LaunchFiles, BrokenJson) {
  EXPECT_TRUE(refused("[4, 2]", "[4 2]", 6, "not valid JSON"));
  EXPECT_TRUE(refused("\"block\"", "\"grid\"", 7, "`grid` is given twice"));
  EXPECT_TRUE(refused("64", std::string(100, '['), 7, "nested too deeply"));
  EXPECT_TRUE(refused(kValid, "", 1, "not valid JSON"));
  EXPECT_TRUE(refused(kValid, "[]", 1, "must be an object"));
}

TEST_F(LaunchFiles, BadTopLevelKeys) {
  EXPECT_TRUE(refused("kernel.cu", "absent.cu", 2, "not a file"));
  EXPECT_TRUE(refused("kernel.cu", std::string(300, 'x'), 2, "not a file"));
  EXPECT_TRUE(refused(R"("kernel": "kernel",)", "", 1, "has no `kernel`"));
  EXPECT_TRUE(refused("TILE", "A B", 4, "not a macro name"));
  EXPECT_TRUE(refused("--use_fast_math", "-DA=1 -DB=2", 5, "several words"));
  EXPECT_TRUE(refused("--use_fast_math", "-DA=" + std::string(200'000, '1') + " -DB=2", 5, "several words"));
  EXPECT_TRUE(refused("--use_fast_math", "-I include", 5, "several words"));
  EXPECT_TRUE(refused("[4, 2]", "[4, 0]", 6, "`grid[1]` is 0"));
  EXPECT_TRUE(refused("[4, 2]", "[1, 1, 1, 1]", 6, "one to three"));
  EXPECT_TRUE(refused("64", "\"64 KB\"", 7, "whole number"));
  EXPECT_TRUE(refused("shared_bytes", "sharedBytes", 8, "Did you mean `shared_bytes`?"));
}

TEST_F(LaunchFiles, BadArguments) {
  EXPECT_TRUE(refused("-5", "2147483648", 10, "out of range"));
  EXPECT_TRUE(refused("-5", "1.5", 10, "whole number"));
  EXPECT_TRUE(refused("0.1", R"(0.1, "count": 1)", 11, "either `value` or `count`"));
  EXPECT_TRUE(refused("0.1", R"(0.1, "output": true)", 11, "is a scalar"));
  EXPECT_TRUE(refused(R"("f32", "count")", R"("f64", "count")", 12, "at most 32 bits"));
  EXPECT_TRUE(refused("uniform", "unifrom", 13, "Did you mean `uniform`?"));
  EXPECT_TRUE(refused(R"("low": -1, )", "", 13, "`args[2].fill` has no `low`"));
  EXPECT_TRUE(refused("\"y\"", "\"../y\"", 14, "not a C++ name"));
  EXPECT_TRUE(refused("\"y\"", "\"x\"", 14, "repeats the name"));
  EXPECT_TRUE(refused("u8", "u7", 14, "not a type"));
}

TEST_F(LaunchFiles, ALaterVersionIsUnsupported) {
  EXPECT_TRUE(fails_with([&] { read(R"({"version": 2, "new": 1})"); }, ExitStatus::unsupported, {"version 2"}));
}

}  // namespace
}  // namespace ww::test
