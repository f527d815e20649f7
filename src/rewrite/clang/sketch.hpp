#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "rewrite/tree/node.hpp"

namespace ww::rewrite {

/// One of Clang's source locations. Each token has its own, even within a macro; 0 is none.
using Location = uint64_t;

/// What a piece of Clang's AST means, before its text is attached.
struct Sketch {
  Node node;
  Role role = Role::none;
  Location first = 0;
  Location last = 0;  ///< For a statement, this may stop before the semicolon.
  std::vector<Sketch> children;
};

/// A token of the main file, as the parser received it.
struct Lexeme {
  Location location = 0;
  std::string text;
  size_t begin = 0;  ///< The bytes of the file that it is, or that the macro which it comes from is.
  size_t end = 0;
  bool from_macro = false;
  bool spaced = false;
  bool pasted = false;
  size_t written_at = 0;  ///< For a macro's argument, its place in the file. Otherwise outside [begin, end).
};

/// Makes the tree of a file from its tokens and the sketches of some of its functions.
NodePtr weave(std::string_view text, const std::vector<Lexeme>& lexemes, const std::vector<Sketch>& functions,
              const std::string& file_name, bool crlf);

}  // namespace ww::rewrite
