#pragma once

#include "rewrite/tree/source.hpp"

namespace ww::rewrite {

/// Makes each `blockIdx * blockDim + threadIdx` and `gridDim * blockDim` one builtin node, whose text is unchanged.
NodePtr mark_global_indices(const NodePtr& code);

/// What ties the kernel's threads to their blocks; nothing if its blocks can be reshaped.
Remark block_dependence(const NodePtr& kernel, const Source& source);

bool uses_axis(const NodePtr& kernel, int axis);

}  // namespace ww::rewrite
