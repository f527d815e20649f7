#pragma once

#include <memory>
#include <string>
#include <vector>

#include "launch/launch_file.hpp"
#include "rewrite/mapping/geometry.hpp"
#include "rewrite/mapping/mapping.hpp"
#include "rewrite/recipe.hpp"
#include "rewrite/tree/source.hpp"

namespace ww::rewrite {

/// What a Variant holds. A step changes either what one original thread does, or how those threads are mapped to new
/// ones. Neither depends on the other, which is why steps compose in any order. `realise` puts the two together.
struct Draft {
  std::shared_ptr<const Source> source;
  std::shared_ptr<const LaunchFile> launch;  ///< The original.
  Recipe recipe;

  NodePtr file;  ///< In it, the kernel still does the work of one original thread.
  Mapping mapping;
  std::vector<std::string> assumptions;

  NodePtr realised_file;
  std::vector<AddedArgument> added_arguments;

  NodePtr kernel() const;
  void set_kernel(const NodePtr& replacement);
  void assume(const std::string& sentence);
  /// For a step that writes types out, and so fixes those that the kernel gets from macros.
  void assume_macro_types();

  /// Throws Unsupported.
  [[noreturn]] void refuse(int line, const std::string& reason, const std::string& fix = "") const;
  /// Throws Unsupported, saying that the thing remarked on `predicate`.
  [[noreturn]] static void refuse(const Remark& remark, const std::string& predicate, const std::string& fix = "");
  /// Refuses if the kernel has anything that cannot be analysed.
  void require_analysable(const std::string& step) const;
};

inline constexpr const char* kNoAliasing =
    "Memory that is written through one pointer argument is not reached through another.";
inline constexpr const char* kNoRaces = "The results do not depend on the order in which threads run between barriers.";

}  // namespace ww::rewrite
