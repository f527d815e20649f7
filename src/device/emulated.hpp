#pragma once

#include <memory>

#include "device/device.hpp"
#include "emulator/grid.hpp"

namespace ww::device {

/// The emulator as a device. It runs launches on the CPU; asked to time one, it throws Unsupported.
std::unique_ptr<Device> open_emulator(const emulator::RunOptions& options = {});

}  // namespace ww::device
