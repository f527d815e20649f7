// Which counters each variable and statement depends on. In
//
//     for (int p = 0; p < k; ++p) sum += a[row * k + p] * b[p * n + col];
//
// with copies along x and y, `p` depends on neither, `row` on y, `col` on x and `sum` on both. So the loop is "open":
// it runs once for all copies, and only the statement within it is repeated. A statement that is not open is a unit,
// which runs whole for one copy after another. A unit is repeated for every counter that anything in it depends on, and
// whatever it changes then depends on all of those. The analysis ignores the order of statements.
#pragma once

#include <map>

#include "rewrite/mapping/copies.hpp"

namespace ww::rewrite {

class Uniformity {
 public:
  /// `statements` end the kernel.
  Uniformity(const Statements& statements, const Copies& copies);

  CounterSet of(const Variable& variable) const;
  /// Of these statements or declarators as one unit.
  CounterSet of(const Statements& unit) const;

  /// Whether all copies go the same way through a block, a branch or a loop.
  bool is_open(const NodePtr& statement) const;

  /// Where the rest of a list must become one unit: at a jump that only some copies take, or at a variable that cannot
  /// become an array. The size of the list if there is no such place.
  size_t tail_of(const Statements& statements) const;

  /// Adds a variable that is made after the analysis.
  void set(const Variable& variable, CounterSet counters) { counters_[&variable] = counters; }

 private:
  CounterSet of(const Summary& summary) const;
  void visit(const Statements& statements);
  void spread(const Statements& unit);

  const Copies& copies_;
  std::map<const Variable*, CounterSet> counters_;
  bool changed_ = false;
};

/// Whether a declaration only names types, constants or shared memory, and so does nothing when it is run.
bool is_static_declaration(const Node& statement);

/// Whether the declarator can be replaced by an array of such variables.
bool can_become_array(const Node& declarator);

}  // namespace ww::rewrite
