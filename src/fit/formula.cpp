#include "fit/formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/spelling.hpp"
#include "base/text.hpp"
#include "space/syntax.hpp"

namespace ww::fit {

struct Formula::Term {
  enum class Kind : uint8_t {
    number,
    parameter,
    feature,
    add,
    subtract,
    multiply,
    divide,
    power,
    min,
    max,
    smooth_max,
    sqrt,
    log2
  };
  Kind kind = Kind::number;
  double number = 0;
  size_t index = 0;
  std::vector<Term> parts = {};
};

namespace {

using Term = Formula::Term;
using Kind = Term::Kind;
using Numbers = std::vector<double>;

constexpr const char* kSyntax =
    "A formula has features, parameters, numbers, + - * / **, and functions: docs/fitting.md.";

size_t place_of(const std::string& name, std::vector<std::string>& names) {
  if (std::ranges::count(names, name) == 0) names.push_back(name);
  return std::ranges::find(names, name) - names.begin();
}

Kind operation_of(const space::Node& node) {
  using space::Operator;
  static const std::map<Operator, Kind> kOperators = {{Operator::add, Kind::add},
                                                      {Operator::subtract, Kind::subtract},
                                                      {Operator::multiply, Kind::multiply},
                                                      {Operator::divide, Kind::divide},
                                                      {Operator::power, Kind::power}};
  static const std::map<std::string, Kind> kFunctions = {{"min", Kind::min},
                                                         {"max", Kind::max},
                                                         {"smooth_max", Kind::smooth_max},
                                                         {"sqrt", Kind::sqrt},
                                                         {"log2", Kind::log2}};
  if (node.kind == space::Node::Kind::operation && kOperators.contains(node.operators.front())) {
    return kOperators.at(node.operators.front());
  }
  if (node.kind != space::Node::Kind::call) throw BadInput("it has more than arithmetic", kSyntax);
  if (!kFunctions.contains(node.name)) {
    const auto names = std::views::keys(kFunctions);
    throw BadInput(fmt::format("there is no function `{}`", node.name),
                   suggest(node.name, {names.begin(), names.end()}));
  }
  const Kind kind = kFunctions.at(node.name);
  if (node.parts.empty() || (kind >= Kind::sqrt && node.parts.size() > 1)) {
    throw BadInput(fmt::format("`{}` is given {} values", node.name, node.parts.size()), kSyntax);
  }
  return kind;
}

Term term_of(const space::Node& node, std::vector<std::string>& parameters, std::vector<std::string>& features) {
  if (node.kind == space::Node::Kind::constant && node.value.is_number()) return {.number = node.value.real()};
  if (node.kind == space::Node::Kind::name) {
    if (node.name.starts_with("p_")) return {.kind = Kind::parameter, .index = place_of(node.name, parameters)};
    return {.kind = Kind::feature, .index = place_of(node.name, features)};
  }
  Term term = {.kind = operation_of(node)};
  for (const space::Node& part : node.parts) {
    term.parts.push_back(term_of(part, parameters, features));
  }
  return term;
}

double value_of(const Term& term, const Numbers& parameters, const Numbers& inputs) {
  const auto part = [&](size_t index) { return value_of(term.parts[index], parameters, inputs); };
  const auto parts = std::views::iota(size_t{0}, term.parts.size()) | std::views::transform(part);
  switch (term.kind) {
    case Kind::number:
      return term.number;
    case Kind::parameter:
      return parameters[term.index];
    case Kind::feature:
      return inputs[term.index];
    case Kind::add:
      return part(0) + part(1);
    case Kind::subtract:
      return part(0) - part(1);
    case Kind::multiply:
      return part(0) * part(1);
    case Kind::divide:
      return part(0) / part(1);
    case Kind::power:
      return std::pow(part(0), part(1));
    case Kind::min:
      return std::ranges::min(parts);
    case Kind::max:
      return std::ranges::max(parts);
    case Kind::sqrt:
      return std::sqrt(part(0));
    case Kind::log2:
      return std::log2(part(0));
    case Kind::smooth_max:
      break;
  }
  double cubes = 0;
  std::ranges::for_each(parts, [&](double each) { cubes += each * each * each; });
  return std::cbrt(cubes);
}

}  // namespace

Formula::Formula(std::string text) : text_(std::move(text)) {
  try {
    const space::Node root =
        space::parse_expression(as_ascii(text_), [](std::string_view) -> space::Function { return nullptr; });
    root_ = std::make_shared<const Term>(term_of(root, parameters_, features_));
  } catch (const BadInput& error) {
    throw BadInput(fmt::format("cannot read the formula: {}", error.what()),
                   error.fix().empty() ? kSyntax : error.fix());
  }
  if (parameters_.empty()) throw BadInput("the formula has nothing to fit", "A parameter's name starts with `p_`.");
}

Formula Formula::standard() {
  return Formula(
      "p_launch + smooth_max(p_issue * instructions / busy_sms, p_fp64 * fp64 / busy_sms, "
      "p_special * special / busy_sms, p_tensor * tensor / busy_sms, p_l1 * l1_passes / busy_sms, "
      "p_l2_read * l2_read_sectors + p_l2_write * l2_write_sectors, p_dram * dram_bytes, p_atomic * atomic_sectors, "
      "p_block * blocks, (p_step * instructions + p_wait * global_loads) / resident_warps)");
}

std::vector<double> Formula::inputs_from(const Features& all, const std::string& where) const {
  std::vector<double> inputs;
  for (const std::string& name : features_) {
    auto found = all.find(name);
    if (found == all.end()) {
      found = std::ranges::find(all, to_lower(name), [](const auto& feature) { return to_lower(feature.first); });
    }
    if (found == all.end()) {
      const auto names = std::views::keys(all);
      throw BadInput(fmt::format("{} has no feature `{}`", where, name),
                     suggest(name, {names.begin(), names.end()}) + " A parameter's name starts with `p_`.");
    }
    inputs.push_back(found->second);
  }
  return inputs;
}

double Formula::evaluate(const std::vector<double>& parameters, const std::vector<double>& inputs) const {
  return value_of(*root_, parameters, inputs);
}

}  // namespace ww::fit
