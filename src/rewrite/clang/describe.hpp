#pragma once

#include <vector>

#include "rewrite/clang/sketch.hpp"

namespace clang {
class FunctionDecl;
}

namespace ww::rewrite {

/// Sketches the kernel, and then every function outside system headers that it calls.
std::vector<Sketch> describe_kernel(const clang::FunctionDecl& kernel);

}  // namespace ww::rewrite
