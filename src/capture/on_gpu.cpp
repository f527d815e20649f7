#include "capture/on_gpu.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "base/absolute_path.hpp"
#include "base/process.hpp"
#include "base/toolkit.hpp"
#include "capture/injected_log.hpp"
#include "inject/protocol.hpp"
#include "launch/size.hpp"
#include "program/family.hpp"

namespace ww::capture {
namespace {

namespace fs = std::filesystem;

constexpr const char* kCuptiName = "libcupti.so.13";
constexpr const char* kHowToGetCupti =
    "CUPTI comes with NVIDIA's CUDA 13 toolkit. Set WARPWRIGHT_CUPTI to the path of libcupti.so.13, and use no other "
    "profiler at the same time.";

/// Its bare name, for the system's loader to find, if no toolkit has it.
std::string find_cupti() {
  if (const std::optional<std::string> given = environment("WARPWRIGHT_CUPTI")) return absolute_path(*given);
  std::vector<Path> toolkits = {environment("CUDA_HOME").value_or("/usr/local/cuda")};
  for (const std::optional<Path>& nvcc : {find_cuda_tool("nvcc"), find_on_path("nvcc")}) {
    if (nvcc) toolkits.push_back(fs::weakly_canonical(*nvcc).parent_path().parent_path());
  }
  for (const Path& toolkit : toolkits) {
    for (const char* folder : {"lib64", "lib", "extras/CUPTI/lib64", "targets/x86_64-linux/lib"}) {
      if (fs::exists(toolkit / folder / kCuptiName)) return toolkit / folder / kCuptiName;
    }
  }
  return kCuptiName;
}

/// What a kernel's symbol must contain, since the injected library cannot demangle it.
std::string plain_name(const std::string& kernel) {
  const std::string name = kernel.substr(0, kernel.find('<'));
  return name.substr(name.rfind(':') + 1);
}

int run_injected(const std::vector<std::string>& command, const GpuChoice& choice, const Path& folder) {
  const std::map<std::string, std::string> variables = {
      {"CUDA_INJECTION64_PATH", program_folder() / "stand-in" / "libwarpwright-inject.so.1"},
      // Code that is loaded within one of our callbacks might not be shown to us.
      {"CUDA_MODULE_LOADING", environment("CUDA_MODULE_LOADING").value_or("EAGER")},
      {inject::kFolder, folder},
      {inject::kCupti, find_cupti()},
      {inject::kKernel, plain_name(choice.kernel)},
      {inject::kLaunches, fmt::format("{}", fmt::join(choice.launches, " "))},
      {inject::kStopAfter, std::to_string(choice.stop_after)}};
  program::Family family(command, variables, {.to_stderr = true, .file = {}}, folder);
  while (family.is_alive() && !family.status()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  const int status = family.status().value_or(0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/// A launch that was not saved counts towards the sample that is nearest to it in size.
void count(const LoggedLaunch& launch, KernelProfile& kernel) {
  const auto ratio_to = [&](const Sample& sample) {
    return threads_of(launch.grid, launch.block) / threads_of(sample.launch);
  };
  Sample& nearest = *std::ranges::min_element(kernel.samples, {}, [&](const Sample& sample) {
    return std::pair(std::abs(std::log(ratio_to(sample))), sample.number != launch.number);
  });
  ++nearest.launches;
  nearest.weight += ratio_to(nearest);
  ++kernel.launches;
  ++kernel.executed;
}

void add_sample(const LoggedLaunch& logged, const Launch& launch, FolderWriter& writer, Profile& profile) {
  auto kernel = std::ranges::find(profile.kernels, logged.symbol, &KernelProfile::symbol);
  if (kernel == profile.kernels.end()) {
    kernel = profile.kernels.insert(kernel, {.name = launch.kernel->name, .symbol = logged.symbol, .samples = {}});
  }
  Sample& sample = kernel->samples.emplace_back();
  sample.launch = launch;
  sample.number = logged.number;
  sample.occurrence = logged.occurrence;
  AddressSpace space;
  space.restore(*launch.file.image);
  writer.add(sample, Module(launch.cubin, space, launch.file.image.get()));
}

[[noreturn]] void explain_empty_capture(const InjectedLog& log, const Profile& profile) {
  const std::string program = Path(profile.command.front()).filename();
  if (!log.error.empty()) throw Fault(log.error, kHowToGetCupti);
  const std::string warnings = fmt::format("{}", fmt::join(log.warnings, "; "));
  if (log.launches.empty()) {
    throw BadInput(fmt::format("{} launched no kernel, and ended with status {}", program, profile.exit_status),
                   warnings.empty() ? "Check its arguments, and what it printed." : warnings);
  }
  throw BadInput(fmt::format("none of the {} launches of {} was saved", log.launches.size(), program),
                 warnings.empty() ? "Check --kernel and --launch." : warnings);
}

}  // namespace

Profile capture_on_gpu(const std::vector<std::string>& command, const GpuChoice& choice, FolderWriter& writer) {
  const TemporaryFolder folder;
  Profile profile;
  profile.command = command;
  profile.exit_status = run_injected(command, choice, folder.path());
  InjectedLog log = read_injected_log(folder.path());
  for (const LoggedLaunch& launch : log.launches) {
    if (launch.saved_in.empty()) continue;
    std::optional<Launch> saved;
    try {
      saved = read_saved_launch(launch);
    } catch (const Error& error) {
      log.warnings.push_back(fmt::format("launch {} was not saved: {}", launch.number, error.what()));
    }
    if (saved && is_named(choice.kernel, saved->kernel->name, launch.symbol))
      add_sample(launch, *saved, writer, profile);
  }
  if (profile.kernels.empty()) explain_empty_capture(log, profile);
  for (const LoggedLaunch& launch : log.launches) {
    const auto kernel = std::ranges::find(profile.kernels, launch.symbol, &KernelProfile::symbol);
    if (kernel != profile.kernels.end()) count(launch, *kernel);
  }
  for (const uint64_t number : choice.launches) {
    const auto is_it = [&](const LoggedLaunch& each) { return each.number == number && !each.saved_in.empty(); };
    if (std::ranges::none_of(log.launches, is_it))
      log.warnings.push_back(fmt::format("launch {} was not saved", number));
  }
  profile.launches = log.launches.back().number;
  profile.stopped = log.stopped;
  profile.executed = profile.launches - (log.stopped ? 1 : 0);
  profile.warnings = log.warnings;
  return profile;
}

}  // namespace ww::capture
