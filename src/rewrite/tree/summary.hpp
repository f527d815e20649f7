#pragma once

#include <set>

#include "rewrite/tree/node.hpp"

namespace ww::rewrite {

using Variables = std::set<const Variable*>;

/// What a whole subtree does.
struct Summary {
  Effects effects;
  Variables mentioned;  ///< Declared ones included.
  Variables declared;
  Variables changed;  ///< Written, or escaped. A declaration is not a change.
  Variables escaped;

  void add(const Summary& more);
  bool uses_shared() const;
  /// Whether its threads wait for one another.
  bool synchronises() const { return effects.barrier || effects.warp || effects.matrix; }
  /// Whether evaluating it once more, or not at all, would change nothing.
  bool is_pure() const { return changed.empty() && !effects.stores && !effects.obstacle && !synchronises(); }
  /// Pure, and independent of memory: it cannot fault, and it gives the same value at any time.
  bool is_arithmetic() const { return is_pure() && !effects.loads && !uses_shared(); }
};

Summary summarise(const NodePtr& root);
Summary summarise(const std::vector<NodePtr>& roots);

Variables parameters_of(const NodePtr& function);
bool may_hold_address(const Variable* variable);
bool intersects(const Variables& some, const Variables& others);

/// The first of each kind of jump that leaves a statement.
struct Exits {
  NodePtr breaks;
  NodePtr continues;
  NodePtr returns;

  bool any() const { return breaks || continues || returns; }
};

Exits exits_of(const NodePtr& statement);

/// A loop, but not the `do { ... } while (0)` of a macro, nor one that a step has unrolled.
bool is_real_loop(const Node& node);
bool is_innermost_loop(const Node& node);

}  // namespace ww::rewrite
