#include "rewrite/mapping/shared_memory.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ww::rewrite {
namespace {

constexpr uint64_t kMostStaticSharedBytes = 48 * 1024;

/// `(scratch + bx * (stride / sizeof(int)))`
NodePtr own_dynamic_memory(const NodePtr& use, const Copies& copies, const std::string& stride) {
  NodePtr number;
  for (const Counter& counter : copies.select(copies.of_blocks())) {
    const NodePtr digit = make_use(counter.variable);
    number = number ? make_node(Kind::parentheses, {"(", number, fmt::format(" * {} + ", counter.count), digit, ")"})
                    : digit;
  }
  const std::string elements = fmt::format(" * ({} / {}))", stride, use->variable->type.bytes);
  return substitute(use, make_node(Kind::primary, {"(", make_use(use->variable, use->use), " + ", number, elements}));
}

void check_can_replicate(const Node& declarator, const Draft& draft) {
  const Variable& variable = *declarator.variable;
  const bool is_dynamic = variable.storage == Storage::dynamic_shared;
  const auto is_bracket = [](const Part& part) { return part.token.text == "["; };
  const bool fits = is_dynamic ? variable.type.bytes != 0 && kSharedAlignment % variable.type.bytes == 0 &&
                                     kSharedAlignment % variable.alignment == 0 &&
                                     std::ranges::count_if(declarator.parts, is_bracket) == 1
                               : variable.bytes % variable.alignment == 0;
  if (!fits)
    draft.refuse(declarator.line, fmt::format("copies of `{}` for merged blocks would not be aligned", variable.name));
}

}  // namespace

Statements replicate_shared_memory(const Statements& body, const Uniformity& uniformity, const Copies& copies,
                                   Names& names, Draft& draft) {
  std::string stride;
  uint64_t static_bytes = 0;
  const auto replicate = [&](const NodePtr& node) {
    if (!node->variable || !node->variable->is_shared()) return node;
    const Variable& variable = *node->variable;
    if (node->kind == Kind::declarator) check_can_replicate(*node, draft);
    if (variable.storage == Storage::dynamic_shared) {
      if (stride.empty()) stride = names.fresh("shared_bytes_per_block");
      return node->kind == Kind::variable ? own_dynamic_memory(node, copies, stride) : node;
    }

    const CounterSet counters = uniformity.of(variable);
    if (node->kind == Kind::variable) return counters == 0 ? node : copies.subscripted(node, counters);
    static_bytes += variable.bytes * copies.count(counters);
    if (static_bytes > kMostStaticSharedBytes) {
      draft.refuse(node->line,
                   fmt::format("with `{}`, the merged blocks need {} bytes of static shared memory, and {} is the most",
                               variable.name, static_bytes, kMostStaticSharedBytes),
                   "Use a smaller factor.");
    }
    Node declarator = *node;
    declarator.parts.insert(declarator.parts.begin() + 1, copies.extents(counters));
    return share(std::move(declarator));
  };

  Statements replicated;
  for (const NodePtr& statement : body) {
    replicated.push_back(transform(statement, replicate));
  }
  if (!stride.empty()) draft.added_arguments.push_back({stride, AddedArgument::Meaning::shared_stride});
  return replicated;
}

}  // namespace ww::rewrite
