#pragma once

#include "rewrite/tree/layout.hpp"
#include "rewrite/tree/summary.hpp"

namespace ww::rewrite {

/// A kernel's body, seen as tests of whether a thread has work to do, and that work.
struct Guarded {
  struct Guard {
    NodePtr condition;
    bool passes_if = true;
    Statements inputs;  ///< The arithmetic since the previous guard that this or a later one needs.
  };
  std::vector<Guard> guards;
  Statements work;  ///< The whole body, given that every guard passes.
};

/// Finds the `if (...) return;` near the start of a body, and the `if (...)` around all its rest. Their conditions
/// depend on no memory; with `same_for_block`, they do not depend on the thread either.
Guarded peel_guards(const Statements& body, const Variables& parameters, bool same_for_block);

}  // namespace ww::rewrite
