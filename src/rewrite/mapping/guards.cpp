#include "rewrite/mapping/guards.hpp"

#include <algorithm>
#include <deque>
#include <ranges>
#include <utility>

#include "rewrite/mapping/uniformity.hpp"
#include "rewrite/tree/summary.hpp"

namespace ww::rewrite {
namespace {

/// Whether the statement only computes local variables, in a way that is safe even for a thread that is out of range.
bool is_preparation(const NodePtr& statement) {
  if (is_static_declaration(*statement)) return true;
  if (statement->kind != Kind::declaration && statement->kind != Kind::evaluation) return false;
  Summary summary = summarise(statement);
  summary.changed.clear();
  const auto is_indirect = [&](const Variable* variable) {
    return variable->is_reference || (variable->is_array && !summary.declared.contains(variable));
  };
  return summary.is_arithmetic() && summary.escaped.empty() && std::ranges::none_of(summary.mentioned, is_indirect);
}

/// Those of `statements` that the values of `conditions` come from.
Statements slice(const Statements& statements, const Statements& conditions) {
  Variables needed = summarise(conditions).mentioned;
  Statements kept;
  for (const NodePtr& statement : std::views::reverse(statements)) {
    Summary summary = summarise(statement);
    const bool names_types = is_static_declaration(*statement) && !summary.uses_shared();
    if (!names_types && !intersects(summary.changed, needed) && !intersects(summary.declared, needed)) continue;
    needed.merge(summary.mentioned);
    kept.insert(kept.begin(), statement);
  }
  return kept;
}

bool depends_on_thread(const Statements& code) {
  const auto is_thread = [](const Node& node) {
    return node.kind == Kind::builtin && node.builtin == Builtin::thread_index;
  };
  const auto hidden = summarise(code).effects.hidden_builtins[static_cast<size_t>(Builtin::thread_index)];
  return std::ranges::any_of(hidden, [](const Remark& remark) { return static_cast<bool>(remark); }) ||
         std::ranges::any_of(code, [&](const NodePtr& each) { return find_node(each, is_thread) != nullptr; });
}

bool only_returns(const NodePtr& body) {
  const Statements statements = statements_of(body);
  return statements.size() == 1 && statements.front()->is_jump("return") && statements.front()->children().empty();
}

/// Whether `inner` declares a name that means something else outside it, and so must keep its braces.
bool hides_a_name(const Statements& inner, const Statements& whole, Variables outer) {
  outer.merge(summarise(whole).mentioned);
  const Variables own = summarise(inner).declared;
  return std::ranges::any_of(outer, [&](const Variable* variable) {
    return !own.contains(variable) && std::ranges::count(own, variable->name, &Variable::name) > 0;
  });
}

}  // namespace

Guarded peel_guards(const Statements& body, const Variables& parameters, bool same_for_block) {
  Guarded guarded;
  Statements conditions;
  size_t prepared = 0;
  std::deque<NodePtr> rest(body.begin(), body.end());
  while (!rest.empty()) {
    const NodePtr statement = rest.front();
    if (is_preparation(statement)) {
      guarded.work.push_back(statement);
      rest.pop_front();
      continue;
    }
    if (statement->kind != Kind::branch || statement->child(Role::otherwise)) break;
    const NodePtr condition = statement->child(Role::condition);
    const NodePtr inner = statement->child(Role::body);
    const bool leaves = only_returns(inner);
    if ((!leaves && rest.size() > 1) || !summarise(condition).is_arithmetic()) break;
    if (std::ranges::any_of(summarise(condition).mentioned, &Variable::is_array)) break;
    if (same_for_block && (depends_on_thread({condition}) || depends_on_thread(slice(guarded.work, {condition}))))
      break;

    const auto since_previous = guarded.work | std::views::drop(std::exchange(prepared, guarded.work.size()));
    guarded.guards.push_back({condition, !leaves, {since_previous.begin(), since_previous.end()}});
    conditions.push_back(condition);
    rest.pop_front();
    if (leaves) continue;
    const Statements within = hides_a_name({inner}, body, parameters) ? Statements{inner} : statements_of(inner);
    rest.assign(within.begin(), within.end());
  }
  const Statements needed = slice(guarded.work, conditions);
  for (Guarded::Guard& guard : guarded.guards) {
    std::erase_if(guard.inputs, [&](const NodePtr& input) { return std::ranges::count(needed, input) == 0; });
  }
  guarded.work.insert(guarded.work.end(), rest.begin(), rest.end());
  return guarded;
}

}  // namespace ww::rewrite
