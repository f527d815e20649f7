#pragma once

#include <vector>

#include "rewrite/draft.hpp"

namespace ww::rewrite {

// Each changes the draft's file or its mapping, or throws Unsupported. recipe.hpp says what they do.
void perform(const Block& step, Draft& draft);
void perform(const Coarsen& step, Draft& draft);
void perform(const CoarsenBlocks& step, Draft& draft);
void perform(const Unroll& step, Draft& draft);
void perform(const Restrict& step, Draft& draft);
void perform(const Accumulate& step, Draft& draft);
void perform(const PinFma& step, Draft& draft);

/// The lines on which nvcc has a choice of products to fuse, in order.
std::vector<int> ambiguous_fma_lines(const Draft& draft);

}  // namespace ww::rewrite
