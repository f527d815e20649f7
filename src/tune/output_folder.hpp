#pragma once

#include <string>

#include "rewrite/variant.hpp"

namespace ww::tune {

struct SavedFiles {
  Path source;
  Path launch;
  Path patch;
  std::string diff;  ///< The patch's text.
};

/// Where a rewritten kernel goes: its source, launch.json, changes.patch and recipe.txt.
class OutputFolder {
 public:
  /// An empty `folder` means KERNEL-tuned. Throws BadInput if saving would replace the input, or any file that an
  /// earlier run did not write.
  OutputFolder(const LaunchFile& input, const Path& folder);

  SavedFiles save(const rewrite::Variant& variant) const;

 private:
  Path original_source_;
  SavedFiles files_;
  Path recipe_;
};

}  // namespace ww::tune
