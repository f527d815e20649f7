#pragma once

#include <fmt/format.h>

#include <cstring>
#include <string>
#include <vector>

#include "emulator/grid.hpp"
#include "support/workspace.hpp"

namespace ww::test {

/// Several kernels in one source file, so that nvcc runs once for them all.
class Kernels {
 public:
  explicit Kernels(std::string source) : source_(std::move(source)) {}

  /// `args` is the launch file's list, without its brackets.
  Launch launch(const std::string& kernel, uint32_t blocks, uint32_t threads, const std::string& args) const {
    const std::string members = fmt::format(R"("grid": [{}], "block": [{}], "args": [{}])", blocks, threads, args);
    LaunchFile file = workspace_.launch(source_, members);
    file.kernel = kernel;
    return prepare_launch(file, kDefaultArch);
  }

 private:
  Workspace workspace_;
  std::string source_;
};

/// What a run left in argument `index`.
template <typename T>
std::vector<T> elements_of(const Launch& launch, const emulator::RunResult& result, size_t index) {
  const std::span<const std::byte> bytes = result.memory->contents(launch.file.args.at(index));
  std::vector<T> elements(bytes.size() / sizeof(T));
  std::memcpy(elements.data(), bytes.data(), bytes.size());
  return elements;
}

}  // namespace ww::test
