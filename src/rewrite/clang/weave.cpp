#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>
#include <unordered_map>

#include "base/text.hpp"
#include "rewrite/clang/sketch.hpp"

namespace ww::rewrite {
namespace {

/// The length of the comment, with the spaces before it, that is all that remains of the line at the start of `gap`.
size_t trailing_comment_length(std::string_view gap) {
  const size_t line_end = gap.find('\n');
  if (line_end == std::string_view::npos) return 0;
  const std::string_view rest = trim(gap.substr(0, line_end));
  const bool is_line_comment = rest.starts_with("//") && !rest.ends_with('\\');
  const bool is_closed_comment = rest.starts_with("/*") && rest.find("*/") == rest.size() - 2;
  return is_line_comment || is_closed_comment ? line_end : 0;
}

struct Range {
  size_t first = 0;
  size_t last = 0;
};

class Weaver {
 public:
  Weaver(std::string_view text, const std::vector<Lexeme>& lexemes, std::string file_name, bool crlf)
      : text_(text), lexemes_(lexemes), file_name_(std::move(file_name)), crlf_(crlf) {
    size_t position = 0;
    for (size_t first = 0; first < lexemes.size();) {
      size_t next = first + 1;
      while (next < lexemes.size() && lexemes[next].begin == lexemes[first].begin) {
        ++next;
      }
      position = add_tokens({first, next - 1}, position);
      first = next;
    }
    tokens_.push_back({.lead = take_gap(position, text.size())});
  }

  NodePtr file(const std::vector<Sketch>& functions) {
    Sketch whole{.node = {.kind = Kind::file}, .children = functions};
    return build(whole, {0, tokens_.size() - 1});
  }

 private:
  std::string slice(size_t begin, size_t end) const {
    std::string piece(text_.substr(begin, end - begin));
    if (crlf_) std::erase(piece, '\r');
    return piece;
  }

  /// Gives the previous token its trailing comment, and returns the rest.
  std::string take_gap(size_t begin, size_t end) {
    const std::string gap = slice(begin, end);
    const size_t comment = tokens_.empty() ? 0 : trailing_comment_length(gap);
    if (comment > 0) tokens_.back().trail = gap.substr(0, comment);
    return gap.substr(comment);
  }

  /// Adds one token of the file, or all the tokens of one macro. Returns where they end.
  size_t add_tokens(Range range, size_t position) {
    const size_t begin = std::max(position, lexemes_[range.first].begin);
    size_t end = begin;
    for (size_t i = range.first; i <= range.last; ++i) {
      end = std::max(end, lexemes_[i].end);
      index_of_.emplace(lexemes_[i].location, i);
    }
    const std::string lead = take_gap(position, begin);
    if (!lexemes_[range.first].from_macro) {
      tokens_.push_back({.lead = lead, .text = slice(begin, end)});
      return end;
    }
    const auto macro = std::make_shared<MacroUse>();
    macro->text = slice(begin, end);
    for (size_t i = range.first; i <= range.last; ++i) {
      const Lexeme& lexeme = lexemes_[i];
      const bool is_argument = lexeme.written_at >= begin && lexeme.written_at < end;
      const int offset = is_argument ? static_cast<int>(slice(begin, lexeme.written_at).size()) : -1;
      macro->tokens.push_back({offset, static_cast<int>(lexeme.text.size())});
      macro->pastes |= lexeme.pasted;
      const std::string space = lexeme.spaced ? " " : "";
      tokens_.push_back({i == range.first ? lead : space, lexeme.text, "", macro, static_cast<int>(i - range.first)});
    }
    return end;
  }

  std::optional<Range> range_of(const Sketch& sketch) const {
    const auto first = index_of_.find(sketch.first);
    const auto last = index_of_.find(sketch.last);
    if (first == index_of_.end() || last == index_of_.end() || last->second < first->second) return std::nullopt;
    Range range{first->second, last->second};
    const Kind kind = sketch.node.kind;
    const bool ends_in_statement = kind == Kind::branch || kind == Kind::other_statement || kind == Kind::selection ||
                                   (kind == Kind::loop && sketch.node.op != "do");
    if (ends_in_statement && !sketch.children.empty()) {
      range.last = std::max(range.last, range_of(sketch.children.back()).value_or(range).last);
    } else if (kind == Kind::evaluation || kind == Kind::jump || kind == Kind::loop) {
      range.last += tokens_[range.last + 1].text == ";" ? 1 : 0;
    }
    return range;
  }

  std::string indent_at(size_t token) const {
    const size_t position = lexemes_[token].begin;
    const size_t line_start = position == 0 ? 0 : text_.rfind('\n', position - 1) + 1;
    return slice(line_start, text_.find_first_not_of(" \t", line_start));
  }

  void obstruct(Node& node, const std::string& what) const {
    Effects effects = node.effects ? *node.effects : Effects();
    effects.add({.obstacle = {fmt::format("{}:{}", file_name_, node.line), what}});
    node.effects = std::make_shared<const Effects>(std::move(effects));
  }

  /// Code with no text of its own here, such as a default argument, leaves its effects to its parent.
  void absorb(Node& node, const Sketch& sketch) const {
    if (sketch.node.effects) {
      Effects effects = node.effects ? *node.effects : Effects();
      effects.add(*sketch.node.effects);
      node.effects = std::make_shared<const Effects>(std::move(effects));
    }
    if (sketch.node.variable || sketch.node.kind == Kind::builtin) obstruct(node, "code that is written elsewhere");
    for (const Sketch& child : sketch.children) {
      absorb(node, child);
    }
  }

  /// A variable's name that is not in the AST as a use of it, as in `decltype(x)`, could not be renamed.
  void add_token(Node& node, size_t index) {
    const Token& token = tokens_[index];
    node.parts.emplace_back(token);
    const bool is_named_here = node.variable || node.kind == Kind::builtin;
    if (is_named_here || node.kind == Kind::file || node.kind == Kind::function) return;
    const std::string& before = tokens_[index - 1].text;
    if (variable_names_.contains(token.text) && before != "." && before != "->" && before != "::") {
      obstruct(node, fmt::format("this use of `{}`", token.text));
    }
  }

  NodePtr build(const Sketch& sketch, Range range) {
    Node node = sketch.node;
    if (node.kind != Kind::file) node.indent = indent_at(range.first);
    if (node.kind == Kind::function) variable_names_ = {"threadIdx", "blockIdx", "blockDim", "gridDim"};
    std::vector<std::pair<Range, const Sketch*>> children;
    for (const Sketch& child : sketch.children) {
      if (const std::optional<Range> inner = range_of(child)) {
        children.emplace_back(*inner, &child);
      } else if (node.kind != Kind::file) {
        absorb(node, child);
      }
    }
    std::ranges::stable_sort(children, {}, [](const auto& child) { return child.first.first; });

    size_t next = range.first;
    for (const auto& [inner, child] : children) {
      if (inner.first < next || inner.last > range.last) {
        if (node.kind != Kind::file) absorb(node, *child);
        continue;
      }
      for (; next < inner.first; ++next) {
        add_token(node, next);
      }
      node.parts.emplace_back(build(*child, inner), child->role);
      next = inner.last + 1;
    }
    for (; next <= range.last; ++next) {
      add_token(node, next);
    }
    if (node.kind == Kind::declarator && !node.variable->is_constant) variable_names_.insert(node.variable->name);
    return share(std::move(node));
  }

  std::string_view text_;
  const std::vector<Lexeme>& lexemes_;
  std::string file_name_;
  bool crlf_;
  std::vector<Token> tokens_;  ///< One for each lexeme, and an empty one for the end of the file.
  std::unordered_map<Location, size_t> index_of_;
  std::set<std::string> variable_names_;  ///< Declared so far in the current function.
};

}  // namespace

NodePtr weave(std::string_view text, const std::vector<Lexeme>& lexemes, const std::vector<Sketch>& functions,
              const std::string& file_name, bool crlf) {
  return Weaver(text, lexemes, file_name, crlf).file(functions);
}

}  // namespace ww::rewrite
