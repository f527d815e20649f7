#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "device/device.hpp"

namespace ww::device {

struct GpuInfo {
  std::string name;  ///< Such as "NVIDIA H200".
  int arch = 0;      ///< 90 for sm_90. Launches for this GPU are prepared with it.
  int sm_count = 0;
  uint64_t memory_bytes = 0;
  std::string driver_version;  ///< The latest CUDA that the driver supports, such as "13.0".
};

/// The first GPU that CUDA_VISIBLE_DEVICES leaves. Without one it prints nothing, and sets `why_not` if that is given.
std::optional<GpuInfo> find_gpu(std::string* why_not = nullptr);

constexpr double kDefaultTimeoutSeconds = 30;

class Gpu : public Device {
 public:
  virtual const GpuInfo& info() const = 0;
};

/// That GPU, ready for launches. Throws Fault if there is none. A launch that faults, or that runs for longer than
/// the timeout, throws BadInput; the driver then allows this process no further launch.
std::unique_ptr<Gpu> open_gpu(double timeout_seconds = kDefaultTimeoutSeconds);

}  // namespace ww::device
