#include <fmt/format.h>

#include "support/tool.hpp"
#include "support/workspace.hpp"

namespace ww::test {
namespace {

using nlohmann::json;

class Baselines : public testing::Test {
 protected:
  Path write(const std::string& top, const std::string& index) const {
    return workspace.write_launch(
        fmt::format(R"({}__global__ void kernel(const float* in, float* out, int n) {{
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = in[i];
  int at = {};
  out[at] = value + 1;  // ``` | <b>
}})",
                    top, index),
        R"("grid": 4096, "block": 256, "args": [{"name": "in", "type": "f32", "count": 1048576},
      {"name": "out", "type": "f32", "count": 1048576, "output": true}, {"name": "n", "type": "i32", "value": 1048575}])");
  }

  static constexpr const char* kScattered = "i * 33 & n";
  Workspace workspace;
  std::string saved = workspace.path() / "baseline.json";
};

TEST_F(Baselines, ARegressionFailsAndNamesItsLineAndTheEditBehindIt) {
  const std::string launch = write("", "i & n");
  ASSERT_TRUE(exits({"predict", launch, "--save-baseline", saved}, 0, {"The baseline is in"}));
  write("// Lines that only move are no change.\n", "i & n");
  EXPECT_TRUE(exits({"predict", launch, "--baseline", saved, "--threshold", "0"}, 0, {"No kernel", "+0.0%"}));

  write("// Lines that only move are no change.\n", kScattered);
  const ProcessResult result = warpwright({"predict", launch, "--baseline", saved, "--json"});
  EXPECT_EQ(result.status, 1) << result.err;
  const json change = json::parse(result.out)["changes"][0];
  EXPECT_EQ(change["time_us"], result_of({"predict", launch})["time_us"]);
  EXPECT_EQ(change["causes"][0]["line"], 6);
  EXPECT_EQ(change["edited"][0]["line"], 5);
  const std::string markdown = warpwright({"predict", launch, "--baseline", saved, "--markdown"}).out;
  EXPECT_NE(markdown.find("has 32 sectors a request, from 4: ```` out[at] = value + 1;  // ``` | <b> ````"),
            std::string::npos)
      << markdown;
  EXPECT_TRUE(exits({"predict", launch, "--baseline", saved, "--threshold", "10000"}, 0, {"No kernel"}));
}

TEST_F(Baselines, ALineThatWasAlwaysSlowIsNotBlamedWhenOthersComeAndGo) {
  const auto with = [&](const std::string& body) -> std::string {
    return workspace.write_launch(
        "template <int kStride> __global__ void kernel(const float* a, float* out, int n) {\n" + body +
            "out[i] = s; }\ntemplate __global__ void kernel<8>(const float*, float*, int);",
        R"("grid": 1024, "block": 256, "args": [{"name": "a", "type": "f32", "count": 9000000},
        {"name": "out", "type": "f32", "count": 262144, "output": true}, {"name": "n", "type": "i32", "value": 262143}])");
  };
  const std::string start = "int i = blockIdx.x * blockDim.x + threadIdx.x;\nfloat s = 0;\n";
  result_of({"predict", with(start + "s += a[(i * 32) & n];\ns += a[n + i];\n"), "--save-baseline", saved});
  const std::string before = read_file(saved);
  const std::string launch =
      with(start + "s *= a[i + 1];\ns += a[(i*32) & n];  // A gather.\ns += a[n + i * kStride * 4];\n");
  const ProcessResult result = warpwright({"predict", launch, "--baseline", saved, "--save-baseline", saved, "--json"});
  const json causes = json::parse(result.out)["changes"][0]["causes"];
  ASSERT_EQ(causes.size(), 1) << causes;
  EXPECT_EQ(causes[0]["line"], 6);
  EXPECT_EQ(read_file(saved), before);
}

TEST_F(Baselines, OneThatCannotBeComparedIsRefused) {
  const std::string launch = write("", "i");
  result_of({"predict", launch, "--save-baseline", saved});
  EXPECT_TRUE(exits({"predict", launch, "--baseline", saved, "--warm"}, 2, {"cold caches"}));
  EXPECT_TRUE(exits({"predict", launch, "--baseline", saved, "--gpu", "h200"}, 2, {"H100", "H200"}));
  EXPECT_TRUE(
      exits({"predict", repository("examples/brighten/launch.json"), "--baseline", saved}, 2, {"none of these"}));
  EXPECT_TRUE(exits({"predict", launch, "--save-baseline", launch}, 2, {"is not a baseline"}));
  EXPECT_TRUE(exits({"predict", launch, "--baseline", ""}, 2, {"empty"}));
  EXPECT_TRUE(exits({"predict", launch, "--baseline", saved, "--threshold", "nan"}, 2, {"a number"}));
  const Path later = workspace.write("later.json", R"({"format": "warpwright baseline", "version": 2})");
  EXPECT_TRUE(exits({"predict", launch, "--baseline", later}, 3, {"version 2"}));
  const Path partial = workspace.write("partial.json", R"({"format": "warpwright baseline"})");
  EXPECT_TRUE(exits({"predict", launch, "--baseline", partial}, 2, {"has no `version`", "see docs/ci.md"}));
}

TEST_F(Baselines, AProgramThatLaunchesMoreOftenIsSlower) {
  const std::string source = workspace.write("app.cu", R"(#include <cstdlib>
__global__ void step(float* x) { x[threadIdx.x] += 1; }
int main(int, char** words) {
  float* x;
  cudaMalloc(&x, 128);
  for (int i = 0; i < atoi(words[1]); ++i) step<<<1, atoi(words[1]) == 3 && i == 0 ? 2048 : 32>>>(x);
  return atoi(words[1]) == 1;
})");
  result_of({"predict", "--save-baseline", saved, source, "2"});
  const ProcessResult result = warpwright({"predict", "--baseline", saved, source, "4"});
  EXPECT_EQ(result.status, 1);
  EXPECT_NE(result.out.find("launches: 4, from 2"), std::string::npos) << result.out;
  EXPECT_TRUE(exits({"predict", "--baseline", saved, source, "3"}, 1, {"would refuse"}));
  EXPECT_TRUE(exits({"predict", "--baseline", saved, source, "1"}, 1, {"exited with status 1"}));
}

TEST_F(Baselines, ACmakeProjectFindsThePackageAndTestsItsSpeed) {
  write("", "i & n");
  workspace.write("user.cpp",
                  "#include <warpwright/off_holder.h>\nint main() { return sizeof(warpwright::OffHolder<int>) - 8; }");
  workspace.write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
project(user CXX)
enable_testing()
find_package(Warpwright 0.1 REQUIRED)
add_executable(user user.cpp)
target_link_libraries(user Warpwright::headers)
warpwright_add_baseline_test(speed GPU h100 BASELINE baseline.json THRESHOLD 3 INPUTS launch.json))");
  const std::string build = workspace.path() / "build";
  const ProcessResult configured = run_process({"cmake", "-GNinja", "-S", workspace.path(), "-B", build,
                                                std::string("-DCMAKE_PREFIX_PATH=") + WARPWRIGHT_BINARY_DIR,
                                                "-DCMAKE_CXX_COMPILER=x86_64-conda-linux-gnu-g++"});
  ASSERT_EQ(configured.status, 0) << configured.err;
  ASSERT_EQ(run_process({"cmake", "--build", build, "--target", "user", "speed_baseline"}).status, 0);
  EXPECT_EQ(run_process({"ctest", "--test-dir", build, "--no-tests=error"}).status, 0);
  write("", kScattered);
  EXPECT_NE(
      run_process({"ctest", "--test-dir", build, "--output-on-failure"}).out.find("1 kernel is more than 3% slower"),
      std::string::npos);
}

}  // namespace
}  // namespace ww::test
