#include "fit/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <numeric>

#include "base/parallel.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "compare/csv.hpp"

namespace ww::fit {
namespace {

using compare::CsvRow;
using compare::CsvTable;

constexpr int kTableVersion = 1;

/// A spreadsheet would run a cell that starts like a formula.
std::string cell_of(const std::string& text) {
  std::string cell = text.find_first_of("=+-@") == 0 ? "\"'" : "\"";
  for (const char letter : text) {
    cell += letter == '"' ? "\"\"" : std::string(1, letter);
  }
  return cell + '"';
}

bool is_label(const std::string& column) {
  return is_among(column, {"version", "name", "group", "problem", "gpu", "basis", ""});
}

std::string label_in(const CsvTable& csv, const CsvRow& row, const char* name, const std::string& otherwise) {
  const std::optional<size_t> column = csv.column(name);
  const std::string_view text = column ? CsvTable::cell(row, *column) : "";
  return text.empty() ? otherwise : std::string(text);
}

/// A heading may be one of our names in words, as `Dram Bytes` is.
std::string name_of(const std::string& heading) {
  std::string name = as_keyword(heading);
  std::ranges::replace(name, ' ', '_');
  return name == "time_us" || std::ranges::count(feature_names(), name) > 0 ? name : heading;
}

/// Headings that would come to the same name stay as they are.
std::vector<std::string> column_names(const std::vector<std::string>& headings) {
  std::vector<std::string> ours;
  std::ranges::transform(headings, std::back_inserter(ours), name_of);
  std::vector<std::string> names = headings;
  for (size_t column = 0; column < names.size(); ++column) {
    if (ours[column] == "time_us" || std::ranges::count(ours, ours[column]) == 1) names[column] = ours[column];
  }
  return names;
}

/// A column with no number at all, such as one of remarks, is no feature.
bool has_numbers(const CsvTable& csv, size_t column) {
  return std::ranges::any_of(csv.rows(), [&](const CsvRow& row) { return csv.number(row, column).has_value(); });
}

Row row_of(const CsvTable& csv, const std::vector<std::string>& names, const CsvRow& line) {
  if (label_in(csv, line, "version", "1") != std::to_string(kTableVersion)) {
    throw Unsupported(csv.where(line) + ": this is another version of the table", "Use a later Warpwright.");
  }
  Row row;
  row.name = label_in(csv, line, "name", csv.where(line));
  row.group = label_in(csv, line, "group", row.name);
  row.problem = label_in(csv, line, "problem", "");
  for (size_t column = 0; column < csv.header().cells.size(); ++column) {
    const std::string& name = names[column];
    const bool is_time = name == "time_us";
    if (is_label(to_lower(name)) || (!is_time && !has_numbers(csv, column))) continue;
    const std::optional<double> value = csv.number(line, column);
    if (!value || !std::isfinite(*value) || (is_time && *value <= 0)) {
      throw BadInput(fmt::format("{}: `{}` is `{}`, and must be a number{}", csv.where(line), name,
                                 CsvTable::cell(line, column), is_time ? " above 0" : ""),
                     "Correct the cell, or remove its row or column.");
    }
    (is_time ? row.time_us : row.features[name]) = *value;
  }
  return row;
}

/// Whether the last row is a spreadsheet's sum of the others. A kernel may be called `total` too.
bool ends_with_total(const std::vector<Row>& rows) {
  if (rows.size() < 3 || !is_among(as_keyword(rows.back().name), {"total", "totals", "grand total", "sum"}))
    return false;
  const auto adds_up = [&](const auto& value_in) {
    constexpr double kRounding = 1e-3;
    const double others = std::transform_reduce(rows.begin(), rows.end() - 1, 0.0, std::plus(), value_in);
    return std::abs(value_in(rows.back()) - others) <= kRounding * std::abs(others);
  };
  const auto feature_adds_up = [&](const auto& feature) {
    return adds_up([&](const Row& row) { return row.features.at(feature.first); });
  };
  return adds_up(std::mem_fn(&Row::time_us)) && std::ranges::all_of(rows.back().features, feature_adds_up);
}

}  // namespace

Table table_of(const std::vector<corpus::Case>& cases, const Machine& machine, bool each_alone, Progress& progress) {
  std::vector<Row> rows(cases.size());
  std::vector<std::string> problems(cases.size());
  std::atomic<size_t> done = 0;
  parallel_for(cases.size(), [&](size_t i) {
    const corpus::Case& each = cases[i];
    if (!each.record) return;
    progress.status(fmt::format("counting the features of launch {} of {}", ++done, cases.size()));
    try {
      const model::Model model = model_for(each.launch, machine);
      rows[i] = {each.id, each_alone ? each.id : each.family(), each_alone ? "" : each.problem(),
                 features_of(model, model.predict()), each.record->cold_us};
    } catch (const Error& error) {
      if (error.status() == ExitStatus::fault) throw;
      problems[i] = fmt::format("{} was left out: {}", each.id, error.what());
    }
  });
  progress.status("");
  std::erase_if(rows, [](const Row& row) { return row.name.empty(); });
  std::erase(problems, "");
  return {rows, machine.name, "measured", problems};
}

std::vector<size_t> folds_of(const std::vector<std::string>& groups) {
  constexpr size_t kMostFolds = 10;
  constexpr size_t kFewestFolds = 3;
  std::map<std::string, size_t> places;
  std::vector<size_t> folds;
  folds.reserve(groups.size());
  for (const std::string& group : groups) {
    folds.push_back(places.try_emplace(group, places.size()).first->second % kMostFolds);
  }
  if (places.size() < kFewestFolds) {
    throw BadInput(
        fmt::format("cross-validation needs {} groups of rows, and there are {}", kFewestFolds, places.size()),
        "Give more launches, families or tags.");
  }
  return folds;
}

std::string table_csv(const Table& table) {
  std::string text = "version,name,group,problem,gpu,basis,time_us";
  for (const auto& [name, value] : table.rows.front().features) {
    text += "," + cell_of(name);
  }
  for (const Row& row : table.rows) {
    text += fmt::format("\n{},{},{},{},{},{},{:.9e}", kTableVersion, cell_of(row.name), cell_of(row.group),
                        cell_of(row.problem), cell_of(table.gpu), cell_of(table.basis), row.time_us);
    for (const auto& [name, value] : row.features) {
      text += fmt::format(",{:.9e}", value);
    }
  }
  return text + "\n";
}

std::optional<Table> read_table(const Path& path) {
  const auto is_header = [](const std::vector<std::string>& cells) {
    return std::ranges::count(cells, "time_us", name_of) > 0;
  };
  const std::optional<CsvTable> csv = CsvTable::parse(compare::read_text(path), display_path(path), is_header);
  if (!csv) return std::nullopt;
  if (csv->rows().empty()) throw BadInput(display_path(path) + " has no rows", "Give it one for each launch.");
  const CsvRow& first = csv->rows().front();
  Table table = {{}, label_in(*csv, first, "gpu", "GPU of the table"), label_in(*csv, first, "basis", "measured")};
  const std::vector<std::string> names = column_names(csv->header().cells);
  for (const CsvRow& line : csv->rows()) {
    table.rows.push_back(row_of(*csv, names, line));
  }
  if (ends_with_total(table.rows)) {
    table.rows.pop_back();
    table.notes.push_back(csv->where(csv->rows().back()) + " was left out, as the total of the other rows");
  }
  return table;
}

}  // namespace ww::fit
