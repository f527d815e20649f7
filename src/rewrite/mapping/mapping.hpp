#pragma once

#include <array>
#include <cstdint>

#include "base/dim3.hpp"
#include "rewrite/recipe.hpp"

namespace ww::rewrite {

/// How the original threads are dealt out to the new ones. Each new thread runs some copies of the kernel, one for
/// each original thread that it stands for.
struct Mapping {
  struct Axis {
    uint32_t threads = 1;  ///< Copies from neighbouring or strided threads.
    Spacing spacing = Spacing::stride;
    uint32_t blocks = 1;  ///< Copies from other blocks. Always 1 if the kernel is reshapable.
  };

  /// Whether the kernel knows only its place in the whole launch, so that blocks mean nothing to it.
  bool reshapable = false;
  Dim3 original_block;
  Dim3 block;
  std::array<Axis, 3> axes;

  /// The original threads that one new block covers along an axis.
  uint64_t span(int axis) const { return uint64_t{block[axis]} * axes[axis].threads * axes[axis].blocks; }
  /// Whether, for some original grid, the last new block reaches past it.
  bool overshoots(int axis) const { return original_block[axis] % span(axis) != 0; }

  uint64_t thread_copies() const { return uint64_t{axes[0].threads} * axes[1].threads * axes[2].threads; }
  uint64_t block_copies() const { return uint64_t{axes[0].blocks} * axes[1].blocks * axes[2].blocks; }
  bool coarsens() const { return thread_copies() * block_copies() > 1; }
  bool is_identity() const { return !coarsens() && block == original_block; }
};

inline char axis_name(int axis) {
  return static_cast<char>('x' + axis);
}

}  // namespace ww::rewrite
