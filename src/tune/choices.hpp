#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "rewrite/recipe.hpp"

namespace ww::tune {

/// A point in the space that the tuner searches. Each has one recipe, so none is tried twice in another order.
struct Choices {
  bool restricts = false;
  bool accumulates = false;
  std::optional<Dim3> block;
  Dim3 threads;  ///< The coarsening along each axis.
  std::array<rewrite::Spacing, 3> spacing{};
  Dim3 blocks;
  uint32_t unroll = 0;  ///< 0 leaves it to the compiler.

  uint64_t copies() const { return threads.count() * blocks.count(); }
  /// Whether the kernel's statements change, and with them perhaps the products that the compiler fuses.
  bool changes_code() const { return restricts || accumulates || copies() > 1 || unroll != 0; }
};

/// `pins` come first if the code changes.
rewrite::Recipe recipe_for(const Choices& choices, const rewrite::Recipe& pins);

/// The points that undo one choice each.
std::vector<Choices> simplifications_of(const Choices& choices);

}  // namespace ww::tune
