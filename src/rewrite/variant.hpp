#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "check/tiling.hpp"
#include "launch/launch_file.hpp"
#include "rewrite/recipe.hpp"

namespace ww::rewrite {

struct Draft;

/// A kernel and its launch after some steps. Immutable, cheap to copy, and safe to share among threads.
class Variant {
 public:
  explicit Variant(std::shared_ptr<const Draft> draft) : draft_(std::move(draft)) {}
  const Draft& draft() const { return *draft_; }

 private:
  std::shared_ptr<const Draft> draft_;
};

/// Parses the launch's source, which takes about a second. Throws Unsupported if Clang cannot read the kernel.
Variant parse_variant(const LaunchFile& launch);

/// Takes milliseconds. Throws Unsupported, with the line and the reason, if the step is illegal or has nothing to
/// do. Call it as `rewrite::apply`, or argument-dependent lookup finds `std::apply` too.
Variant apply(const Variant& variant, const Step& step);
Variant apply(const Variant& variant, const Recipe& recipe);

/// The steps that made the variant.
const Recipe& recipe_of(const Variant& variant);

/// The whole source file.
std::string print_source(const Variant& variant);

/// The new grid, block, shared bytes and arguments; added ones come last. `source` is still the original's path:
/// use `with_source_text(launch_of(variant), print_source(variant))`.
LaunchFile launch_of(const Variant& variant);

/// What must hold for the variant to compute what the original does, a sentence each.
std::vector<std::string> preconditions(const Variant& variant);

/// What the host must change where it launches the kernel, in terms of its old `grid`, `block` and `shared_bytes`.
std::vector<std::string> host_changes(const Variant& variant);

/// Both grids, cut into tiles that are as small as they can be. The last on an axis may be smaller than the others.
check::Tiling tiling_of(const Variant& variant);

struct LoopFacts {
  int line = 0;
  bool innermost = false;
  bool in_helper = false;
};

/// What a search needs in order to choose steps. It describes the kernel before any coarsening.
struct KernelFacts {
  std::array<bool, 3> uses_axis{};
  bool reshapable = false;  ///< Whether `block` is legal.
  bool has_barriers = false;
  bool has_shared_memory = false;
  std::vector<LoopFacts> loops;
  std::vector<int> ambiguous_fma_lines;  ///< Those that `pin_fma` would change.
};

KernelFacts facts_of(const Variant& variant);

}  // namespace ww::rewrite
