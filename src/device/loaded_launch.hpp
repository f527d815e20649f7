#pragma once

#include <string>
#include <vector>

#include "device/context.hpp"
#include "device/device.hpp"

namespace ww::device {

/// A launch's code and initial memory on a GPU.
class LoadedLaunch {
 public:
  LoadedLaunch(Context& context, const Launch& launch);

  void queue_launch();
  /// Waits for the queued work, in which this kernel is launched `launches` times.
  void wait(int launches = 1);
  std::vector<Output> read_outputs() const;

  /// Keeps a copy of the outputs on the GPU, for `queue_restore` to put back.
  void remember_outputs();
  void queue_restore() const;

 private:
  struct OutputBuffer {
    const Argument* argument = nullptr;
    CUdeviceptr address = 0;
    CUdeviceptr remembered = 0;
  };

  void load_globals(CUmodule module);
  uint64_t load_argument(const Argument& argument);
  void initialize(const Argument& buffer, CUdeviceptr address);

  Context& context_;
  const Launch& launch_;
  std::string run_action_;
  Resources resources_;
  CUfunction function_ = nullptr;
  std::vector<uint64_t> parameters_;
  std::vector<void*> parameter_addresses_;
  std::vector<OutputBuffer> outputs_;
};

}  // namespace ww::device
