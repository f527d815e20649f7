#include "fit/fitting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "base/document.hpp"
#include "launch/json_field.hpp"
#include "regression/least_squares.hpp"

namespace ww::fit {
namespace {

using regression::Numbers;

constexpr int kModelVersion = 1;
constexpr double kNegligible = 1e-15;
constexpr double kShortestUs = 1e-9;
constexpr double kLongestUs = 1e100;
constexpr regression::LeastSquaresOptions kOptions = {
    .iterations = 60, .anchor = 0.003, .outlier = 0.2, .noise = 0.005, .tolerance = 1e-4};

class Fitter {
 public:
  Fitter(const Formula& formula, const Table& table) : formula_(formula), rows_(table.rows) {
    for (const Row& row : rows_) {
      inputs_.push_back(formula.inputs_from(row.features, row.name));
    }
  }

  double time_us(const Numbers& parameters, size_t row) const {
    const double time = formula_.evaluate(parameters, inputs_[row]);
    return std::isnan(time) ? kLongestUs : std::clamp(time, kShortestUs, kLongestUs);
  }

  void require_numbers() const {
    for (size_t row = 0; row < rows_.size(); ++row) {
      const double time = formula_.evaluate(Numbers(formula_.parameters().size(), 1), inputs_[row]);
      if (std::isfinite(time)) continue;
      throw BadInput(fmt::format("the formula gives {} for {}", time, rows_[row].name),
                     "Look for a division by a feature that is 0 there.");
    }
  }

  regression::Solution solve(const std::vector<size_t>& rows) const {
    const regression::Residuals residuals = [&](const Numbers& parameters) {
      Numbers errors;
      for (const size_t row : rows) {
        errors.push_back(std::log(time_us(parameters, row) / rows_[row].time_us));
      }
      return errors;
    };
    return regression::solve_least_squares(residuals, start_for(residuals), kOptions);
  }

 private:
  /// A parameter that adds next to nothing has no slope. So each starts where, with the others adding nothing, it would
  /// just explain the row that it suits best. One that no row needs adds nothing, and a mere factor starts at 1.
  Numbers start_for(const regression::Residuals& residuals) const {
    constexpr double kStep = 1.5;
    const size_t count = formula_.parameters().size();
    const auto with = [&](Numbers parameters, size_t index, double value) {
      parameters[index] = value;
      return residuals(parameters);
    };
    const Numbers ones(count, 1);
    const Numbers at_ones = residuals(ones);
    Numbers idle;
    for (size_t i = 0; i < count; ++i) {
      const bool divides = !std::ranges::equal(with(ones, i, 1e6), at_ones, std::greater_equal());
      idle.push_back(divides ? 1 / kNegligible : kNegligible);
    }
    Numbers start = idle;
    for (size_t i = 0; i < count; ++i) {
      if (with(ones, i, 1 / idle[i]) == at_ones) continue;
      if (std::ranges::max(with(idle, i, 1 / idle[i])) < 0) {
        start[i] = 1;
        continue;
      }
      const double step = idle[i] < 1 ? kStep : 1 / kStep;
      while (std::ranges::max(with(idle, i, start[i] * step)) < 0) {
        start[i] *= step;
      }
    }
    return start;
  }

  const Formula& formula_;
  const std::vector<Row>& rows_;
  std::vector<Numbers> inputs_;
};

PairScore score_pairs(const std::vector<Row>& rows, const std::vector<compare::TimePair>& times) {
  constexpr double kClearRatio = 1.1;
  PairScore score;
  for (size_t fast = 0; fast < rows.size(); ++fast) {
    for (size_t slow = 0; slow < rows.size() && !rows[fast].problem.empty(); ++slow) {
      if (rows[slow].problem != rows[fast].problem || rows[slow].time_us <= kClearRatio * rows[fast].time_us) continue;
      ++score.pairs;
      score.right += times[fast].predicted_us < times[slow].predicted_us ? 1 : 0;
    }
  }
  return score;
}

std::vector<size_t> rows_where(const std::vector<size_t>& folds, const std::function<bool(size_t fold)>& is_wanted) {
  std::vector<size_t> rows;
  for (size_t row = 0; row < folds.size(); ++row) {
    if (is_wanted(folds[row])) rows.push_back(row);
  }
  return rows;
}

}  // namespace

double FittedModel::time_us(const Features& features, const std::string& where) const {
  const double time = formula.evaluate(parameters, formula.inputs_from(features, where));
  if (std::isfinite(time) && time > 0) return time;
  throw BadInput(fmt::format("the formula gives {} µs for {}", time, where),
                 "It is unlike those that the model was fitted to.");
}

std::string model_text(const FittedModel& model) {
  nlohmann::ordered_json json = {
      {"version", kModelVersion}, {"formula", model.formula.text()},
      {"gpu", model.gpu},         {"basis", model.basis},
      {"machine", model.machine}, {"cross_validated_error_pct", model.cross_validated_error_pct}};
  for (size_t i = 0; i < model.parameters.size(); ++i) {
    json["parameters"][model.formula.parameters()[i]] = model.parameters[i];
  }
  return json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

FittedModel read_model(const Path& path) try {
  const JsonField root = JsonField::parse(read_document(path), display_path(path), "docs/fitting.md");
  if (root.at("version").integer(1) > kModelVersion) {
    throw Unsupported(display_path(path) + " is a later version of the fitted model", "Use a later Warpwright.");
  }
  FittedModel model = {Formula(root.at("formula").string()),
                       {},
                       root.at("gpu").string(),
                       root.at("basis").string(),
                       root.at("machine").string(),
                       root.at("cross_validated_error_pct").real()};
  for (const std::string& name : model.formula.parameters()) {
    model.parameters.push_back(root.at("parameters").at(name).real());
  }
  return model;
} catch (const BadInput& error) {
  throw BadInput(error.what(), "Give a file that `fit -o` wrote; docs/fitting.md describes it.");
}

FormulaFit fit_formula(const Formula& formula, const Table& table, const std::string& machine) {
  constexpr double kMostUncertainty = 1;
  if (table.rows.size() <= formula.parameters().size()) {
    throw BadInput(
        fmt::format("{} launches cannot decide {} parameters", table.rows.size(), formula.parameters().size()),
        "Give more launches or tags, or a simpler formula.");
  }
  std::vector<std::string> groups;
  std::ranges::transform(table.rows, std::back_inserter(groups), &Row::group);
  const std::vector<size_t> folds = folds_of(groups);
  const Fitter fitter(formula, table);
  fitter.require_numbers();
  const regression::Solution solution = fitter.solve(rows_where(folds, [](size_t /*fold*/) { return true; }));

  FormulaFit result = {{formula, solution.values, table.gpu, table.basis, machine}, {}, {}, {}, {}};
  for (const double error : solution.relative_errors) {
    result.uncertainties.push_back(error <= kMostUncertainty ? std::optional(error) : std::nullopt);
  }
  for (size_t row = 0; row < folds.size(); ++row) {
    result.fitted.push_back({fitter.time_us(solution.values, row), table.rows[row].time_us});
  }
  result.held_out = result.fitted;
  for (const size_t held : std::set(folds.begin(), folds.end())) {
    const Numbers parameters = fitter.solve(rows_where(folds, [&](size_t fold) { return fold != held; })).values;
    for (const size_t row : rows_where(folds, [&](size_t fold) { return fold == held; })) {
      result.held_out[row].predicted_us = fitter.time_us(parameters, row);
    }
  }
  result.held_out_pairs = score_pairs(table.rows, result.held_out);
  result.model.cross_validated_error_pct = compare::agreement_of(result.held_out).mean_error_pct;
  return result;
}

}  // namespace ww::fit
