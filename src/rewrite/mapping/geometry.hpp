#pragma once

#include <cstdint>
#include <string>

#include "launch/launch_file.hpp"
#include "rewrite/mapping/mapping.hpp"

namespace ww::rewrite {

/// An `unsigned` parameter that tells the new kernel something about the original launch.
struct AddedArgument {
  enum class Meaning : uint8_t { threads, blocks, shared_stride };
  std::string name;
  Meaning meaning = Meaning::threads;
  int axis = 0;
};

/// Each block's dynamic shared memory starts at a multiple of this within the merged block's.
constexpr uint32_t kSharedAlignment = 16;

/// Not yet checked against the limits of a launch.
uint64_t new_grid_size(const Mapping& mapping, const LaunchFile& original, int axis);
uint64_t new_shared_bytes(const Mapping& mapping, const LaunchFile& original);
uint64_t value_of(const AddedArgument& argument, const LaunchFile& original);

/// The host's expressions for the original launch. The grid is a dim3.
struct HostLaunch {
  std::string grid = "grid";
  std::string shared_bytes = "shared_bytes";
};

/// The same quantities as C++. Each is empty if it does not change.
std::string new_grid_code(const Mapping& mapping, const HostLaunch& host);
std::string new_block_code(const Mapping& mapping);
std::string new_shared_bytes_code(const Mapping& mapping, const HostLaunch& host);
std::string code_of(const AddedArgument& argument, const Mapping& mapping, const HostLaunch& host);

}  // namespace ww::rewrite
