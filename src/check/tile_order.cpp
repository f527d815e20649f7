#include "check/tile_order.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "base/arithmetic.hpp"

namespace ww::check {
namespace {

/// Where guards and remainders go wrong: each combination of first, last and inside, corners before the rest.
std::vector<uint64_t> landmarks_of(Dim3 tiles, uint64_t seed) {
  std::vector<uint64_t> landmarks = {tiles.count() - 1};
  for (const Dim3 choices : {Dim3{2, 2, 2}, Dim3{3, 3, 3}}) {
    for (uint64_t combination = 0; combination < choices.count(); ++combination) {
      const Dim3 choice = choices.position_of(combination);
      Dim3 position;
      for (int axis = 0; axis < 3; ++axis) {
        const uint32_t last = tiles[axis] - 1;
        const uint32_t inside = last < 2 ? 0 : 1 + split_mix(3 * seed + axis) % (last - 1);
        const Dim3 coordinates = {0, last, inside};
        position[axis] = coordinates[static_cast<int>(choice[axis])];
      }
      const uint64_t index = tiles.index_of(position);
      if (std::ranges::count(landmarks, index) == 0) landmarks.push_back(index);
    }
  }
  return landmarks;
}

/// A step that visits every index once. The golden ratio keeps those visited so far evenly spaced.
uint64_t spreading_stride(uint64_t count) {
  auto stride = static_cast<uint64_t>(static_cast<double>(count) / std::numbers::phi);
  while (std::gcd(stride, count) != 1) {
    ++stride;
  }
  return stride;
}

}  // namespace

TileOrder::TileOrder(Dim3 tiles, uint64_t seed)
    : tiles_(tiles),
      landmarks_(landmarks_of(tiles, seed)),
      stride_(spreading_stride(tiles.count())),
      cursor_(split_mix(seed) % tiles.count()) {}

Dim3 TileOrder::take() {
  ++taken_;
  return tiles_.position_of(scattered_ ? take_scattered() : taken_in_order_++);
}

uint64_t TileOrder::take_scattered() {
  while (next_landmark_ < landmarks_.size()) {
    const uint64_t index = landmarks_[next_landmark_++];
    if (index >= taken_in_order_) return index;
  }
  do {
    cursor_ = (cursor_ + stride_) % tiles_.count();
  } while (cursor_ < taken_in_order_ || std::ranges::count(landmarks_, cursor_) > 0);
  return cursor_;
}

}  // namespace ww::check
