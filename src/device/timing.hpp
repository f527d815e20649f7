#pragma once

#include "device/context.hpp"
#include "device/device.hpp"

namespace ww::device {

/// Times a launch by the method of bench/corpus/gpu.py, so that the result can be compared with the records.
Measurement time_launch(Context& context, const Launch& launch);

}  // namespace ww::device
