#include "device/device.hpp"

#include "launch/npy.hpp"

namespace ww::device {

void save_outputs(const std::vector<Output>& outputs, const Path& folder) {
  for (const Output& output : outputs) {
    write_npy(folder / (output.name + ".npy"), output.type, output.bytes);
  }
}

}  // namespace ww::device
