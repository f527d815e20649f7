#include "rewrite/mapping/uniformity.hpp"

#include <algorithm>

#include "rewrite/tree/print.hpp"

namespace ww::rewrite {
namespace {

bool is_body(const Part& part) {
  return part.node && (part.role == Role::body || part.role == Role::otherwise);
}

Statements header_of(const Node& statement) {
  Statements header;
  for (const Part& part : statement.parts) {
    if (part.node && !is_body(part) && statement.kind != Kind::block) header.push_back(part.node);
  }
  return header;
}

std::vector<Statements> bodies_of(const NodePtr& statement) {
  if (statement->kind == Kind::block) return {statement->children()};
  std::vector<Statements> bodies;
  for (const Part& part : statement->parts) {
    if (is_body(part)) bodies.push_back(statements_of(part.node));
  }
  return bodies;
}

bool can_split(const Node& declaration) {
  return std::ranges::all_of(declaration.children(), [](const NodePtr& each) { return can_become_array(*each); });
}

}  // namespace

bool is_static_declaration(const Node& statement) {
  return statement.kind == Kind::declaration && std::ranges::all_of(statement.children(), [](const NodePtr& each) {
           return each->variable->is_shared() || each->variable->is_constant;
         });
}

bool can_become_array(const Node& declarator) {
  if (!declarator.variable->is_assignable) return false;
  const NodePtr value = declarator.child(Role::init);
  if (!declarator.variable->is_array || !value) return true;
  // An array cannot be assigned, but an array of arrays can start as zeros too.
  const bool has_extents = declarator.parts.size() > 3 && declarator.parts[2].token.text != "]";
  const char* zeros = declarator.variable->type.category == Type::Category::record ? "{} " : "{}0.f, ";
  return has_extents && print_bare(*value).find_first_not_of(zeros) == std::string::npos &&
         summarise(value).mentioned.empty();
}

Uniformity::Uniformity(const Statements& statements, const Copies& copies) : copies_(copies) {
  do {
    changed_ = false;
    visit(statements);
  } while (changed_);
}

CounterSet Uniformity::of(const Variable& variable) const {
  const auto found = counters_.find(&variable);
  return found == counters_.end() ? 0 : found->second;
}

CounterSet Uniformity::of(const Statements& unit) const {
  if (unit.size() == 1 && is_static_declaration(*unit.front())) return 0;
  return of(summarise(unit));
}

CounterSet Uniformity::of(const Summary& summary) const {
  // What escapes may be changed by any store.
  if (summary.effects.stores || !summary.escaped.empty()) return copies_.all();
  CounterSet counters = copies_.among(summary.mentioned);
  for (const Variable* variable : summary.mentioned) {
    counters |= of(*variable);
  }
  if (std::ranges::any_of(summary.changed, &Variable::is_shared)) counters |= copies_.of_threads();
  return counters;
}

bool Uniformity::is_open(const NodePtr& statement) const {
  const Kind kind = statement->kind;
  if (kind != Kind::block && kind != Kind::branch && kind != Kind::loop) return false;
  if (of(header_of(*statement)) != 0) return false;
  for (const Statements& body : bodies_of(statement)) {
    // The loop over a tail's copies would catch a jump out of it. That is right only for a loop's own `continue`.
    for (size_t i = tail_of(body); i < body.size(); ++i) {
      const Exits exits = exits_of(body[i]);
      if (exits.breaks || exits.returns || (exits.continues && kind != Kind::loop)) return false;
    }
  }
  return true;
}

size_t Uniformity::tail_of(const Statements& statements) const {
  const auto starts_tail = [&](const NodePtr& statement) {
    if (statement->kind == Kind::declaration) return !can_split(*statement) && of({statement}) != 0;
    return exits_of(statement).any() && of({statement}) != 0 && !is_open(statement);
  };
  return std::ranges::find_if(statements, starts_tail) - statements.begin();
}

void Uniformity::visit(const Statements& statements) {
  const size_t tail = tail_of(statements);
  for (size_t i = 0; i < tail; ++i) {
    const NodePtr& statement = statements[i];
    if (is_open(statement)) {
      std::ranges::for_each(bodies_of(statement), [&](const Statements& body) { visit(body); });
    } else if (statement->kind == Kind::declaration) {
      std::ranges::for_each(statement->children(), [&](const NodePtr& declarator) { spread({declarator}); });
    } else {
      spread({statement});
    }
  }
  spread(Statements(statements.begin() + static_cast<ptrdiff_t>(tail), statements.end()));
}

void Uniformity::spread(const Statements& unit) {
  const Summary summary = summarise(unit);
  const CounterSet counters = of(summary);
  for (const Variables* variables : {&summary.changed, &summary.declared}) {
    for (const Variable* variable : *variables) {
      if (variable->is_constant) continue;
      // The threads of a block have their shared memory in common, and so do their copies.
      const CounterSet added = variable->is_shared() ? counters & copies_.of_blocks() : counters;
      changed_ |= (added & ~of(*variable)) != 0;
      counters_[variable] |= added;
    }
  }
}

}  // namespace ww::rewrite
