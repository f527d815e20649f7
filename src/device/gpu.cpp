#include "device/gpu.hpp"

#include <fmt/format.h>

#include <array>

#include "base/error.hpp"
#include "device/context.hpp"
#include "device/loaded_launch.hpp"
#include "device/timing.hpp"

namespace ww::device {
namespace {

CUdevice first_device() {
  check(driver().init(0), "start the NVIDIA driver");
  CUdevice device = 0;
  check(driver().get_device(&device, 0), "find a GPU");
  return device;
}

GpuInfo describe(CUdevice device) {
  constexpr std::string_view kAction = "read the GPU's properties";
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    check(driver().get_device_attribute(&value, which, device), kAction);
    return value;
  };
  std::array<char, 256> name{};
  check(driver().get_device_name(name.data(), name.size() - 1, device), kAction);
  size_t memory_bytes = 0;
  check(driver().get_total_memory(&memory_bytes, device), kAction);
  int version = 0;
  check(driver().get_version(&version), kAction);
  return {.name = name.data(),
          .arch = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                  attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
          .sm_count = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          .memory_bytes = memory_bytes,
          .driver_version = fmt::format("{}.{}", version / 1000, version % 1000 / 10)};
}

class DriverGpu : public Gpu {
 public:
  DriverGpu(GpuInfo info, double timeout_seconds) : info_(std::move(info)), context_(first_device(), timeout_seconds) {}

  const GpuInfo& info() const override { return info_; }
  std::string name() const override { return info_.name; }

  std::vector<Output> run(const Launch& launch) override {
    LoadedLaunch loaded(context_, launch);
    loaded.queue_launch();
    loaded.wait();
    return loaded.read_outputs();
  }

  Measurement time(const Launch& launch) override { return time_launch(context_, launch); }

 private:
  GpuInfo info_;
  Context context_;
};

}  // namespace

std::optional<GpuInfo> find_gpu(std::string* why_not) {
  try {
    return describe(first_device());
  } catch (const Error& error) {
    if (why_not != nullptr) *why_not = error.what();
    return std::nullopt;
  }
}

std::unique_ptr<Gpu> open_gpu(double timeout_seconds) {
  std::string why_not;
  std::optional<GpuInfo> info = find_gpu(&why_not);
  if (!info) {
    throw Fault(
        "there is no GPU to use: " + why_not,
        "`warpwright predict` gives a time without one. To measure, use a machine where nvidia-smi lists a GPU.");
  }
  return std::make_unique<DriverGpu>(std::move(*info), timeout_seconds);
}

}  // namespace ww::device
