#pragma once

#include <string>
#include <vector>

#include "rewrite/tree/node.hpp"

namespace ww::rewrite {

using Statements = std::vector<NodePtr>;

/// The statement on a line of its own, with all its lines moved so that it starts at `indent`.
NodePtr placed(const NodePtr& statement, const std::string& indent);

/// Puts a line, such as a comment or a pragma, just above a statement. An empty one goes above its comments too.
NodePtr with_line_above(const NodePtr& statement, const std::string& line);

/// Takes the comments and blank lines from above a statement, so that they can go above what replaces it.
class Heading {
 public:
  /// Changes `statement`. A pragma stays with it.
  explicit Heading(NodePtr& statement);
  NodePtr put_above(const NodePtr& statement) const;

 private:
  std::string text_ = "\n";
};

/// Arranges statements in the style of a function. New statements are made with no indent, and moved into place by
/// whatever they are put in.
class Layout {
 public:
  explicit Layout(const Node& function);

  /// One level of indentation.
  const std::string& step() const { return step_; }

  /// A function, loop or branch with other statements as the child that has this role.
  NodePtr with_body(const NodePtr& owner, Role role, const Statements& statements) const;
  /// A block with other statements.
  NodePtr refill(const NodePtr& block, const std::string& indent, const Statements& statements) const;
  NodePtr block(const Statements& statements) const;

  /// A loop or a branch. A short body stays on the header's line.
  NodePtr control(Kind kind, std::vector<Part> header, const Statements& body) const;
  NodePtr branch(const NodePtr& condition, const Statements& body) const;

 private:
  std::string step_ = "  ";
  bool brace_on_own_line_ = false;
};

}  // namespace ww::rewrite
