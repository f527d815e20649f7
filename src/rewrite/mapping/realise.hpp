#pragma once

#include "rewrite/draft.hpp"

namespace ww::rewrite {

/// Sets the draft's `realised_file` and `added_arguments` from its file and its mapping. Throws Unsupported if the
/// mapping cannot be applied to this kernel or this launch.
void realise(Draft& draft);

}  // namespace ww::rewrite
