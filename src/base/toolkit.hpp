#pragma once

#include <optional>
#include <string>

#include "base/files.hpp"

namespace ww {

/// Finds a program of the CUDA toolkit. If $WARPWRIGHT_CUDA is set, only under that folder. Otherwise under `cuda`
/// beside this program, $CUDA_HOME, $CUDA_PATH, then on PATH, then under /usr/local/cuda.
std::optional<Path> find_cuda_tool(const std::string& name);

/// The same, but throws a Fault that says how to get the tool.
Path cuda_tool(const std::string& name);

/// The host compiler that a conda environment keeps beside its nvcc. Without one, nvcc uses the gcc on PATH.
std::optional<Path> bundled_host_compiler();

/// Changes when the tool is replaced; for cache keys.
std::string tool_identity(const Path& tool);

}  // namespace ww
