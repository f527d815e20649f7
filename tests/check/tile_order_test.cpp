#include "check/tile_order.hpp"

#include <gtest/gtest.h>

#include <set>

namespace ww::check {
namespace {

TEST(TileOrder, GivesEachTileOnceWhereverItScatters) {
  for (const Dim3 tiles : {Dim3{1, 1, 1}, Dim3{2, 1, 1}, Dim3{1, 12, 1}, Dim3{6, 5, 4}, Dim3{2, 3, 2}}) {
    for (uint64_t in_order = 0; in_order < tiles.count(); ++in_order) {
      TileOrder order(tiles, in_order);
      std::set<uint64_t> seen;
      while (order.left() > 0) {
        if (order.taken() == in_order) order.scatter();
        seen.insert(tiles.index_of(order.take()));
      }
      ASSERT_EQ(seen.size(), tiles.count());
      ASSERT_EQ(*seen.rbegin(), tiles.count() - 1);
    }
  }
}

TEST(TileOrder, ASampleStartsWithTheCornersAndEdges) {
  TileOrder order({100, 50, 1}, 1);
  EXPECT_EQ(order.take(), (Dim3{0, 0, 0}));
  order.scatter();
  EXPECT_EQ(order.take(), (Dim3{99, 49, 0}));
  EXPECT_EQ(order.take(), (Dim3{99, 0, 0}));
  EXPECT_EQ(order.take(), (Dim3{0, 49, 0}));
  std::set<std::pair<int, int>> sides;
  const auto side = [](uint32_t at, uint32_t last) { return at == 0 ? -1 : static_cast<int>(at == last); };
  for (int i = 0; i < 5; ++i) {
    const Dim3 tile = order.take();
    sides.emplace(side(tile.x, 99), side(tile.y, 49));
  }
  EXPECT_EQ(sides, (std::set<std::pair<int, int>>{{0, -1}, {0, 1}, {-1, 0}, {1, 0}, {0, 0}}));
}

TEST(TileOrder, ASampleIsSpreadEvenly) {
  TileOrder order({100'000, 1, 1}, 7);
  order.scatter();
  std::set<uint32_t> hundredths;
  for (int i = 0; i < 200; ++i) {
    hundredths.insert(order.take().x / 1000);
  }
  EXPECT_EQ(hundredths.size(), 100);
}

}  // namespace
}  // namespace ww::check
