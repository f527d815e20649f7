#include "rewrite/tree/node.hpp"

#include <algorithm>
#include <optional>

namespace ww::rewrite {
namespace {

void keep_first(Remark& remark, const Remark& later) {
  if (!remark && later) remark = later;
}

}  // namespace

void Effects::add(const Effects& other) {
  loads |= other.loads;
  stores |= other.stores;
  atomic |= other.atomic;
  keep_first(barrier, other.barrier);
  keep_first(warp, other.warp);
  keep_first(matrix, other.matrix);
  keep_first(hidden_shared, other.hidden_shared);
  keep_first(obstacle, other.obstacle);
  for (size_t builtin = 0; builtin < hidden_builtins.size(); ++builtin) {
    for (size_t axis = 0; axis < 3; ++axis) {
      keep_first(hidden_builtins[builtin][axis], other.hidden_builtins[builtin][axis]);
    }
  }
}

Part::Part(const std::string& text) {
  const size_t start = std::min(text.find_first_not_of(" \t\n"), text.size());
  token.lead = text.substr(0, start);
  token.text = text.substr(start);
}

NodePtr Node::child(Role role) const {
  const auto found = std::ranges::find_if(parts, [&](const Part& part) { return part.node && part.role == role; });
  return found == parts.end() ? nullptr : found->node;
}

std::vector<NodePtr> Node::children() const {
  std::vector<NodePtr> nodes;
  for (const Part& part : parts) {
    if (part.node) nodes.push_back(part.node);
  }
  return nodes;
}

const Token& first_token(const Node& node) {
  const Part& part = node.parts.front();
  return part.node ? first_token(*part.node) : part.token;
}

const Token& last_token(const Node& node) {
  const Part& part = node.parts.back();
  return part.node ? last_token(*part.node) : part.token;
}

NodePtr without_parentheses(NodePtr node) {
  while (node->kind == Kind::parentheses && node->child(Role::none)) {
    node = node->child(Role::none);
  }
  return node;
}

std::vector<NodePtr> statements_of(const NodePtr& body) {
  return body->kind == Kind::block ? body->children() : std::vector<NodePtr>{body};
}

void walk(const NodePtr& root, const std::function<void(const NodePtr&)>& visit) {
  visit(root);
  for (const Part& part : root->parts) {
    if (part.node) walk(part.node, visit);
  }
}

NodePtr find_node(const NodePtr& root, const std::function<bool(const Node&)>& wanted) {
  if (wanted(*root)) return root;
  for (const Part& part : root->parts) {
    if (NodePtr found = part.node ? find_node(part.node, wanted) : nullptr) return found;
  }
  return nullptr;
}

NodePtr map_children(const NodePtr& node, const Mapper& map) {
  std::optional<Node> changed;
  for (size_t i = 0; i < node->parts.size(); ++i) {
    const NodePtr& child = node->parts[i].node;
    if (!child) continue;
    NodePtr mapped = map(child);
    if (mapped == child) continue;
    if (!changed) changed = *node;
    changed->parts[i].node = std::move(mapped);
  }
  return changed ? share(std::move(*changed)) : node;
}

NodePtr transform(const NodePtr& root, const Mapper& map) {
  return map(map_children(root, [&](const NodePtr& child) { return transform(child, map); }));
}

NodePtr with_child(const NodePtr& node, Role role, const NodePtr& child) {
  const NodePtr old = node->child(role);
  return map_children(node, [&](const NodePtr& each) { return each == old ? child : each; });
}

}  // namespace ww::rewrite
