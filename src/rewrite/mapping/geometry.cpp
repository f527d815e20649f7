#include "rewrite/mapping/geometry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "base/arithmetic.hpp"

namespace ww::rewrite {
namespace {

std::string scaled(const std::string& code, uint64_t factor) {
  return factor == 1 ? code : fmt::format("{} * {}", code, factor);
}

std::string shared_stride_code(const HostLaunch& host) {
  return fmt::format("({0} + {1}) / {2} * {2}", host.shared_bytes, kSharedAlignment - 1, kSharedAlignment);
}

}  // namespace

uint64_t new_grid_size(const Mapping& mapping, const LaunchFile& original, int axis) {
  return ceil_div(uint64_t{original.grid[axis]} * original.block[axis], mapping.span(axis));
}

uint64_t new_shared_bytes(const Mapping& mapping, const LaunchFile& original) {
  if (mapping.block_copies() == 1) return original.shared_bytes;
  return round_up(uint64_t{original.shared_bytes}, kSharedAlignment) * mapping.block_copies();
}

uint64_t value_of(const AddedArgument& argument, const LaunchFile& original) {
  if (argument.meaning == AddedArgument::Meaning::shared_stride)
    return round_up(original.shared_bytes, kSharedAlignment);
  const uint64_t blocks = original.grid[argument.axis];
  return argument.meaning == AddedArgument::Meaning::blocks ? blocks : blocks * original.block[argument.axis];
}

std::string new_grid_code(const Mapping& mapping, const HostLaunch& host) {
  std::vector<std::string> sizes;
  bool changes = false;
  for (int axis = 0; axis < 3; ++axis) {
    const uint64_t common = std::gcd(mapping.span(axis), uint64_t{mapping.original_block[axis]});
    const uint64_t divisor = mapping.span(axis) / common;
    const std::string size =
        scaled(fmt::format("{}.{}", host.grid, axis_name(axis)), mapping.original_block[axis] / common);
    sizes.push_back(divisor == 1 ? size : fmt::format("({} + {}) / {}", size, divisor - 1, divisor));
    changes |= mapping.span(axis) != mapping.original_block[axis];
  }
  return changes ? fmt::format("dim3({})", fmt::join(sizes, ", ")) : "";
}

std::string new_block_code(const Mapping& mapping) {
  return mapping.block == mapping.original_block ? "" : "dim3" + to_string(mapping.block);
}

std::string new_shared_bytes_code(const Mapping& mapping, const HostLaunch& host) {
  return mapping.block_copies() == 1 ? "" : scaled(shared_stride_code(host), mapping.block_copies());
}

std::string code_of(const AddedArgument& argument, const Mapping& mapping, const HostLaunch& host) {
  if (argument.meaning == AddedArgument::Meaning::shared_stride) return shared_stride_code(host);
  const std::string blocks = fmt::format("{}.{}", host.grid, axis_name(argument.axis));
  return scaled(blocks, argument.meaning == AddedArgument::Meaning::blocks ? 1 : mapping.original_block[argument.axis]);
}

}  // namespace ww::rewrite
