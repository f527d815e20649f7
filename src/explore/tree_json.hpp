#pragma once

#include <nlohmann/json_fwd.hpp>

#include "explore/tree.hpp"
#include "launch/json_field.hpp"

namespace ww::explore {

// The file and the page have these in one form.
void to_json(nlohmann::ordered_json& json, const Check& check);
void to_json(nlohmann::ordered_json& json, const Node& node);
void to_json(nlohmann::ordered_json& json, const Tree& tree);

/// Throws BadInput if anything is missing or unknown, or refers to no node.
Tree tree_of(const JsonField& field);

}  // namespace ww::explore
