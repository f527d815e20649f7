#include "space/space.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <random>

#include "base/cache.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "space/syntax.hpp"

namespace ww::space {
namespace {

/// A few seconds of trying values.
constexpr uint64_t kMostSteps = 10'000'000;

void check_value(const JsonField& field, const std::string& type, const Value& value) {
  const bool is_whole = value.as<int64_t>() != nullptr;
  const std::map<std::string, bool> fits = {{"int", is_whole},
                                            {"uint", is_whole && value.integer() >= 0},
                                            {"bool", is_whole && (value.integer() == 0 || value.integer() == 1)},
                                            {"float", value.is_number()},
                                            {"string", value.as<List>() == nullptr}};
  if (!fits.contains(type)) {
    field.at("Type").fail("is not a parameter's type", suggest(type, {"int", "uint", "float", "bool", "string"}));
  }
  if (!fits.at(type)) {
    field.at("Values").fail(fmt::format("holds `{:.60}`, which is not of the type {}", value.text(), type),
                            "Correct the values or `Type`. `/` gives a float, and `//` an integer.");
  }
}

/// Some files wrap it in an array, and some name a value that the parameter does not take.
std::optional<Value> default_of(const JsonField& field, const List& values) {
  std::optional<JsonField> given = field.find("Default");
  if (given && given->is_array() && given->elements().size() == 1) given = given->elements()[0];
  if (!given) return std::nullopt;
  const std::string text = given->is_string() ? given->string() : expression_of(*given, {}).evaluate().text();
  const auto found = std::ranges::find(values, text, &Value::text);
  return found == values.end() ? std::nullopt : std::optional(*found);
}

Parameter read_parameter(const JsonField& field) {
  Parameter parameter = {required_member(field, "Name").string(), {}, std::nullopt};
  if (parameter.name.empty() || !std::ranges::all_of(parameter.name, is_name_letter)) {
    field.at("Name").fail("is not a macro name", "Use letters, digits and `_`.");
  }
  const std::string type = required_member(field, "Type").keyword();
  const Value given = expression_of(required_member(field, "Values"), {}).evaluate();
  const List values = given.as<List>() != nullptr ? given.list() : List(1, given);
  std::set<std::string> seen;
  for (const Value& value : values) {
    check_value(field, type, value);
    if (seen.insert(value.text()).second) parameter.values.push_back(value);
  }
  if (parameter.values.empty()) field.at("Values").fail("is empty", "Give at least one value.");
  parameter.default_value = default_of(field, parameter.values);
  return parameter;
}

/// Whether none of the conditions is false. One that cannot be evaluated is put off in `failure`, since it may be
/// guarded by another, as `n % d == 0` is by `d != 0`.
bool none_false(const std::vector<Expression>& conditions, const Configuration& values, std::exception_ptr& failure) {
  for (const Expression& condition : conditions) {
    try {
      if (!condition.evaluate(values).is_true()) return false;
    } catch (const BadInput&) {
      if (!failure) failure = std::current_exception();
    }
  }
  return true;
}

using Shuffled = std::map<std::string, Configuration>;

/// Walks the space depth first, and tests each condition as soon as its parameters have values.
class Walk {
 public:
  Walk(const Space& space, size_t most, uint64_t seed)
      : space_(space), most_(most), seed_(seed), conditions_at_(space.parameters.size() + 1) {
    for (const Expression& condition : space.conditions) {
      conditions_at_[condition.used().empty() ? 0 : *condition.used().rbegin() + 1].push_back(condition);
    }
    descend(nullptr);
  }

  bool is_complete() const { return steps_ <= kMostSteps; }
  uint64_t valid() const { return valid_; }
  Shuffled& kept() { return kept_; }

 private:
  void descend(std::exception_ptr failure) {
    if (++steps_ > kMostSteps || !none_false(conditions_at_[values_.size()], values_, failure)) return;
    if (values_.size() == space_.parameters.size()) {
      if (failure) std::rethrow_exception(failure);
      return keep();
    }
    for (const Value& value : space_.parameters[values_.size()].values) {
      values_.push_back(value);
      descend(failure);
      values_.pop_back();
    }
  }

  void keep() {
    constexpr uint64_t kStepsToShuffle = 4;
    steps_ += kStepsToShuffle;
    ++valid_;
    std::string key = shuffle_key(values_, seed_);
    if (kept_.size() == most_ && key > kept_.rbegin()->first) return;
    kept_.emplace(std::move(key), values_);
    if (kept_.size() > most_) kept_.erase(std::prev(kept_.end()));
  }

  const Space& space_;
  size_t most_;
  uint64_t seed_;
  std::vector<std::vector<Expression>> conditions_at_;
  Configuration values_;
  Shuffled kept_;
  uint64_t steps_ = 0;
  uint64_t valid_ = 0;
};

/// For a space that is too large to walk: draws combinations at random, and keeps the valid ones. Gives their share.
double draw(const Space& space, size_t most, uint64_t seed, Shuffled& kept) {
  constexpr uint64_t kHitsForAnEstimate = 10'000;
  std::mt19937_64 random(seed);
  Configuration values(space.parameters.size());
  uint64_t draws = 0;
  uint64_t hits = 0;
  for (; draws < kMostSteps && (kept.size() < most || hits < kHitsForAnEstimate); ++draws) {
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = space.parameters[i].values[random() % space.parameters[i].values.size()];
    }
    if (!space.allows(values)) continue;
    ++hits;
    if (kept.size() < most) kept.emplace(shuffle_key(values, seed), values);
  }
  return static_cast<double>(hits) / static_cast<double>(draws);
}

}  // namespace

Scope Space::scope() const {
  Scope scope;
  for (const Parameter& parameter : parameters) {
    scope.variables.push_back(parameter.name);
    scope.ranges[parameter.name] = parameter.values;
  }
  return scope;
}

double Space::combinations() const {
  double count = 1;
  for (const Parameter& parameter : parameters) {
    count *= static_cast<double>(parameter.values.size());
  }
  return count;
}

bool Space::allows(const Configuration& configuration) const {
  std::exception_ptr failure;
  if (!none_false(conditions, configuration, failure)) return false;
  if (failure) std::rethrow_exception(failure);
  return true;
}

std::string Space::describe(const Configuration& configuration) const {
  std::string text;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].values.size() > 1) text += fmt::format("{}={} ", parameters[i].name, configuration[i].text());
  }
  return text.empty() ? "the only configuration" : std::string(trim(text));
}

JsonField required_member(const JsonField& object, const std::string& key) {
  if (std::optional<JsonField> member = object.find(key)) return std::move(*member);
  object.fail(fmt::format("has no `{}`", key), "A tuning space in the T1 format needs it: docs/spaces.md.");
}

Expression expression_of(const JsonField& field, const Scope& scope) {
  return {field.is_string() ? field.string() : field.dump(), field.where(), scope};
}

std::vector<JsonField> elements_of(const JsonField& object, const std::string& key) {
  const std::optional<JsonField> array = object.find(key);
  return array ? array->elements() : std::vector<JsonField>();
}

Space read_space(const JsonField& root) {
  const JsonField field = required_member(root, "ConfigurationSpace");
  field.allow_keys({"TuningParameters", "Conditions"});
  Space space;
  for (const JsonField& entry : required_member(field, "TuningParameters").elements()) {
    Parameter parameter = read_parameter(entry);
    if (std::ranges::count(space.parameters, parameter.name, &Parameter::name) > 0) {
      entry.fail("repeats the name `" + parameter.name + "`", "Rename or remove one.");
    }
    space.parameters.push_back(std::move(parameter));
  }
  const Scope scope = space.scope();
  for (const JsonField& entry : elements_of(field, "Conditions")) {
    space.conditions.push_back(expression_of(entry.is_string() ? entry : required_member(entry, "Expression"), scope));
  }
  return space;
}

std::string shuffle_key(const Configuration& configuration, uint64_t seed) {
  std::string text = std::to_string(seed);
  for (const Value& value : configuration) {
    text += '\n';
    text += value.text();
  }
  return digest({text});
}

Selection select_configurations(const Space& space, size_t most, uint64_t seed) {
  Walk walk(space, most, seed);
  Selection selection = {{}, static_cast<double>(walk.valid()), !walk.is_complete()};
  Shuffled kept;
  if (walk.is_complete()) {
    kept = std::move(walk.kept());
  } else {
    selection.valid = draw(space, most, seed, kept) * space.combinations();
  }
  for (auto& [key, configuration] : kept) {
    selection.configurations.push_back(std::move(configuration));
  }
  return selection;
}

}  // namespace ww::space
