#pragma once

#include "rewrite/mapping/copies.hpp"
#include "rewrite/tree/build.hpp"

namespace ww::rewrite {

/// Copies cannot share a loop whose bounds differ between them, such as a grid-stride loop. This splits each such
/// `for` among `statements` in two: the iterations that every copy has, which can be jammed, and each copy's rest.
Statements start_loops_in_lockstep(const Statements& statements, const Copies& copies, const Layout& layout,
                                   Names& names);

}  // namespace ww::rewrite
