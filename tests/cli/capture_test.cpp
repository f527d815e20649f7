// Programs and captures through the real tool. The program's own arithmetic is the independent answer.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "base/process.hpp"
#include "cli/program_words.hpp"
#include "emulator/grid.hpp"
#include "support/workspace.hpp"

namespace ww::test {
namespace {

using nlohmann::json;
namespace fs = std::filesystem;

constexpr const char* kHeader = "struct Rows { float** rows; int length; float bias; };\n";

constexpr const char* kProgram = R"cuda(#include <cstdio>
#include <cstdlib>
#include <vector>
#include "rows.h"

__constant__ float gain;

__global__ void sum_rows(Rows table, float* sums) {
  float sum = table.bias;
  for (int i = 0; i < table.length; ++i) sum += gain * table.rows[threadIdx.x][i];
  sums[threadIdx.x] = sum;
}

__global__ void add(const float* a, const float* b, float* c, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

__global__ void number(int* order, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) order[i] = n - 1 - i;
}

__global__ void gather(const int* order, const float* from, float* to) { to[threadIdx.x] = from[order[threadIdx.x] % 32]; }

template <class T> T* upload(const std::vector<T>& values) {
  T* place;
  cudaMalloc(&place, values.size() * sizeof(T));
  cudaMemcpy(place, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return place;
}

int main(int argc, char** argv) {
  const int n = 1 << 20;
  std::vector<float*> rows;
  for (int row = 0; row < 4; ++row) rows.push_back(upload(std::vector<float>(10, row)));
  float* unrelated = upload(std::vector<float>(777, 5));
  float* sums = upload(std::vector<float>(4));
  const float two = 2;
  cudaMemcpyToSymbol(gain, &two, sizeof two);
  sum_rows<<<1, 4>>>({upload(rows), 10, 0.5f}, sums);

  float* x = upload(std::vector<float>(n, 1));
  float* y = upload(std::vector<float>(n, 1));
  for (int i = 0; i < atoi(argv[1]); ++i) add<<<1, 32>>>(x, y, x, 32);

  int* order = upload(std::vector<int>(n));
  for (int i = 0; i < (argc > 2 ? 100 : 1); ++i) number<<<n / 32, 32>>>(order, n);
  gather<<<1, 32>>>(order, x, unrelated);
  int first;
  cudaMemcpy(&first, order, sizeof first, cudaMemcpyDeviceToHost);
  printf("first is %d\n", first);
}
)cuda";

ProcessResult warpwright(std::vector<std::string> words) {
  words.insert(words.begin(), WARPWRIGHT_BINARY_DIR "/warpwright");
  return run_process(words);
}

json kernel_named(const json& report, const std::string& name) {
  return *std::ranges::find(report["kernels"], name,
                            [](const json& kernel) { return kernel["kernel"].get<std::string>(); });
}

/// What a run left in the buffer to which a captured argument points.
template <typename T>
std::vector<T> buffer_after(const Launch& launch, const emulator::RunResult& result, size_t argument) {
  uint64_t address = 0;
  std::memcpy(&address, launch.file.args[argument].raw.data(), sizeof address);
  const std::span<std::byte> bytes = result.memory->near(address)->contents();
  std::vector<T> elements(bytes.size() / sizeof(T));
  std::memcpy(elements.data(), bytes.data(), bytes.size());
  return elements;
}

/// One capture of the program, which has since been moved, and whose sources are gone.
class Capture : public testing::Test {
 protected:
  struct Made {
    Workspace workspace;
    Path source;
    Path folder;
    json report;
    json over_budget;
    ProcessResult tuned;
    ProcessResult stale_tuned;
    json stopped;
    json repeated;
  };

  static const Made& made() {
    static const std::unique_ptr<Made> kMade = make();
    return *kMade;
  }

  static Path launch_of(const std::string& kernel) {
    const Path saved = kernel_named(made().report, kernel)["samples"][0]["launch"].get<std::string>();
    return made().folder / "launches" / saved.filename();
  }

 private:
  static std::unique_ptr<Made> make() {
    auto made = std::make_unique<Made>();
    const Path root = made->workspace.path();
    made->workspace.write("own/rows.h", kHeader);
    made->source = made->workspace.write("own/app.cu", kProgram);
    const std::string app = made->source;
    made->report = json::parse(warpwright({"capture", app, "10000", "-o", root / "first", "--json"}).out);
    made->over_budget = json::parse(warpwright({"predict", app, "1", "--budget", "100k", "--json"}).out);
    made->repeated = json::parse(warpwright({"predict", app, "1", "repeat", "--budget", "1M", "--json"}).out);
    made->stopped =
        json::parse(warpwright({"explain", app, "50", "--kernel", "add", "--stop-after", "3", "--json"}).out);
    made->tuned =
        warpwright({"tune", app, "1", "--kernel", "number", "--candidates", "2", "-o", root / "tuned", "--json"});
    made->stale_tuned = warpwright({"tune", app, "1", "--kernel", "gather", "--budget", "100k", "-o", root / "stale"});
    made->folder = root / "moved";
    fs::rename(root / "first", made->folder);
    fs::remove_all(root / "own");
    return made;
  }
};

TEST_F(Capture, TenThousandLaunchesCostOneSampleAndKernelsAreInOrderOfTime) {
  const json& report = made().report;
  EXPECT_EQ(report["launches"], 10003);
  EXPECT_EQ(report["executed"], 10003);
  const json& heaviest = report["kernels"][0];
  EXPECT_EQ(heaviest["kernel"], "add");
  ASSERT_EQ(heaviest["samples"].size(), 1);
  EXPECT_NEAR(heaviest["time_us"].get<double>(), 10000 * heaviest["samples"][0]["time_us"].get<double>(), 1);
  // `add` reads what it writes, so every launch counts.
  const Launch last = prepare_launch(read_launch_file(launch_of("gather")), 90);
  EXPECT_EQ(buffer_after<float>(last, emulator::run_launch(last), 2)[0], 10001);
  // The samples reach 20 MiB, all of which is zeros or ones but for the 4 MiB of `order`.
  EXPECT_LT(report["bytes"], 4 << 20);
}

TEST_F(Capture, ALaunchRunsAgainWithItsStructItsPointersAndItsConstants) {
  for (const int arch : {90, 80}) {
    const Launch launch = prepare_launch(read_launch_file(launch_of("sum_rows")), arch);
    const emulator::RunResult result = emulator::run_launch(launch);
    EXPECT_EQ(buffer_after<float>(launch, result, 1), (std::vector{0.5F, 20.5F, 40.5F, 60.5F})) << arch;
    const auto size = [](const MemoryImage::Piece& piece) { return piece.region.size; };
    EXPECT_EQ(std::ranges::count(launch.file.image->pieces, 777 * sizeof(float), size), 0);
  }
}

TEST_F(Capture, PredictsAsTheProgramDid) {
  const json again = json::parse(warpwright({"predict", made().folder, "--json"}).out);
  EXPECT_NEAR(again["time_us"].get<double>() / made().report["time_us"].get<double>(), 1, 0.01);
  const ProcessResult unknown = warpwright({"explain", made().folder, "--kernel", "gathr"});
  EXPECT_EQ(unknown.status, 2);
  EXPECT_NE(unknown.err.find("`gather`"), std::string::npos) << unknown.err;
}

TEST_F(Capture, OnlyWhatDependsOnALaunchThatWasLeftOutIsFlagged) {
  const json& report = made().over_budget;
  EXPECT_EQ(kernel_named(report, "add")["executed"], 1);
  EXPECT_EQ(kernel_named(report, "number")["executed"], 0);
  EXPECT_EQ(kernel_named(report, "number")["steered_by_stale_data"], 0);
  EXPECT_EQ(kernel_named(report, "gather")["steered_by_stale_data"], 1);
  EXPECT_EQ(report["stale_on_host_after"], 4);
  EXPECT_EQ(kernel_named(made().report, "gather")["steered_by_stale_data"], 0);
  EXPECT_TRUE(made().report["stale_on_host_after"].is_null());
  EXPECT_EQ(made().stale_tuned.status, 3);
  EXPECT_NE(made().stale_tuned.err.find("--exact"), std::string::npos) << made().stale_tuned.err;
}

TEST(CaptureBudget, OneBusyBlockInALargeGridIsNoReasonToLeaveALaunchOut) {
  const Workspace workspace;
  const std::string source = workspace.write("app.cu", R"(__global__ void uneven(float* x) {
  if (blockIdx.x != 0) return;
  float value = x[threadIdx.x];
#pragma unroll
  for (int i = 0; i < 1500; ++i) value = value * value + 1;
  __syncthreads();
  x[127 - threadIdx.x] = value;
}
int main() {
  float* x;
  cudaMalloc(&x, 512);
  uneven<<<262144, 128>>>(x);
})");
  EXPECT_EQ(json::parse(warpwright({"predict", source, "--json"}).out)["executed"], 1);
}

TEST_F(Capture, ALaunchThatRepeatsItselfCostsNoBudget) {
  EXPECT_GT(100 * kernel_named(made().repeated, "number")["samples"][0]["counters"]["warp_instructions"].get<double>(),
            20e6);
  EXPECT_EQ(made().repeated["executed"], 103);
  EXPECT_TRUE(made().repeated["stale_on_host_after"].is_null());
}

TEST_F(Capture, AProgramStopsOnceTheWantedLaunchesAreSeen) {
  EXPECT_EQ(made().stopped["launches"], 4);
  EXPECT_EQ(made().stopped["stopped"], true);
  ASSERT_EQ(made().stopped["kernels"].size(), 1);
  EXPECT_TRUE(made().stopped["kernels"][0]["explanation"].contains("bottleneck"));
}

TEST_F(Capture, ATunedKernelOfAProgramComputesTheSame) {
  ASSERT_EQ(made().tuned.status, 0) << made().tuned.err;
  EXPECT_NE(json::parse(made().tuned.out)["recipe"], "none");
  made().workspace.write("own/rows.h", kHeader);
  const Launch launch = prepare_launch(read_launch_file(made().workspace.path() / "tuned/launch.json"), 90);
  const emulator::RunResult result = emulator::run_launch(launch);
  const std::vector<int> order = buffer_after<int>(launch, result, 0);
  for (int i = 0; i < 1 << 20; ++i) {
    ASSERT_EQ(order[i], (1 << 20) - 1 - i);
  }
}

TEST_F(Capture, AliasedArgumentsForbidRestrict) {
  const ProcessResult result =
      warpwright({"apply", made().folder, "restrict", "-o", made().workspace.path() / "restricted"});
  EXPECT_EQ(result.status, 3);
  EXPECT_NE(result.err.find("argument1 and argument3 both point into"), std::string::npos) << result.err;
}

TEST_F(Capture, DamageAndLaterVersionsAreRefused) {
  const Workspace copy;
  fs::copy(made().folder, copy.path(), fs::copy_options::recursive);
  std::string pack = read_file(copy.path() / "memory.pack");
  pack[20] ^= 1;
  copy.write("memory.pack", pack);
  const ProcessResult damaged = warpwright({"run", copy.path() / "launches" / launch_of("sum_rows").filename()});
  EXPECT_EQ(damaged.status, 2);
  EXPECT_NE(damaged.err.find("damaged"), std::string::npos) << damaged.err;

  copy.write("capture.json", R"({"version": 2})");
  EXPECT_EQ(warpwright({"predict", copy.path()}).status, 3);
}

TEST(CaptureFolder, NeverReplacesOtherFiles) {
  const Workspace workspace;
  const Path notes = workspace.write("notes.txt", "mine");
  EXPECT_EQ(warpwright({"capture", "-o", workspace.path(), "--", "true"}).status, 2);
  EXPECT_EQ(read_file(notes), "mine");
}

TEST(ProgramWords, OurOptionsStayOursUntilTwoDashes) {
  const auto takes_value = [](const std::string& name) {
    return name == "--gpu" || name == "--json" ? std::optional(name == "--gpu") : std::nullopt;
  };
  const cli::DividedWords divided = cli::divide_words(
      {"run", "--gpu", "x.cu", "app.cu", "-n", "3", "--json", "--gpu=a100", "--", "--json"}, takes_value);
  EXPECT_EQ(divided.ours, (std::vector<std::string>{"run", "--gpu", "x.cu", "--json", "--gpu=a100"}));
  EXPECT_EQ(divided.program, (std::vector<std::string>{"app.cu", "-n", "3", "--json"}));
}

}  // namespace
}  // namespace ww::test
