#include "rewrite/mapping/jam.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "rewrite/draft.hpp"
#include "rewrite/mapping/copy_vectors.hpp"
#include "rewrite/mapping/early_loads.hpp"
#include "rewrite/mapping/lockstep.hpp"
#include "rewrite/mapping/uniformity.hpp"
#include "rewrite/tree/statements.hpp"

namespace ww::rewrite {
namespace {

/// Neighbouring statements that are repeated for the same counters, and so go in one loop; or one that is not.
struct Group {
  Statements statements;
  CounterSet counters = 0;
  bool is_tail = false;
};

bool is_obstacle(const NodePtr& statement) {
  const bool is_straight = statement->kind == Kind::declaration || statement->kind == Kind::evaluation;
  return !is_straight || summarise(statement).effects.stores;
}

/// What the statements of a group do. It is kept as the group grows, since a group may be thousands of lines long.
struct GroupSoFar {
  NodePtr last;
  Summary summary;
  bool has_obstacle = false;

  void add(const NodePtr& statement) {
    summary.add(summarise(statement));
    has_obstacle |= is_obstacle(statement);
    last = statement;
  }
};

/// Loads are kept apart from stores and branches, so that those of all copies can be in flight together.
bool may_follow(const GroupSoFar& group, const NodePtr& next) {
  const Summary& before = group.summary;
  const Summary after = summarise(next);
  if (before.effects.loads && is_obstacle(next)) return false;
  if (after.effects.loads && group.has_obstacle) return false;
  if (!vectors_allow_joining(before, group.last, next)) return false;
  // An array is declared above the loop, where it would hide an outer variable of the same name.
  return std::ranges::none_of(after.declared, [&](const Variable* declared) {
    return std::ranges::count(before.mentioned, declared->name, &Variable::name) > 0;
  });
}

class Jammer {
 public:
  Jammer(const Statements& statements, const Copies& copies, const Layout& layout, Names& names)
      : copies_(copies), layout_(layout), names_(names), uniformity_(statements, copies) {}

  Statements list(const Statements& statements) {
    const std::vector<Group> groups = group(statements);
    choose_arrays(groups);
    Statements output;
    for (const Group& each : groups) {
      if (each.counters == 0) {
        output.push_back(open(each.statements.front()));
      } else {
        std::ranges::move(repeat(each), std::back_inserter(output));
      }
    }
    return output;
  }

 private:
  /// A statement that runs once, with whatever is within it jammed.
  NodePtr open(const NodePtr& statement) {
    if (uniformity_.of({statement}) == 0) return statement;
    if (statement->kind == Kind::block)
      return layout_.refill(statement, statement->indent, list(statement->children()));
    NodePtr opened = statement;
    for (const Role role : {Role::body, Role::otherwise}) {
      if (const NodePtr body = statement->child(role))
        opened = layout_.with_body(opened, role, list(statements_of(body)));
    }
    return opened;
  }

  /// The statement in pieces that may be repeated for different counters.
  Statements split(const NodePtr& statement) {
    if (uniformity_.of({statement}) == 0) return {statement};
    if (statement->kind == Kind::evaluation) {
      const Statements pieces = separate_loads(statement, names_);
      for (const Variable* kept : summarise(pieces).declared) {
        uniformity_.set(*kept, copies_.all());
      }
      return pieces;
    }
    if (statement->kind != Kind::declaration || statement->children().size() == 1) return {statement};
    NodePtr whole = statement;
    const Heading heading(whole);
    Statements pieces;
    std::ranges::transform(whole->children(), std::back_inserter(pieces), declare_alone);
    pieces.front() = heading.put_above(pieces.front());
    pieces.back() = with_trail(pieces.back(), last_token(*statement).trail);
    return pieces;
  }

  std::vector<Group> group(const Statements& statements) {
    std::vector<Group> groups;
    GroupSoFar so_far;
    const auto tail = statements.begin() + static_cast<ptrdiff_t>(uniformity_.tail_of(statements));
    for (const NodePtr& statement : std::ranges::subrange(statements.begin(), tail)) {
      for (const NodePtr& piece : split(statement)) {
        const CounterSet counters = uniformity_.is_open(piece) ? 0 : uniformity_.of({piece});
        const bool joins =
            counters != 0 && !groups.empty() && groups.back().counters == counters && may_follow(so_far, piece);
        if (!joins) {
          groups.push_back({.counters = counters});
          so_far = {};
        }
        so_far.add(piece);
        groups.back().statements.push_back(piece);
      }
    }
    const Statements rest(tail, statements.end());
    if (!rest.empty()) groups.push_back({rest, uniformity_.of(rest), true});
    return groups;
  }

  /// A variable needs an element for each copy only if it outlives the loop in which it is declared.
  void choose_arrays(const std::vector<Group>& groups) {
    Variables needed_later;
    for (const Group& each : std::views::reverse(groups)) {
      const Summary whole = summarise(each.statements);
      const auto outlives = [&](const Variable* variable) {
        return needed_later.contains(variable) || !whole.declared.contains(variable);
      };
      for (const NodePtr& statement : std::views::reverse(each.statements)) {
        if (each.is_tail || each.counters == 0) break;
        // A pointer that outlives the loop might point to anything that it was made from.
        Summary summary = summarise(statement);
        summary.changed.insert(summary.declared.begin(), summary.declared.end());
        const auto keeps_address = [&](const Variable* variable) {
          return may_hold_address(variable) && outlives(variable);
        };
        needed_later.merge(std::ranges::any_of(summary.changed, keeps_address) ? summary.mentioned : summary.escaped);
        const NodePtr declarator = statement->kind == Kind::declaration ? statement->child(Role::none) : nullptr;
        if (declarator && outlives(declarator->variable.get())) add_array(declarator->variable);
      }
      needed_later.insert(whole.mentioned.begin(), whole.mentioned.end());
    }
  }

  void add_array(const VariablePtr& variable) {
    const auto array = std::make_shared<Variable>(*variable);
    array->is_array = true;
    array->is_const = false;
    arrays_[variable.get()] = array;
  }

  NodePtr subscript_arrays(const NodePtr& code) const {
    return transform(code, [&](const NodePtr& node) {
      const auto array = node->kind == Kind::variable ? arrays_.find(node->variable.get()) : arrays_.end();
      if (array == arrays_.end()) return node;
      Node use = *node;
      use.variable = array->second;
      return copies_.subscripted(share(std::move(use)), uniformity_.of(*node->variable));
    });
  }

  NodePtr declare_array(const Node& declarator) const {
    const Variable& variable = *declarator.variable;
    Node array{.kind = Kind::declarator,
               .parts = copies_.extents(uniformity_.of(variable)),
               .variable = arrays_.at(&variable)};
    array.parts.insert(array.parts.begin(), variable.name);
    for (const Part& part : declarator.parts | std::views::drop(1)) {
      if (part.node || part.token.text == "=") break;
      array.parts.push_back(part);
    }
    if (variable.is_array && declarator.child(Role::init)) {
      array.parts.insert(array.parts.end(), {" =", {make_node(Kind::primary, {" {}"}), Role::init}});
    }
    return declare_alone(share(std::move(array)));
  }

  /// The declarations of the group's arrays, and its loop.
  Statements repeat(Group each) {
    const Remark barrier = summarise(each.statements).effects.barrier;
    if (barrier && (each.counters & copies_.of_threads()) != 0) {
      Draft::refuse(
          barrier,
          "is in code that merged threads must run in turn (a helper, a branch that depends on the thread, or "
          "the scope of a reference or an object), so they could not all reach it together",
          "Try `coarsen_blocks`.");
    }
    const Heading heading(each.statements.front());
    Statements output;
    Statements body;
    for (const NodePtr& statement : each.statements) {
      const NodePtr declarator = statement->kind == Kind::declaration ? statement->child(Role::none) : nullptr;
      if (!declarator || !arrays_.contains(declarator->variable.get())) {
        body.push_back(subscript_arrays(statement));
        continue;
      }
      const NodePtr moved = placed(statement, "");
      const NodePtr value = moved->child(Role::none)->child(Role::init);
      const bool is_assigned = value && !declarator->variable->is_array;
      output.push_back(declare_array(*declarator));
      if (is_assigned) body.push_back(subscript_arrays(make_assignment(make_use(declarator->variable), "=", value)));
      NodePtr& heir = is_assigned ? body.back() : output.back();
      heir = with_trail(with_lead(heir, first_token(*moved).lead), last_token(*moved).trail);
    }
    if (each.is_tail) {
      output.push_back(copies_.loops(each.counters, ending_one_copy(body, layout_), layout_));
    } else if (!body.empty()) {
      append(output, loops_with_vectors(copies_, each.counters, body, layout_, names_));
    }
    output.front() = heading.put_above(output.front());
    return output;
  }

  const Copies& copies_;
  const Layout& layout_;
  Names& names_;
  Uniformity uniformity_;
  std::map<const Variable*, VariablePtr> arrays_;  ///< What each variable with an element for each copy becomes.
};

}  // namespace

Statements jam(const Statements& statements, const Copies& copies, const Layout& layout, Names& names) {
  if (copies.all() == 0) return statements;
  const Statements prepared = start_loops_in_lockstep(statements, copies, layout, names);
  return Jammer(prepared, copies, layout, names).list(prepared);
}

}  // namespace ww::rewrite
