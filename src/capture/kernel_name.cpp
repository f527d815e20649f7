#include "capture/kernel_name.hpp"

#include <algorithm>
#include <cctype>

#include "base/demangle.hpp"

namespace ww::capture {
namespace {

using Words = std::vector<std::string>;

bool is_digit(char letter) {
  return std::isdigit(static_cast<unsigned char>(letter)) != 0;
}

bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

std::string demangled(std::string name) {
  // Relocatable code puts its file's name and a hash before a static kernel's symbol.
  const size_t symbol = name.starts_with("__nv_static_") ? name.rfind("__Z") : std::string::npos;
  if (symbol != std::string::npos) name.erase(0, symbol + 1);
  return demangle(name).value_or(name);
}

/// Names, numbers, `::` and single marks.
Words words_of(std::string text) {
  text = without_anonymous_namespaces(std::move(text));
  Words words;
  for (auto at = text.begin(); at != text.end();) {
    auto end = std::find_if_not(at, text.end(), is_in_word);
    if (end == at) end += *at == ':' && at + 1 != text.end() && at[1] == ':' ? 2 : 1;
    if (*at != ' ') words.emplace_back(at, end);
    at = end;
  }
  return words;
}

int depth_change(const std::string& word) {
  if (word == "(" || word == "<" || word == "[" || word == "{") return 1;
  return word == ")" || word == ">" || word == "]" || word == "}" ? -1 : 0;
}

/// Removes the brackets with which `words` end, and gives what they held.
std::optional<Words> take_brackets(Words& words, std::string_view closing) {
  if (words.empty() || words.back() != closing) return std::nullopt;
  int depth = 0;
  for (auto word = words.end(); word != words.begin();) {
    depth += depth_change(*--word);
    if (depth != 0) continue;
    Words held(word + 1, words.end() - 1);
    words.erase(word, words.end());
    return held;
  }
  return std::nullopt;
}

/// Removes what stands before a `::`, as in `space`, `hub<int>` or `function(int)`, and gives its name.
std::string take_scope(Words& words) {
  take_brackets(words, ")");
  take_brackets(words, ">");
  if (words.empty() || !is_in_word(words.back().front())) return "";
  std::string name = std::move(words.back());
  words.pop_back();
  return name;
}

/// A lambda is `{lambda(int)#2}` to one demangler, and `[lambda(int) (instance 2)]` to another.
void simplify_lambda(Words& words) {
  Words rest = words;
  const std::optional<Words> held = take_brackets(rest, rest.back());
  if (!held || held->empty() || held->front() != "lambda") return;
  const auto number = std::find_if(held->rbegin(), held->rend(), [](const auto& word) { return is_digit(word[0]); });
  rest.push_back("lambda" + (number != held->rend() ? *number : ""));
  words = std::move(rest);
}

/// Without scopes, qualifiers and casts, and with each constant as a plain number.
Words simplified(const Words& given) {
  Words words;
  for (std::string word : given) {
    if (word == "const" || word == "volatile" || word == "restrict" || word == "__restrict") continue;
    if (word == "::") {
      take_scope(words);
      continue;
    }
    if (word == "true" || word == "false") word = word == "true" ? "1" : "0";
    if (is_digit(word[0]) || word == "-") take_brackets(words, ")");
    if (is_digit(word[0])) word.erase(word.find_last_not_of("uUlL") + 1);
    words.push_back(word);
    if (word == "}" || word == "]") simplify_lambda(words);
  }
  return words;
}

/// Such as T1, which stands for the template's first argument.
bool is_placeholder(const std::string& word) {
  return word.size() > 1 && word[0] == 'T' && std::all_of(word.begin() + 1, word.end(), is_digit);
}

int commas_between_items(const Words& list) {
  int depth = 0;
  int commas = 0;
  for (const std::string& word : list) {
    depth += depth_change(word);
    commas += depth == 0 && word == "," ? 1 : 0;
  }
  return commas;
}

}  // namespace

KernelName::KernelName(const std::string& spelling) {
  Words words = words_of(demangled(spelling));
  if (const std::optional<Words> parameters = take_brackets(words, ")")) parameters_ = simplified(*parameters);
  if (parameters_ == Words{"void"}) parameters_->clear();
  if (const std::optional<Words> arguments = take_brackets(words, ">")) arguments_ = simplified(*arguments);
  function_ = take_scope(words);
  while (!words.empty() && words.back() == "::") {
    words.pop_back();
    // Thrust and CUB name a namespace after their version and the architectures of the build.
    const std::string scope = take_scope(words);
    if (!scope.starts_with("CUB_") && !scope.starts_with("THRUST_")) scopes_.push_back(scope);
  }
}

bool KernelName::parameters_fit(const Words& parameters) const {
  if (std::ranges::none_of(*parameters_, is_placeholder)) return *parameters_ == parameters;
  const bool has_pack = std::ranges::count(*parameters_, ".") > 0;
  return has_pack || commas_between_items(*parameters_) == commas_between_items(parameters);
}

bool KernelName::fits(const KernelName& kernel) const {
  const auto is_scope = [&](const std::string& scope) { return std::ranges::count(kernel.scopes_, scope) > 0; };
  return function_ == kernel.function_ && std::ranges::all_of(scopes_, is_scope) &&
         (!arguments_ || arguments_ == kernel.arguments_) &&
         (!parameters_ || !kernel.parameters_ || parameters_fit(*kernel.parameters_));
}

}  // namespace ww::capture
