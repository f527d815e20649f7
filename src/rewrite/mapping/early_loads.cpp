#include "rewrite/mapping/early_loads.hpp"

#include <algorithm>

#include "rewrite/tree/summary.hpp"

namespace ww::rewrite {
namespace {

std::string first_name_in(const NodePtr& code) {
  const NodePtr use = find_node(code, [](const Node& node) { return node.variable != nullptr; });
  return use ? use->variable->name : "element";
}

Statements separate_from_assignment(const NodePtr& assignment, Names& names) {
  const NodePtr target = assignment->child(Role::left);
  const NodePtr value = assignment->child(Role::right);
  if (!target || !value || target->kind != Kind::access || target->type.name.empty()) return {};
  const NodePtr old_value = with_use(target, Use::read);
  const bool updates = assignment->op != "=";
  const Summary computed = summarise(value);
  if (!summarise(old_value).is_pure() || !computed.is_pure() || (!updates && !computed.effects.loads)) return {};

  const std::string op = " " + assignment->op.substr(0, assignment->op.size() - 1);
  const NodePtr result =
      updates ? make_node(Kind::expression, {operand(old_value), op, tight_operand(value, " ")}) : value;
  const VariablePtr kept = make_variable(names.fresh("new_" + first_name_in(target)), target->type);
  return {make_declaration(kept, result), make_assignment(target, "=", make_use(kept))};
}

Statements separate_from_call(const NodePtr& call, Names& names) {
  if (!call->effects || !call->effects->stores || !summarise(call->children()).is_pure()) return {};
  Statements statements;
  Node changed = *call;
  for (Part& part : changed.parts) {
    const bool is_loaded_value = part.role == Role::argument && summarise(part.node).effects.loads;
    if (!is_loaded_value || part.node->type.name.empty() || part.node->type.category == Type::Category::pointer)
      continue;
    const VariablePtr kept = make_variable(names.fresh(first_name_in(part.node) + "_value"), part.node->type);
    statements.push_back(make_declaration(kept, part.node));
    part.node = substitute(part.node, make_use(kept));
  }
  if (!statements.empty()) statements.push_back(make_node(Kind::evaluation, {operand(share(std::move(changed))), ";"}));
  return statements;
}

}  // namespace

Statements separate_loads(const NodePtr& statement, Names& names) {
  NodePtr moved = statement;
  const Heading heading(moved);
  const NodePtr action = statement->kind == Kind::evaluation ? moved->child(Role::none) : nullptr;
  Statements statements;
  if (action && action->kind == Kind::assignment) statements = separate_from_assignment(action, names);
  if (action && action->kind == Kind::call) statements = separate_from_call(action, names);
  if (statements.empty()) return {statement};
  statements.front() = with_trail(heading.put_above(statements.front()), last_token(*statement).trail);
  return statements;
}

}  // namespace ww::rewrite
