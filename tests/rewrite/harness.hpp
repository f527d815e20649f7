#pragma once

#include <string>
#include <vector>

#include "rewrite/variant.hpp"
#include "support/workspace.hpp"

namespace ww::test {

rewrite::Variant applied(const rewrite::Variant& variant, const std::string& recipe);
std::string rewritten(const rewrite::Variant& variant, const std::string& recipe);

/// Compiles and emulates the launch and each recipe's variant of it, and compares every byte of every buffer.
testing::AssertionResult keeps_results(const LaunchFile& launch, const std::vector<std::string>& recipes);

testing::AssertionResult is_refused(const rewrite::Variant& variant, const std::string& recipe,
                                    const std::vector<std::string>& phrases);

testing::AssertionResult contains(const std::string& text, const std::string& piece);

/// A launch of `kernel(int n, float* in, float* out)`, in which n is 1000 and both buffers hold 4096 random numbers.
/// `shape` gives the grid, the block and perhaps the shared bytes.
LaunchFile standard_launch(const Workspace& workspace, const std::string& source,
                           const std::string& shape = R"("grid": [7], "block": [64])");

}  // namespace ww::test
