#include "rewrite/mapping/prepare.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "rewrite/tree/summary.hpp"

namespace ww::rewrite {
namespace {

/// What follows the `#`, or nothing if the line is not a directive.
std::string_view directive_of(std::string_view line) {
  line = trim(line);
  return line.starts_with('#') ? trim(line.substr(1)) : "";
}

bool declares_shared(const Node& statement) {
  const NodePtr first = statement.kind == Kind::declaration ? statement.child(Role::none) : nullptr;
  return first && first->variable->is_shared();
}

/// Whether the declaration's names are its own, and it needs no type or constant from within `scope`.
bool can_lift(const NodePtr& declaration, const NodePtr& scope, const Variables& all) {
  const auto declares_type = [](const Node& node) { return node.kind == Kind::declaration && node.children().empty(); };
  const Variables own = summarise(declaration).declared;
  const Variables inner = summarise(scope).declared;
  bool is_free = !find_node(scope, declares_type);
  map_tokens(declaration, [&](const Token& token) {
    const bool is_own = std::ranges::count(own, token.text, &Variable::name) > 0;
    is_free &= std::ranges::count(is_own ? all : inner, token.text, &Variable::name) == (is_own ? 1 : 0);
  });
  return is_free;
}

}  // namespace

Statements lift_shared_declarations(const Statements& body, const Draft& draft) {
  const Variables all = summarise(body).mentioned;
  Statements lifted;
  for (const NodePtr& statement : body) {
    const NodePtr rest = transform(statement, [&](const NodePtr& node) {
      const auto is_lifted = [](const Part& part) { return part.node && declares_shared(*part.node); };
      if (std::ranges::none_of(node->parts, is_lifted)) return node;
      for (const NodePtr& child : node->children()) {
        if (!declares_shared(*child)) continue;
        if (node->kind != Kind::block || !can_lift(child, statement, all)) {
          draft.refuse(child->line, "this shared memory cannot be moved out of its scope",
                       "Declare it at the kernel's top level.");
        }
        lifted.push_back(child);
      }
      Node block = *node;
      std::erase_if(block.parts, is_lifted);
      return share(std::move(block));
    });
    lifted.push_back(rest);
  }
  return lifted;
}

NodePtr resolve_conditionals(const NodePtr& body, Draft& draft) {
  int depth = 0;
  bool is_simple = true;
  bool any = false;
  const NodePtr resolved = map_tokens(with_lead(body, ""), [&](Token& token) {
    const std::vector<std::string_view> lines = split(token.lead, '\n');
    size_t first = lines.size();
    size_t last = 0;
    for (size_t i = 0; i < lines.size(); ++i) {
      const std::string_view directive = directive_of(lines[i]);
      if (directive.empty() || directive.starts_with("pragma")) continue;
      depth += static_cast<int>(directive.starts_with("if")) - static_cast<int>(directive.starts_with("endif"));
      is_simple &=
          depth >= 0 && (directive.starts_with("if") || directive.starts_with("el") || directive.starts_with("endif"));
      is_simple &= !directive.ends_with('\\');
      first = std::min(first, i);
      last = i;
    }
    if (first == lines.size()) return;
    any = true;
    std::string lead(lines.front());
    for (size_t i = 1; i < lines.size(); ++i) {
      if (i < first || i > last) lead += "\n" + std::string(lines[i]);
    }
    token.lead = lead;
  });
  if (!is_simple || depth != 0) {
    draft.refuse(body->line, "the kernel's body has directives that cannot be moved", "Put them outside the kernel.");
  }
  if (any)
    draft.assume(
        "The kernel's `#if` conditions have the values that they had here: only the active branches are kept.");
  return with_lead(resolved, first_token(*body).lead);
}

Statements localise_parameters(const Statements& body, Names& names, const Draft& draft) {
  const Variables changed = summarise(body).changed;
  Statements declarations;
  NodePtr code = make_node(Kind::block, {body.begin(), body.end()});
  for (const NodePtr& declarator : draft.kernel()->children()) {
    const VariablePtr& parameter = declarator->variable;
    if (!parameter || !changed.contains(parameter.get())) continue;
    if (parameter->type.name.empty()) {
      draft.refuse(declarator->line, fmt::format("the kernel changes `{}`, which cannot be copied", parameter->name));
    }
    const VariablePtr own = make_variable(names.fresh("own_" + parameter->name), parameter->type);
    declarations.push_back(make_declaration(own, make_use(parameter)));
    code = transform(code, [&](const NodePtr& node) {
      return node->variable == parameter ? substitute(node, make_use(own, node->use)) : node;
    });
  }
  std::ranges::move(code->children(), std::back_inserter(declarations));
  return declarations;
}

}  // namespace ww::rewrite
