#pragma once

#include "rewrite/tree/build.hpp"
#include "rewrite/tree/layout.hpp"

namespace ww::rewrite {

/// Splits a statement that loads and then stores into declarations that load and a statement that stores. The compiler
/// must assume that one copy's store changes what the next loads, but different threads had no such order. Any other
/// statement is returned as it is.
Statements separate_loads(const NodePtr& statement, Names& names);

}  // namespace ww::rewrite
