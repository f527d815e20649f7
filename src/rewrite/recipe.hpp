#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/dim3.hpp"

namespace ww::rewrite {

/// `block(32,8)`: the block that the new kernel is launched with. The grid follows.
struct Block {
  Dim3 shape;
  bool operator==(const Block&) const = default;
};

/// Which original threads one new thread stands for.
enum class Spacing : uint8_t { stride, neighbours };

/// `coarsen(y,4,stride)`: each thread does the work of `factor` threads. If the kernel's blocks can be reshaped, the
/// block stays and the grid shrinks. Otherwise the block is a unit of work: it shrinks, and the grid stays.
struct Coarsen {
  int axis = 0;  ///< 0 is x.
  uint32_t factor = 2;
  Spacing spacing = Spacing::stride;
  bool operator==(const Coarsen&) const = default;
};

/// `coarsen_blocks(x,2)`: each block does the work of `factor` neighbouring blocks, and the grid shrinks. If the
/// kernel's blocks can be reshaped, that is the same as `coarsen` by stride.
struct CoarsenBlocks {
  int axis = 0;
  uint32_t factor = 2;
  bool operator==(const CoarsenBlocks&) const = default;
};

/// `unroll(4)` for every innermost loop, helpers' included, or `unroll(4,17)` for the loop on line 17.
struct Unroll {
  uint32_t factor = 2;
  int line = 0;
  bool operator==(const Unroll&) const = default;
};

/// `restrict`: promises that pointer parameters do not overlap.
struct Restrict {
  bool operator==(const Restrict&) const = default;
};

/// `accumulate`: keeps in a register what a loop updates in global memory.
struct Accumulate {
  bool operator==(const Accumulate&) const = default;
};

enum class Side : uint8_t { left, right };

/// `pin_fma(left)` or `pin_fma(left,17)`: says which product of `a*b + c*d` is fused with the addition.
struct PinFma {
  Side fused = Side::left;
  int line = 0;  ///< 0 is every line.
  bool operator==(const PinFma&) const = default;
};

/// Lines are always those of the original source, whatever steps came before.
using Step = std::variant<Block, Coarsen, CoarsenBlocks, Unroll, Restrict, Accumulate, PinFma>;

struct Recipe {
  std::vector<Step> steps;
  bool operator==(const Recipe&) const = default;
};

/// Reads steps separated by `;`, or `none`. Throws BadInput.
Recipe parse_recipe(std::string_view text);

std::string to_string(const Step& step);
std::string to_string(const Recipe& recipe);

}  // namespace ww::rewrite
