#include "project/parameter_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

namespace ww::project {
namespace {

using Tokens = std::vector<std::string_view>;

bool is_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// Names, numbers and single marks, without comments.
Tokens tokens_of(std::string_view text) {
  Tokens tokens;
  while (!text.empty()) {
    size_t length = 1;
    if (text.starts_with("//")) {
      length = text.find('\n');
    } else if (text.starts_with("/*")) {
      length = std::min(text.find("*/", 2), text.size()) + 2;
    } else if (std::isspace(static_cast<unsigned char>(text[0])) == 0) {
      length = std::max<size_t>(1, std::ranges::find_if_not(text, is_name_letter) - text.begin());
      tokens.push_back(text.substr(0, length));
    }
    text.remove_prefix(std::min(length, text.size()));
  }
  return tokens;
}

/// The declarations in the brackets that open at `at`, less default values and array bounds. Moves `at` past them.
std::vector<Tokens> read_declarations(const Tokens& tokens, size_t& at) {
  std::vector<Tokens> declarations(1);
  bool is_ended = false;
  int depth = 0;
  for (++at; at < tokens.size() && (depth > 0 || tokens[at] != ")"); ++at) {
    const std::string_view token = tokens[at];
    if (token == "(" || token == "<") ++depth;
    if (token == ")" || token == ">") --depth;
    is_ended = is_ended || token == "[" || token == "=";
    if (token == "," && depth == 0) {
      declarations.emplace_back();
      is_ended = false;
    } else if (!is_ended && token != ")" && token != "\\") {
      declarations.back().push_back(token);
    }
  }
  ++at;
  return declarations;
}

/// From the definition of a `__global__` function of this name and number of parameters. Empty if there is none.
std::vector<Tokens> find_declarations(const Tokens& tokens, std::string_view name, size_t count) {
  bool is_kernel = false;
  for (size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (tokens[at] == ";" || tokens[at] == "{") is_kernel = false;
    if (tokens[at] == "__global__") is_kernel = true;
    if (!is_kernel || tokens[at] != name || tokens[at + 1] != "(") continue;
    size_t end = at + 1;
    std::vector<Tokens> declarations = read_declarations(tokens, end);
    if (declarations.size() == count && end < tokens.size() && tokens[end] != ";") return declarations;
  }
  return {};
}

std::string name_in(const Tokens& declaration) {
  static const std::set<std::string_view> kKeywords = {"const", "int",    "long",       "short",        "char",
                                                       "float", "double", "__restrict", "__restrict__", "unsigned"};
  const bool is_named =
      declaration.size() > 1 && is_name_letter(declaration.back()[0]) && !kKeywords.contains(declaration.back());
  return is_named ? std::string(declaration.back()) : "";
}

}  // namespace

void read_parameter_names(const std::string& text, const std::string& kernel, std::vector<ParameterType>& types) {
  std::string name = kernel.substr(0, kernel.find('<'));
  name.erase(0, name.find_last_of(':') + 1);
  const std::vector<Tokens> declarations = find_declarations(tokens_of(text), name, types.size());
  std::set<std::string> taken;
  for (size_t i = 0; i < types.size(); ++i) {
    if (!declarations.empty()) {
      types[i].name = name_in(declarations[i]);
      types[i].is_texture = !types[i].is_pointer && std::ranges::count(declarations[i], "cudaTextureObject_t") > 0;
    }
    if (types[i].name.empty() || !taken.insert(types[i].name).second) types[i].name = fmt::format("argument{}", i + 1);
  }
}

}  // namespace ww::project
