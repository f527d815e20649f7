#pragma once

#include "rewrite/mapping/copies.hpp"
#include "rewrite/tree/build.hpp"

namespace ww::rewrite {

/// Makes the statements, which end the kernel and name the counters, run for every value of those counters. Control
/// flow and work that the copies have in common are done once, with the loops over copies innermost. Whatever order
/// that gives is one in which the original threads could have run. Throws Unsupported if only some threads of a block
/// would be at a barrier.
Statements jam(const Statements& statements, const Copies& copies, const Layout& layout, Names& names);

}  // namespace ww::rewrite
