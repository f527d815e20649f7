#include "rewrite/tree/summary.hpp"

#include <algorithm>

namespace ww::rewrite {

void Summary::add(const Summary& more) {
  effects.add(more.effects);
  for (const auto set : {&Summary::mentioned, &Summary::declared, &Summary::changed, &Summary::escaped}) {
    (this->*set).insert((more.*set).begin(), (more.*set).end());
  }
}

bool Summary::uses_shared() const {
  return effects.hidden_shared || std::ranges::any_of(mentioned, &Variable::is_shared);
}

Summary summarise(const NodePtr& root) {
  return summarise(std::vector<NodePtr>{root});
}

Summary summarise(const std::vector<NodePtr>& roots) {
  Summary summary;
  const auto add = [&](const NodePtr& node) {
    if (node->effects) summary.effects.add(*node->effects);
    const Variable* variable = node->variable.get();
    if (variable == nullptr) return;
    summary.mentioned.insert(variable);
    if (node->kind == Kind::declarator) summary.declared.insert(variable);
    if (node->use != Use::read) summary.changed.insert(variable);
    if (node->use == Use::escape) summary.escaped.insert(variable);
  };
  for (const NodePtr& root : roots) {
    walk(root, add);
  }
  return summary;
}

Variables parameters_of(const NodePtr& function) {
  Variables parameters;
  for (const NodePtr& child : function->children()) {
    if (child->kind == Kind::declarator) parameters.insert(child->variable.get());
  }
  return parameters;
}

bool may_hold_address(const Variable* variable) {
  return !variable->type.is_number();
}

bool intersects(const Variables& some, const Variables& others) {
  return std::ranges::any_of(some, [&](const Variable* variable) { return others.contains(variable); });
}

Exits exits_of(const NodePtr& statement) {
  Exits exits;
  if (statement->is_jump("break")) exits.breaks = statement;
  if (statement->is_jump("continue")) exits.continues = statement;
  if (statement->is_jump("return")) exits.returns = statement;
  const bool is_loop = statement->kind == Kind::loop;
  for (const NodePtr& child : statement->children()) {
    const Exits inner = exits_of(child);
    if (!exits.breaks && !is_loop && statement->kind != Kind::selection) exits.breaks = inner.breaks;
    if (!exits.continues && !is_loop) exits.continues = inner.continues;
    if (!exits.returns) exits.returns = inner.returns;
  }
  return exits;
}

bool is_real_loop(const Node& node) {
  if (node.kind != Kind::loop || node.purpose == LoopPurpose::unrolled) return false;
  const NodePtr condition = node.child(Role::condition);
  const std::string_view test =
      condition && condition->parts.size() == 1 ? std::string_view(first_token(*condition).text) : "";
  return test != "0" && test != "false";
}

bool is_innermost_loop(const Node& node) {
  const NodePtr body = is_real_loop(node) ? node.child(Role::body) : nullptr;
  return body && !find_node(body, is_real_loop);
}

}  // namespace ww::rewrite
