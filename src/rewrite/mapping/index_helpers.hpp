#pragma once

#include "rewrite/draft.hpp"

namespace ww::rewrite {

/// The kernel with each call of a helper such as `int thread_id() { return blockIdx.x * blockDim.x + threadIdx.x; }`
/// replaced by what it returns, so that the builtins are where a mapping can change them.
NodePtr inline_index_helpers(const Draft& draft);

}  // namespace ww::rewrite
