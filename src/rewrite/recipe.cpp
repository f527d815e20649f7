#include "rewrite/recipe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cctype>

#include "base/error.hpp"
#include "base/number.hpp"
#include "base/text.hpp"

namespace ww::rewrite {
namespace {

constexpr uint32_t kMostThreads = 1024;
constexpr uint32_t kLargestFactor = 1024;
constexpr uint32_t kLastLine = 100'000'000;

bool is_identifier(std::string_view word) {
  const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return !word.empty() && std::isdigit(static_cast<unsigned char>(word.front())) == 0 &&
         std::ranges::all_of(word, is_letter);
}

/// Takes the arguments of one step, from left to right.
class Reader {
 public:
  Reader(std::string_view step, std::string_view usage) : step_(step), usage_(usage) {
    const size_t open = step.find('(');
    if (open == std::string_view::npos) return;
    if (!step.ends_with(')')) fail("it does not end with `)`");
    const std::string_view list = trim(step.substr(open + 1, step.size() - open - 2));
    if (!list.empty()) words_ = split(list, ',');
  }

  bool has_optional(bool /*is_set*/ = false) const { return next_ < words_.size(); }

  template <typename Number>
  void number(std::string_view what, Number& value, uint32_t lowest, uint32_t highest) {
    const std::string_view word = take(what);
    const std::optional<uint32_t> read = number_in<uint32_t>(word);
    if (!read || *read < lowest || *read > highest) {
      fail(fmt::format("the {} must be a number from {} to {}, not `{}`", what, lowest, highest, word));
    }
    value = static_cast<Number>(*read);
  }

  void power_of_two(std::string_view what, uint32_t& value, uint32_t highest) {
    number(what, value, 2, highest);
    if (!std::has_single_bit(value)) fail(fmt::format("the {} must be a power of two", what));
  }

  template <typename Choice>
  void choice(std::string_view what, Choice& value, const std::vector<std::string_view>& choices) {
    const std::string_view word = take(what);
    const auto found = std::ranges::find(choices, word);
    if (found == choices.end())
      fail(fmt::format("the {} must be {}, not `{}`", what, fmt::join(choices, " or "), word));
    value = static_cast<Choice>(found - choices.begin());
  }

  void name(std::string_view what, std::string& value) {
    value = take(what);
    if (!is_identifier(value)) fail(fmt::format("the {} must be a name, not `{}`", what, value));
  }

  void loop(LoopName& value) {
    if (has_optional() && is_identifier(trim(words_[next_]))) return name("loop", value.counter);
    number("loop's line", value.line, 1, kLastLine);
  }

  [[noreturn]] void fail(const std::string& problem) const {
    throw BadInput(fmt::format("cannot read the step `{}`: {}", step_, problem),
                   fmt::format("Write {}, and separate steps with `;`.", usage_));
  }

 private:
  std::string_view take(std::string_view what) {
    if (!has_optional()) fail(fmt::format("the {} is missing", what));
    return trim(words_[next_++]);
  }

  std::string_view step_;
  std::string_view usage_;
  std::vector<std::string_view> words_;
  size_t next_ = 0;
};

/// Lists the arguments of one step, when it is called as a Reader would be.
struct Speller {
  std::vector<std::string> words;

  static bool has_optional(bool is_set) { return is_set; }
  template <typename Number>
  void number(std::string_view /*what*/, Number value, uint32_t /*lowest*/, uint32_t /*highest*/) {
    words.push_back(std::to_string(value));
  }
  void power_of_two(std::string_view /*what*/, uint32_t value, uint32_t /*highest*/) {
    words.push_back(std::to_string(value));
  }
  template <typename Choice>
  void choice(std::string_view /*what*/, Choice value, const std::vector<std::string_view>& choices) {
    words.emplace_back(choices.at(static_cast<size_t>(value)));
  }
  void name(std::string_view /*what*/, const std::string& value) { words.push_back(value); }
  void loop(const LoopName& value) { words.push_back(to_string(value)); }
};

// Each step's arguments are described once, for reading and for printing.

void arguments(auto& io, Block& step) {
  io.number("size", step.shape.x, 1, kMostThreads);
  if (io.has_optional(step.shape.y != 1 || step.shape.z != 1)) io.number("size", step.shape.y, 1, kMostThreads);
  if (io.has_optional(step.shape.z != 1)) io.number("size", step.shape.z, 1, kMostThreads);
}

void arguments(auto& io, CoarsenBlocks& step) {
  io.choice("axis", step.axis, {"x", "y", "z"});
  io.number("factor", step.factor, 2, kLargestFactor);
}

void arguments(auto& io, Coarsen& step) {
  io.choice("axis", step.axis, {"x", "y", "z"});
  io.number("factor", step.factor, 2, kLargestFactor);
  if (io.has_optional(true)) io.choice("spacing", step.spacing, {"stride", "neighbours"});
}

void arguments(auto& io, Unroll& step) {
  io.number("factor", step.factor, 1, kLargestFactor);
  if (io.has_optional(step.line != 0)) io.number("line", step.line, 1, kLastLine);
}

void arguments(auto& io, PinFma& step) {
  io.choice("side", step.fused, {"left", "right"});
  if (io.has_optional(step.line != 0)) io.number("line", step.line, 1, kLastLine);
}

void arguments(auto& io, Tile& step) {
  io.loop(step.loop);
  io.number("outer size", step.outer, 2, kLargestFactor);
  io.number("inner size", step.inner, 2, kLargestFactor);
}

void arguments(auto& io, Specialise& step) {
  io.name("parameter", step.parameter);
  io.number("value", step.value, 0, INT32_MAX);
}

void arguments(auto& io, Set& step) {
  io.name("constant", step.name);
  io.number("value", step.value, 1, INT32_MAX);
  if (io.has_optional(step.follows != Follows::nothing))
    io.choice("launch's part", step.follows, {"nothing", "block", "grid"});
}

void arguments(auto& io, Place& step) {
  io.name("array", step.array);
  io.choice("memory", step.route, route_names());
  if (io.has_optional(step.line != 0)) io.number("line", step.line, 1, kLastLine);
}

void arguments(auto& io, SmCentric& step) {
  constexpr uint32_t kMostInGroup = 64;
  const bool has_workers = step.workers_per_sm != 0;
  if (io.has_optional(step != SmCentric())) io.number("group's width", step.group_x, 1, kMostInGroup);
  if (io.has_optional(step.group_y != 1 || has_workers)) io.number("group's height", step.group_y, 1, kMostInGroup);
  if (io.has_optional(has_workers)) io.number("workers", step.workers_per_sm, 1, 32);
}

void arguments(auto& io, FreeLaunch& step) {
  if (io.has_optional(true)) io.choice("unit", step.unit, {"block", "thread"});
  if (io.has_optional(true)) io.choice("reach", step.reach, {"own", "grid"});
}

template <typename Tag>
void arguments(auto& /*io*/, PlainStep<Tag>& /*step*/) {}

template <typename Tag>
void arguments(auto& io, SizedStep<Tag>& step) {
  constexpr uint32_t kMostBytes = 48 * 1024;
  constexpr bool kIsLarge = std::is_same_v<Tag, PrivatiseTag> || std::is_same_v<Tag, ReserveSharedTag>;
  io.number("size", step.size, 1, kIsLarge ? kMostBytes : 32);
}

template <typename Tag>
void arguments(auto& io, LoopStep<Tag>& step) {
  constexpr bool kMayChoose = std::is_same_v<Tag, KeepTag> || std::is_same_v<Tag, PrefetchTag>;
  if (!kMayChoose || io.has_optional(step.loop.is_given())) io.loop(step.loop);
}

template <typename Tag>
void arguments(auto& io, SizedLoopStep<Tag>& step) {
  if constexpr (std::is_same_v<Tag, SplitTag> || std::is_same_v<Tag, UnrollJamTag>) {
    io.loop(step.loop);
    io.number("factor", step.size, 2, std::is_same_v<Tag, SplitTag> ? kLargestFactor : 32);
  } else {
    io.power_of_two("width", step.size,
                    std::is_same_v<Tag, VectoriseTag> ? 4
                    : std::is_same_v<Tag, SpreadTag>  ? 32
                                                      : kLargestFactor);
    if (io.has_optional(step.loop.is_given())) io.loop(step.loop);
  }
}

template <typename Tag>
void arguments(auto& io, NestingStep<Tag>& step) {
  io.loop(step.outer);
  io.loop(step.inner);
}

struct Syntax {
  std::string_view usage;
  Step blank;

  std::string_view name() const { return usage.substr(0, usage.find_first_of("([")); }
};

const std::vector<Syntax> kSyntaxes = {
    {"block(X[,Y[,Z]])", Block()},
    {"coarsen(AXIS,FACTOR[,stride|neighbours])", Coarsen()},
    {"coarsen_blocks(AXIS,FACTOR)", CoarsenBlocks()},
    {"take_turns", TakeTurns()},
    {"swap_axes", SwapAxes()},
    {"spread(LANES[,LOOP])", Spread()},
    {"launch_bounds(BLOCKS)", LaunchBounds()},
    {"reserve_shared(BYTES)", ReserveShared()},
    {"unroll(FACTOR[,LINE])", Unroll()},
    {"split(LOOP,FACTOR)", Split()},
    {"interchange(LOOP)", Interchange()},
    {"tile(LOOP,OUTER,INNER)", Tile()},
    {"unroll_jam(LOOP,FACTOR)", UnrollJam()},
    {"independent(LOOP)", Independent()},
    {"dependent(LOOP)", Dependent()},
    {"must_nest(OUTER,INNER)", MustNest()},
    {"must_not_nest(OUTER,INNER)", MustNotNest()},
    {"restrict", Restrict()},
    {"accumulate", Accumulate()},
    {"keep[(LOOP)]", Keep()},
    {"prefetch[(LOOP)]", Prefetch()},
    {"vectorise(WIDTH[,LOOP])", Vectorise()},
    {"vectorise_threads", VectoriseThreads()},
    {"stage(WIDTH[,LOOP])", Stage()},
    {"stage_halo", StageHalo()},
    {"stage_transposed", StageTransposed()},
    {"pad(ELEMENTS)", Pad()},
    {"double_buffer", DoubleBuffer()},
    {"shuffle", Shuffle()},
    {"privatise(ELEMENTS)", Privatise()},
    {"aggregate", Aggregate()},
    {"place(ARRAY,MEMORY[,LINE])", Place()},
    {"pin_fma(left|right[,LINE])", PinFma()},
    {"inline", Inline()},
    {"select", Select()},
    {"specialise(PARAMETER,VALUE)", Specialise()},
    {"set(NAME,VALUE[,block|grid])", Set()},
    {"sm_centric[(X[,Y[,WORKERS]])]", SmCentric()},
    {"free_launch[(block|thread[,own|grid])]", FreeLaunch()},
    {"preemptible", Preemptible()},
};

Step parse_step(std::string_view text) {
  const std::string_view name = trim(text.substr(0, text.find('(')));
  std::vector<std::string> names;
  for (const Syntax& syntax : kSyntaxes) {
    names.emplace_back(syntax.name());
    if (syntax.name() != name) continue;
    Reader reader(text, syntax.usage);
    Step step = syntax.blank;
    std::visit([&](auto& each) { arguments(reader, each); }, step);
    if (reader.has_optional()) reader.fail("it has too many arguments");
    return step;
  }
  throw BadInput(fmt::format("there is no step `{}`", name), suggest(name, names));
}

}  // namespace

const std::vector<std::string_view>& route_names() {
  static const std::vector<std::string_view> kNames = {"global",  "read_only",  "streaming", "bypass",
                                                       "texture", "texture_2d", "constant",  "shared"};
  return kNames;
}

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
  const auto syntax = std::ranges::find(kSyntaxes, step.index(), [](const Syntax& each) { return each.blank.index(); });
  Speller speller;
  std::visit([&](auto copy) { arguments(speller, copy); }, step);
  if (speller.words.empty()) return std::string(syntax->name());
  return fmt::format("{}({})", syntax->name(), fmt::join(speller.words, ","));
}

std::string to_string(const LoopName& loop) {
  return loop.counter.empty() ? std::to_string(loop.line) : loop.counter;
}

std::string to_string(const Recipe& recipe) {
  std::string text;
  for (const Step& step : recipe.steps) {
    text += (text.empty() ? "" : "; ") + to_string(step);
  }
  return text.empty() ? "none" : text;
}

}  // namespace ww::rewrite
