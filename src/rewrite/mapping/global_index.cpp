#include "rewrite/mapping/global_index.hpp"

#include <algorithm>
#include <optional>

#include "rewrite/tree/build.hpp"
#include "rewrite/tree/print.hpp"
#include "rewrite/tree/summary.hpp"

namespace ww::rewrite {
namespace {

/// Looks through parentheses, and through casts that keep the value of any thread's index.
NodePtr core_of(NodePtr node) {
  while (node->kind == Kind::parentheses ||
         (node->kind == Kind::cast && node->type.category == Type::Category::integer && node->type.bytes >= 4)) {
    const NodePtr inner = node->child(Role::none);
    if (!inner) break;
    node = inner;
  }
  return node;
}

bool is_operation(const Node& node, std::string_view op) {
  return node.kind == Kind::binary && node.op == op && node.child(Role::left) && node.child(Role::right);
}

using Axis = std::optional<int>;

Axis axis_of_builtin(const NodePtr& node, Builtin builtin) {
  const NodePtr core = core_of(node);
  return core->kind == Kind::builtin && core->builtin == builtin ? Axis(core->axis) : std::nullopt;
}

/// The axis, if `node` is the product of blockDim and `builtin`.
Axis axis_of_product(const NodePtr& node, Builtin builtin) {
  const NodePtr core = core_of(node);
  if (!is_operation(*core, "*")) return std::nullopt;
  for (const auto& [one, other] : {std::pair(Role::left, Role::right), std::pair(Role::right, Role::left)}) {
    const Axis axis = axis_of_builtin(core->child(one), builtin);
    if (axis && axis == axis_of_builtin(core->child(other), Builtin::block_size)) return axis;
  }
  return std::nullopt;
}

Axis axis_of_global_index(const NodePtr& left, const NodePtr& right) {
  for (const auto& [one, other] : {std::pair(left, right), std::pair(right, left)}) {
    const Axis axis = axis_of_builtin(one, Builtin::thread_index);
    if (axis && axis == axis_of_product(other, Builtin::block_index)) return axis;
  }
  return std::nullopt;
}

NodePtr as_builtin(Node node, Builtin builtin, int axis) {
  node.kind = Kind::builtin;
  node.builtin = builtin;
  node.axis = axis;
  return share(std::move(node));
}

/// Regroups `(offset + a) + b` as `offset + (a + b)`, which is the same in unsigned arithmetic.
NodePtr mark_after_offset(const NodePtr& sum) {
  const NodePtr inner = sum->child(Role::left);
  if (!is_operation(*inner, "+") || sum->type.category != Type::Category::integer || sum->type.is_signed ||
      !inner->type.is_same_number(sum->type)) {
    return sum;
  }
  const Axis axis = axis_of_global_index(inner->child(Role::right), sum->child(Role::right));
  if (!axis) return sum;
  return with_child(inner, Role::right,
                    as_builtin(*with_child(sum, Role::left, inner->child(Role::right)), Builtin::global_index, *axis));
}

NodePtr find_local_builtin(const NodePtr& node) {
  if (node->kind == Kind::builtin) return node->builtin < Builtin::global_index ? node : nullptr;
  for (const NodePtr& child : node->children()) {
    if (NodePtr found = find_local_builtin(child)) return found;
  }
  return nullptr;
}

}  // namespace

NodePtr mark_global_indices(const NodePtr& code) {
  return transform(code, [](const NodePtr& node) {
    if (is_operation(*node, "*")) {
      const Axis axis = axis_of_product(node, Builtin::grid_size);
      return axis ? as_builtin(*node, Builtin::global_size, *axis) : node;
    }
    if (!is_operation(*node, "+")) return node;
    const Axis axis = axis_of_global_index(node->child(Role::left), node->child(Role::right));
    return axis ? as_builtin(*node, Builtin::global_index, *axis) : mark_after_offset(node);
  });
}

Remark block_dependence(const NodePtr& kernel, const Source& source) {
  const Effects effects = summarise(kernel).effects;
  for (const Remark& remark :
       {effects.obstacle, effects.barrier, effects.warp, effects.matrix, effects.hidden_shared}) {
    if (remark) return remark;
  }
  if (const NodePtr shared =
          find_node(kernel, [](const Node& node) { return node.variable && node.variable->is_shared(); })) {
    return {source.where(shared->line), "the shared variable `" + shared->variable->name + "`"};
  }
  for (const auto& remarks : effects.hidden_builtins) {
    for (const Remark& remark : remarks) {
      if (remark) return remark;
    }
  }
  if (const NodePtr builtin = find_local_builtin(mark_global_indices(kernel))) {
    return {source.where(builtin->line), "`" + print_bare(*builtin) + "`, used outside the global index,"};
  }
  return {};
}

bool uses_axis(const NodePtr& kernel, int axis) {
  const Effects effects = summarise(kernel).effects;
  return std::ranges::any_of(effects.hidden_builtins,
                             [&](const auto& remarks) { return static_cast<bool>(remarks[axis]); }) ||
         find_node(kernel, [&](const Node& node) { return node.kind == Kind::builtin && node.axis == axis; });
}

}  // namespace ww::rewrite
