#include "explore/tree_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace ww::explore {
namespace {

using Json = nlohmann::ordered_json;

const std::vector<std::string> kWays = {"step", "edit", "tune"};
const std::vector<std::string> kVerdicts = {"passed", "failed", "impossible"};

Json result_json(const Result& result) {
  Json json = Json::object();
  if (result.time_us) json["time_us"] = *result.time_us;
  if (!result.bottleneck.empty()) json["bottleneck"] = result.bottleneck;
  if (result.check) json["check"] = *result.check;
  return json;
}

std::vector<std::string> strings_of(const JsonField& field) {
  std::vector<std::string> strings;
  std::ranges::transform(field.elements(), std::back_inserter(strings), &JsonField::string);
  return strings;
}

Result result_of(const JsonField& field) {
  field.allow_keys({"time_us", "bottleneck", "check"});
  Result result;
  if (const auto time = field.find("time_us")) result.time_us = time->real();
  if (const auto bottleneck = field.find("bottleneck")) result.bottleneck = bottleneck->keyword();
  if (const auto check = field.find("check")) {
    check->allow_keys({"verdict", "lines", "warnings", "remedy"});
    result.check = {static_cast<Check::Verdict>(check->at("verdict").choice(kVerdicts)), strings_of(check->at("lines")),
                    strings_of(check->at("warnings")), check->at("remedy").string()};
  }
  return result;
}

size_t node_number_of(const JsonField& field) {
  return static_cast<size_t>(field.integer(0));
}

Node node_of(const JsonField& field) {
  field.allow_keys({"code", "base", "recipe", "edit", "ways", "results"});
  Node node = {field.at("code").string(), node_number_of(field.at("base")), field.at("recipe").string()};
  if (const auto edit = field.find("edit")) {
    edit->allow_keys({"file", "text"});
    node.edit = {edit->at("file").string(), edit->at("text").string()};
  }
  for (const JsonField& way : field.at("ways").elements()) {
    way.allow_keys({"from", "by", "change"});
    node.ways.push_back(
        {node_number_of(way.at("from")), static_cast<Way::By>(way.at("by").choice(kWays)), way.at("change").string()});
  }
  const JsonField results = field.at("results");
  for (const std::string& gpu : results.keys()) {
    node.results[gpu] = result_of(results.at(gpu));
  }
  return node;
}

/// Whether its code can be made from that of earlier nodes.
bool is_sound(const Tree& tree, size_t number) {
  const Node& node = tree.nodes[number];
  if (std::ranges::any_of(node.ways, [&](const Way& way) { return way.from >= tree.nodes.size(); })) return false;
  if (number == 0) return node.base == 0 && !node.edit;
  if (node.ways.empty() || node.ways.front().from >= number) return false;
  return node.edit ? node.base == number : node.base < number && tree.nodes[node.base].base == node.base;
}

}  // namespace

void to_json(Json& json, const Check& check) {
  json = {{"verdict", kVerdicts.at(static_cast<size_t>(check.verdict))},
          {"lines", check.lines},
          {"warnings", check.warnings},
          {"remedy", check.remedy}};
}

void to_json(Json& json, const Node& node) {
  json = {{"code", node.code},
          {"base", node.base},
          {"recipe", node.recipe},
          {"ways", Json::array()},
          {"results", Json::object()}};
  if (node.edit) json["edit"] = {{"file", node.edit->file}, {"text", node.edit->text}};
  for (const Way& way : node.ways) {
    json["ways"].push_back({{"from", way.from}, {"by", kWays.at(static_cast<size_t>(way.by))}, {"change", way.change}});
  }
  for (const auto& [gpu, result] : node.results) {
    json["results"][gpu] = result_json(result);
  }
}

void to_json(Json& json, const Tree& tree) {
  json = {{"kernel", tree.kernel}, {"original", tree.original}, {"conditions", tree.conditions}, {"nodes", tree.nodes}};
}

Tree tree_of(const JsonField& field) {
  field.allow_keys({"kernel", "original", "conditions", "nodes"});
  Tree tree = {field.at("kernel").string(), field.at("original").string(), field.at("conditions").string(), {}};
  const std::vector<JsonField> nodes = field.at("nodes").elements();
  if (nodes.empty()) field.fail("has no node");
  std::ranges::transform(nodes, std::back_inserter(tree.nodes), node_of);
  for (size_t number = 0; number < nodes.size(); ++number) {
    if (is_sound(tree, number)) continue;
    nodes[number].fail(fmt::format("is node {} of `{}`, and does not follow from earlier ones", number, tree.kernel));
  }
  return tree;
}

}  // namespace ww::explore
