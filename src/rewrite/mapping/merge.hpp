#pragma once

#include "rewrite/draft.hpp"
#include "rewrite/mapping/indices.hpp"

namespace ww::rewrite {

/// The statements of a kernel whose threads each run several copies of `body`, in which the builtins are restored.
/// Throws Unsupported if that would not be right.
Statements merge_copies(Statements body, const Indices& indices, const Layout& layout, Names& names, Draft& draft);

}  // namespace ww::rewrite
