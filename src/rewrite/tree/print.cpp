#include "rewrite/tree/print.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>
#include <span>
#include <utility>

namespace ww::rewrite {
namespace {

/// A token, or the text that replaces the tokens of a macro from `token.index` to `last_index`.
struct Piece {
  Token token;
  int last_index = 0;
  bool replaced = false;
};

void flatten(const Node& node, std::vector<Piece>& pieces) {
  if (node.replaces) {
    const Token& first = first_token(*node.replaces);
    Node replacement = node;
    replacement.replaces = nullptr;
    const Token token{first_token(node).lead, print_bare(replacement), last_token(node).trail, first.macro,
                      first.index};
    pieces.push_back({token, last_token(*node.replaces).index, true});
    return;
  }
  for (const Part& part : node.parts) {
    if (part.node) {
      flatten(*part.node, pieces);
    } else {
      pieces.push_back({part.token, part.token.index, false});
    }
  }
}

/// The pieces at the start of `pieces` that are one whole use of a macro; or none.
std::span<const Piece> whole_macro(std::span<const Piece> pieces) {
  const MacroUse* macro = pieces.front().token.macro.get();
  int next = 0;
  for (size_t i = 0; macro != nullptr && i < pieces.size(); ++i) {
    const Token& token = pieces[i].token;
    const bool has_new_line = i > 0 && token.lead.find('\n') != std::string::npos;
    if (token.macro.get() != macro || token.index != next || has_new_line) break;
    next = pieces[i].last_index + 1;
    if (std::cmp_equal(next, macro->tokens.size())) return pieces.first(i + 1);
  }
  return {};
}

/// The use with its arguments edited, provided that it would expand to exactly these pieces.
std::optional<std::string> spell_macro(std::span<const Piece> pieces) {
  const MacroUse& macro = *pieces.front().token.macro;
  using Edit = std::pair<int, std::string>;
  std::map<int, Edit, std::greater<>> edits;  // From an offset to the end and the new text.
  for (const Piece& piece : pieces) {
    if (!piece.replaced) continue;
    int end = 0;
    for (int index = piece.token.index; index <= piece.last_index; ++index) {
      const MacroUse::Origin& origin = macro.tokens[index];
      const bool follows =
          index == piece.token.index || std::cmp_equal(macro.text.find_first_not_of(' ', end), origin.offset);
      if (origin.offset < 0 || !follows) return std::nullopt;
      end = origin.offset + origin.length;
    }
    const Edit edit{end, piece.token.text};
    const auto entry = edits.emplace(macro.tokens[piece.token.index].offset, edit).first;
    if (macro.pastes || entry->second != edit) return std::nullopt;
  }
  for (const Piece& piece : pieces) {
    const int offset = macro.tokens[piece.token.index].offset;
    const auto edit = edits.lower_bound(offset);
    if (!piece.replaced && edit != edits.end() && offset < edit->second.first) return std::nullopt;
  }
  std::string text = macro.text;
  for (const auto& [offset, edit] : edits) {
    text.replace(offset, edit.first - offset, edit.second);
  }
  return text;
}

/// Whether two tokens that a macro put side by side would be read as one.
bool would_merge(char left, char right) {
  const auto is_word = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
  };
  const bool doubles = left == right && std::string_view("+-&|").find(left) != std::string_view::npos;
  return (is_word(left) && is_word(right)) || doubles || (left == '/' && right == '*');
}

/// Holds a trailing comment back until its line ends, so that it never swallows code that was put after it.
class Writer {
 public:
  void write(const std::string& lead, const std::string& text, const std::string& trail) {
    if (lead.empty() && !text.empty() && !out_.empty() && would_merge(out_.back(), text.front())) out_ += ' ';
    append(lead);
    append(text);
    comment_ += trail;
  }

  std::string finish() { return out_ + comment_; }

 private:
  void append(std::string_view text) {
    const size_t line_end = comment_.empty() ? std::string_view::npos : text.find('\n');
    if (line_end != std::string_view::npos) {
      out_ += text.substr(0, line_end);
      out_ += std::exchange(comment_, "");
      text.remove_prefix(line_end);
    }
    out_ += text;
  }

  std::string out_;
  std::string comment_;
};

std::string join(std::span<const Piece> pieces) {
  Writer writer;
  while (!pieces.empty()) {
    const std::span<const Piece> use = whole_macro(pieces);
    const std::optional<std::string> spelled = use.empty() ? std::nullopt : spell_macro(use);
    const size_t count = spelled ? use.size() : 1;
    const Token& first = pieces.front().token;
    writer.write(first.lead, spelled.value_or(first.text), pieces[count - 1].token.trail);
    pieces = pieces.subspan(count);
  }
  return writer.finish();
}

using Word = std::pair<std::string, const Variable*>;

void list_words(const Node& node, std::vector<Word>& words) {
  for (const Part& part : node.parts) {
    if (part.node) {
      list_words(*part.node, words);
    } else {
      words.emplace_back(part.token.text, node.variable.get());
    }
  }
}

}  // namespace

std::string print(const Node& node) {
  std::vector<Piece> pieces;
  flatten(node, pieces);
  return join(pieces);
}

std::string print_bare(const Node& node) {
  std::vector<Piece> pieces;
  flatten(node, pieces);
  if (pieces.empty()) return "";
  pieces.front().token.lead.clear();
  pieces.back().token.trail.clear();
  return join(pieces);
}

bool same_code(const NodePtr& one, const NodePtr& other) {
  std::vector<Word> these;
  std::vector<Word> those;
  list_words(*one, these);
  list_words(*other, those);
  return these == those;
}

}  // namespace ww::rewrite
