#include "base/toolkit.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/process.hpp"

namespace ww {
namespace {

std::optional<Path> tool_under(const Path& root, const std::string& name) {
  const Path tool = root / "bin" / name;
  if (access(tool.c_str(), X_OK) != 0) return std::nullopt;
  return std::filesystem::canonical(root) / "bin" / name;
}

}  // namespace

std::optional<Path> find_cuda_tool(const std::string& name) {
  if (const auto root = environment("WARPWRIGHT_CUDA")) return tool_under(*root, name);
  if (auto tool = tool_under(program_folder() / "cuda", name)) return tool;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const std::optional<std::string> root = environment(variable);
    if (auto tool = root ? tool_under(*root, name) : std::nullopt) return tool;
  }
  if (auto tool = find_on_path(name)) return tool;
  return tool_under("/usr/local/cuda", name);
}

Path cuda_tool(const std::string& name) {
  if (const auto tool = find_cuda_tool(name)) return *tool;
  throw Fault(fmt::format("{} was not found", name),
              "Install CUDA 13 (conda-forge's cuda-nvcc and cuda-nvdisasm need no root), and put its bin folder on "
              "PATH or set WARPWRIGHT_CUDA to its root.");
}

std::optional<Path> bundled_host_compiler() {
  const std::optional<Path> nvcc = find_cuda_tool("nvcc");
  if (!nvcc) return std::nullopt;
  return tool_under(nvcc->parent_path().parent_path(), "x86_64-conda-linux-gnu-g++");
}

std::string tool_identity(const Path& tool) {
  const Path real = std::filesystem::canonical(tool);
  return fmt::format("{} {} {}", real.string(), std::filesystem::file_size(real),
                     std::filesystem::last_write_time(real).time_since_epoch().count());
}

}  // namespace ww
