#pragma once

#include <memory>

#include "launch/launch_file.hpp"
#include "sass/cubin.hpp"

namespace ww {

constexpr int kDefaultArch = 90;

/// A compiled launch that a GPU of its architecture would accept. It holds no memory, and is cheap to copy.
struct Launch {
  LaunchFile file;
  std::shared_ptr<const sass::Cubin> cubin;
  const sass::Kernel* kernel = nullptr;  ///< Within `cubin`.

  int arch() const { return cubin->arch; }
  /// Static and dynamic.
  uint32_t shared_bytes() const { return kernel->static_shared_bytes + file.shared_bytes; }
};

/// Compiles `file` and checks it against the kernel and the architecture's limits. Throws BadInput with the cause.
Launch prepare_launch(LaunchFile file, int arch);

/// Reads "sm_90" or "90".
int parse_arch(const std::string& text);

}  // namespace ww
