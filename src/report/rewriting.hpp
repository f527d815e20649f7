#pragma once

#include "report/prediction.hpp"
#include "tune/output_folder.hpp"
#include "tune/search.hpp"

namespace ww::report {

Views tuning_views(const Launch& original, const tune::Tuning& tuning, const tune::SavedFiles& files,
                   const Target& target);

/// `unverified` says why there is no verification.
Views application_views(const rewrite::Variant& variant, const std::optional<tune::Verification>& verification,
                        const std::string& unverified, const tune::SavedFiles& files);

}  // namespace ww::report
