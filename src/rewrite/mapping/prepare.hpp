#pragma once

#include "rewrite/draft.hpp"
#include "rewrite/tree/build.hpp"
#include "rewrite/tree/layout.hpp"

namespace ww::rewrite {

/// The body without its `#if` directives and inactive branches, which would be out of date once it is rearranged.
/// Throws Unsupported if it has other directives than those and pragmas.
NodePtr resolve_conditionals(const NodePtr& body, Draft& draft);

/// Moves declarations of shared memory from inner scopes to the body's own. Throws Unsupported if one would mean
/// something else there.
Statements lift_shared_declarations(const Statements& body, const Draft& draft);

/// Gives the body a local variable in place of each parameter that it changes, since each copy needs its own.
Statements localise_parameters(const Statements& body, Names& names, const Draft& draft);

}  // namespace ww::rewrite
