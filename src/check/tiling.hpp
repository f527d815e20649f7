#pragma once

#include <functional>

#include "base/dim3.hpp"

namespace ww::check {

/// The blocks from `first` up to, and not including, `first + count` on each axis.
struct BlockBox {
  Dim3 first{0, 0, 0};
  Dim3 count;
};

/// Blocks of the original launch and of the rewritten one that run exactly the same original threads.
struct Tile {
  BlockBox original;
  BlockBox rewritten;
};

/// Cuts both grids into tiles, the last of which holds the last block of each. The default is one tile, which suits
/// any two launches but cannot be sampled.
struct Tiling {
  Dim3 count;
  std::function<Tile(Dim3 position)> tile_at = [](Dim3 /*position*/) { return Tile(); };
};

}  // namespace ww::check
