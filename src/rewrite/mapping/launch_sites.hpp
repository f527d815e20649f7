#pragma once

#include "rewrite/draft.hpp"

namespace ww::rewrite {

/// The file with the added parameters in the kernel's definition, prototypes and explicit instantiations, and with the
/// new geometry and arguments in its `<<<...>>>` launches. Throws Unsupported if that cannot be done.
NodePtr update_launch_sites(const NodePtr& file, const Draft& draft);

}  // namespace ww::rewrite
