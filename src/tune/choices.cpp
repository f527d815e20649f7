#include "tune/choices.hpp"

namespace ww::tune {

rewrite::Recipe recipe_for(const Choices& choices, const rewrite::Recipe& pins) {
  rewrite::Recipe recipe = choices.changes_code() ? pins : rewrite::Recipe();
  std::vector<rewrite::Step>& steps = recipe.steps;
  if (choices.restricts) steps.emplace_back(rewrite::Restrict());
  if (choices.accumulates) steps.emplace_back(rewrite::Accumulate());
  if (choices.block) steps.emplace_back(rewrite::Block{*choices.block});
  for (int axis = 0; axis < 3; ++axis) {
    if (choices.threads[axis] > 1)
      steps.emplace_back(rewrite::Coarsen{axis, choices.threads[axis], choices.spacing[axis]});
    if (choices.blocks[axis] > 1) steps.emplace_back(rewrite::CoarsenBlocks{axis, choices.blocks[axis]});
  }
  if (choices.unroll != 0) steps.emplace_back(rewrite::Unroll{choices.unroll});
  return recipe;
}

std::vector<Choices> simplifications_of(const Choices& choices) {
  std::vector<Choices> simpler;
  if (choices.restricts) simpler.emplace_back(choices).restricts = false;
  if (choices.accumulates) simpler.emplace_back(choices).accumulates = false;
  if (choices.unroll != 0) simpler.emplace_back(choices).unroll = 0;
  if (choices.block) simpler.emplace_back(choices).block.reset();
  return simpler;
}

}  // namespace ww::tune
