#pragma once

#include "rewrite/draft.hpp"
#include "rewrite/mapping/uniformity.hpp"
#include "rewrite/tree/build.hpp"

namespace ww::rewrite {

/// Gives each merged block its own shared variables. One whose contents are the same along some axis of blocks is kept
/// once along it. Dynamic shared memory needs an added argument. Throws Unsupported if the copies do not fit.
Statements replicate_shared_memory(const Statements& body, const Uniformity& uniformity, const Copies& copies,
                                   Names& names, Draft& draft);

}  // namespace ww::rewrite
