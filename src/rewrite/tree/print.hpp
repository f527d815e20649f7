#pragma once

#include <string>

#include "rewrite/tree/node.hpp"

namespace ww::rewrite {

/// The node's text, its first token's lead included. A macro is printed as it was written if its tokens are all there,
/// or with new arguments if nothing else changed. Otherwise that use of it is expanded.
std::string print(const Node& node);

/// The same without the comments and spaces at either end.
std::string print_bare(const Node& node);

/// Whether two expressions have the same tokens, and name the same variables.
bool same_code(const NodePtr& one, const NodePtr& other);

}  // namespace ww::rewrite
