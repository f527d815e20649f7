#pragma once

#include <cstdint>
#include <vector>

#include "base/dim3.hpp"

namespace ww::check {

/// Hands out each tile once: in grid order until `scatter`, and from then on so that any prefix is a fair sample.
class TileOrder {
 public:
  TileOrder(Dim3 tiles, uint64_t seed);

  /// What is left will come as the last tile, the other corners, a tile of each edge and face, and then an even spread.
  void scatter() { scattered_ = true; }
  bool is_scattered() const { return scattered_; }

  uint64_t taken() const { return taken_; }
  uint64_t left() const { return tiles_.count() - taken_; }
  /// There must be one left.
  Dim3 take();

 private:
  uint64_t take_scattered();

  Dim3 tiles_;
  bool scattered_ = false;
  uint64_t taken_ = 0;
  uint64_t taken_in_order_ = 0;
  std::vector<uint64_t> landmarks_;
  size_t next_landmark_ = 0;
  uint64_t stride_;
  uint64_t cursor_;
};

}  // namespace ww::check
