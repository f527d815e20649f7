#include "rewrite/recipe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ww::rewrite {
namespace {

constexpr std::string_view kAxes = "xyz";
constexpr uint32_t kMostThreads = 1024;
constexpr uint32_t kLargestFactor = 1024;
constexpr uint32_t kLastLine = 100'000'000;

/// The arguments of one step, taken from left to right.
class Arguments {
 public:
  Arguments(std::string_view step, std::string_view usage) : step_(step), usage_(usage) {
    const size_t open = step.find('(');
    if (open == std::string_view::npos) return;
    if (!step.ends_with(')')) fail("it does not end with `)`");
    const std::string_view list = trim(step.substr(open + 1, step.size() - open - 2));
    if (!list.empty()) words_ = split(list, ',');
  }

  bool any_left() const { return next_ < words_.size(); }

  uint32_t number(std::string_view what, uint32_t lowest, uint32_t highest) {
    const std::string_view word = take(what);
    uint32_t value = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
    if (error != std::errc() || end != word.end() || value < lowest || value > highest) {
      fail(fmt::format("the {} must be a number from {} to {}, not `{}`", what, lowest, highest, word));
    }
    return value;
  }

  int choice(std::string_view what, const std::vector<std::string_view>& choices) {
    const std::string_view word = take(what);
    const auto found = std::ranges::find(choices, word);
    if (found == choices.end())
      fail(fmt::format("the {} must be {}, not `{}`", what, fmt::join(choices, " or "), word));
    return static_cast<int>(found - choices.begin());
  }

  int axis() { return choice("axis", {"x", "y", "z"}); }
  int optional_line() { return any_left() ? static_cast<int>(number("line", 1, kLastLine)) : 0; }

  [[noreturn]] void fail(const std::string& problem) const {
    throw BadInput(fmt::format("cannot read the step `{}`: {}", step_, problem),
                   fmt::format("Write {}, and separate steps with `;`.", usage_));
  }

 private:
  std::string_view take(std::string_view what) {
    if (!any_left()) fail(fmt::format("the {} is missing", what));
    return trim(words_[next_++]);
  }

  std::string_view step_;
  std::string_view usage_;
  std::vector<std::string_view> words_;
  size_t next_ = 0;
};

Step read_block(Arguments& arguments) {
  Block block;
  for (int axis = 0; axis == 0 || (axis < 3 && arguments.any_left()); ++axis) {
    block.shape[axis] = arguments.number("size", 1, kMostThreads);
  }
  return block;
}

Step read_coarsen(Arguments& arguments) {
  Coarsen coarsen{arguments.axis(), arguments.number("factor", 2, kLargestFactor)};
  if (arguments.any_left() && arguments.choice("spacing", {"stride", "neighbours"}) == 1) {
    coarsen.spacing = Spacing::neighbours;
  }
  return coarsen;
}

Step read_coarsen_blocks(Arguments& arguments) {
  return CoarsenBlocks{arguments.axis(), arguments.number("factor", 2, kLargestFactor)};
}

Step read_unroll(Arguments& arguments) {
  return Unroll{arguments.number("factor", 1, kLargestFactor), arguments.optional_line()};
}

Step read_pin_fma(Arguments& arguments) {
  const Side fused = arguments.choice("side", {"left", "right"}) == 0 ? Side::left : Side::right;
  return PinFma{fused, arguments.optional_line()};
}

struct Syntax {
  std::string_view name;
  std::string_view usage;
  Step (*read)(Arguments&);
};

constexpr std::array<Syntax, 7> kSyntaxes = {{
    {"block", "block(X[,Y[,Z]])", read_block},
    {"coarsen", "coarsen(AXIS,FACTOR[,stride|neighbours])", read_coarsen},
    {"coarsen_blocks", "coarsen_blocks(AXIS,FACTOR)", read_coarsen_blocks},
    {"unroll", "unroll(FACTOR[,LINE])", read_unroll},
    {"restrict", "restrict", [](Arguments&) -> Step { return Restrict{}; }},
    {"accumulate", "accumulate", [](Arguments&) -> Step { return Accumulate{}; }},
    {"pin_fma", "pin_fma(left|right[,LINE])", read_pin_fma},
}};

Step parse_step(std::string_view text) {
  const std::string_view name = trim(text.substr(0, text.find('(')));
  std::vector<std::string> names;
  for (const Syntax& syntax : kSyntaxes) {
    names.emplace_back(syntax.name);
    if (syntax.name != name) continue;
    Arguments arguments(text, syntax.usage);
    const Step step = syntax.read(arguments);
    if (arguments.any_left()) arguments.fail("it has too many arguments");
    return step;
  }
  throw BadInput(fmt::format("there is no step `{}`", name), suggest(name, names));
}

std::string line_suffix(int line) {
  return line == 0 ? "" : fmt::format(",{}", line);
}

struct Formatter {
  std::string operator()(const Block& step) const {
    const Dim3 shape = step.shape;
    if (shape.z != 1) return fmt::format("block({},{},{})", shape.x, shape.y, shape.z);
    return shape.y != 1 ? fmt::format("block({},{})", shape.x, shape.y) : fmt::format("block({})", shape.x);
  }
  std::string operator()(const Coarsen& step) const {
    const char* spacing = step.spacing == Spacing::stride ? "stride" : "neighbours";
    return fmt::format("coarsen({},{},{})", kAxes.at(step.axis), step.factor, spacing);
  }
  std::string operator()(const CoarsenBlocks& step) const {
    return fmt::format("coarsen_blocks({},{})", kAxes.at(step.axis), step.factor);
  }
  std::string operator()(const Unroll& step) const {
    return fmt::format("unroll({}{})", step.factor, line_suffix(step.line));
  }
  std::string operator()(const Restrict& /*step*/) const { return "restrict"; }
  std::string operator()(const Accumulate& /*step*/) const { return "accumulate"; }
  std::string operator()(const PinFma& step) const {
    return fmt::format("pin_fma({}{})", step.fused == Side::left ? "left" : "right", line_suffix(step.line));
  }
};

}  // namespace

Recipe parse_recipe(std::string_view text) {
  Recipe recipe;
  if (trim(text) == "none") return recipe;
  for (const std::string_view step : split(text, ';')) {
    if (!trim(step).empty()) recipe.steps.push_back(parse_step(trim(step)));
  }
  if (recipe.steps.empty())
    throw BadInput("the recipe is empty", "Write `none`, or steps such as `restrict; unroll(4)`.");
  return recipe;
}

std::string to_string(const Step& step) {
  return std::visit(Formatter(), step);
}

std::string to_string(const Recipe& recipe) {
  std::string text;
  for (const Step& step : recipe.steps) {
    text += (text.empty() ? "" : "; ") + to_string(step);
  }
  return text.empty() ? "none" : text;
}

}  // namespace ww::rewrite
