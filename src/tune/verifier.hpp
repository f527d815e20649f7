#pragma once

#include <optional>

#include "check/compare.hpp"
#include "rewrite/variant.hpp"

namespace ww::tune {

/// Compiles a variant for the architecture of `original`, from which it was made. Throws Unsupported if the result
/// does not compile, or a GPU would refuse it.
Launch compile_variant(const rewrite::Variant& variant, const Launch& original);

struct Verification {
  check::Comparison launch;
  /// With one block fewer along each axis, so that code for a grid that does not divide evenly runs too. Absent if
  /// the grid is one block, or the original cannot run that way.
  std::optional<check::Comparison> smaller_grid;

  bool passed() const;
  /// The comparison that failed, or else that of the launch.
  const check::Comparison& deciding() const;
};

/// Checks recipes against one original launch, in the emulator.
class Verifier {
 public:
  Verifier(Launch original, uint64_t instruction_limit, Progress* progress);

  const rewrite::Variant& unchanged() const { return unchanged_; }

  /// Throws Unsupported if the recipe does not apply, or the emulator refuses the kernel.
  Verification verify(const rewrite::Recipe& recipe);

  /// The `pin_fma` steps that fix what the compiler chose for the original; none if it had no choice, or none fit.
  rewrite::Recipe find_pins() const;

 private:
  check::Comparison compare(const Launch& original, const rewrite::Variant& variant, uint64_t budget) const;

  Launch original_;
  rewrite::Variant unchanged_;
  std::optional<rewrite::Variant> unchanged_on_smaller_grid_;
  check::Options options_;
};

}  // namespace ww::tune
