#include "tune/verifier.hpp"

#include <fmt/format.h>

#include "launch/compiler.hpp"

namespace ww::tune {
namespace {

/// Warp instructions for a check that only has to reach the first and last blocks, or any one.
constexpr uint64_t kQuickBudget = 2'000'000;

bool is_identical(const check::Comparison& comparison) {
  return comparison.verdict == check::Verdict::identical;
}

/// One side for every line, and then, for a few lines, each mixture.
std::vector<rewrite::Recipe> possible_pins(const std::vector<int>& lines) {
  using rewrite::PinFma;
  using rewrite::Side;
  constexpr size_t kMostLinesMixed = 3;
  std::vector<rewrite::Recipe> recipes;
  if (lines.empty()) return recipes;
  recipes = {{{PinFma{Side::left}}}, {{PinFma{Side::right}}}};
  for (unsigned sides = 1; lines.size() <= kMostLinesMixed && sides + 1 < 1U << lines.size(); ++sides) {
    rewrite::Recipe& recipe = recipes.emplace_back();
    for (size_t i = 0; i < lines.size(); ++i) {
      recipe.steps.emplace_back(PinFma{(sides >> i & 1) != 0 ? Side::right : Side::left, lines[i]});
    }
  }
  return recipes;
}

}  // namespace

Launch compile_variant(const rewrite::Variant& variant, const Launch& original) {
  LaunchFile file = with_source_text(launch_of(variant), print_source(variant));
  try {
    return prepare_launch(std::move(file), original.arch());
  } catch (const BadInput& error) {
    // The original was sound, so this is no mistake in the user's files.
    throw Unsupported(
        fmt::format("`{}` gives a kernel that cannot be launched: {}", to_string(recipe_of(variant)), error.what()),
        "Use smaller factors or a smaller block. If the new source has an error, please report it.");
  }
}

bool Verification::passed() const {
  return is_identical(deciding());
}

const check::Comparison& Verification::deciding() const {
  return is_identical(launch) && smaller_grid && !is_identical(*smaller_grid) ? *smaller_grid : launch;
}

Verifier::Verifier(Launch original, uint64_t instruction_limit, Progress* progress)
    : original_(std::move(original)),
      unchanged_(rewrite::parse_variant(original_.file)),
      options_{.instruction_limit = instruction_limit, .progress = progress} {}

check::Comparison Verifier::compare(const Launch& original, const rewrite::Variant& variant, uint64_t budget) const {
  check::Options options = options_;
  options.warp_instructions = budget;
  return check::compare(original, compile_variant(variant, original), tiling_of(variant), options);
}

Verification Verifier::verify(const rewrite::Recipe& recipe) {
  Verification verification = {compare(original_, rewrite::apply(unchanged_, recipe), options_.warp_instructions), {}};
  Launch smaller = original_;
  for (int axis = 0; axis < 3; ++axis) {
    smaller.file.grid[axis] = std::max(1U, smaller.file.grid[axis] - 1);
  }
  if (!verification.passed() || recipe.steps.empty() || smaller.file.grid == original_.file.grid) return verification;

  if (!unchanged_on_smaller_grid_) unchanged_on_smaller_grid_ = rewrite::parse_variant(smaller.file);
  try {
    verification.smaller_grid = compare(smaller, rewrite::apply(*unchanged_on_smaller_grid_, recipe), kQuickBudget);
  } catch (const emulator::KernelFault&) {
    verification.smaller_grid.reset();  // The original needs its whole grid.
  }
  return verification;
}

rewrite::Recipe Verifier::find_pins() const {
  for (const rewrite::Recipe& pins : possible_pins(facts_of(unchanged_).ambiguous_fma_lines)) {
    const check::Comparison comparison = compare(original_, rewrite::apply(unchanged_, pins), kQuickBudget);
    if (is_identical(comparison) && !comparison.vacuous) return pins;
  }
  return {};
}

}  // namespace ww::tune
