#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "launch/launch.hpp"

namespace ww::device {

/// What an argument or global that is marked `output` holds after a launch.
struct Output {
  std::string name;
  ScalarType type = ScalarType::i32;
  std::vector<std::byte> bytes;
};

/// Times between two events around one launch, so they include its fixed overhead, as the corpus's records do.
struct Measurement {
  double cold_us = 0;  ///< The median, with L2 full of unrelated lines.
  double warm_us = 0;  ///< The median, straight after another launch of the same kernel.
  double spread = 0;   ///< Of the cold times: interquartile range over median.
  int cold_runs = 0;
  int warm_runs = 0;
};

/// Something that can execute a launch. Each call starts from the launch's initial memory.
class Device {
 public:
  virtual ~Device() = default;

  virtual std::string name() const = 0;
  /// The outputs, in the launch file's order: arguments, then globals.
  virtual std::vector<Output> run(const Launch& launch) = 0;
  virtual Measurement time(const Launch& launch) = 0;
};

/// Saves each output as `folder`/NAME.npy.
void save_outputs(const std::vector<Output>& outputs, const Path& folder);

}  // namespace ww::device
