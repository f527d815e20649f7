#include "compare/counter_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "compare/csv.hpp"
#include "compare/nsight.hpp"

namespace ww::compare {
namespace {

/// Nsight Compute scales each launch's values to suit them.
Counter in_base_unit(double value, std::string_view unit) {
  constexpr std::string_view kPrefixes = "KMGT";
  const size_t prefix =
      unit.size() > 1 && unit.substr(1).starts_with("byte") ? kPrefixes.find(unit[0]) : std::string_view::npos;
  if (prefix == std::string_view::npos) return {value, std::string(unit)};
  return {value * std::pow(1000.0, static_cast<double>(prefix) + 1), std::string(unit.substr(1))};
}

class NsightCounters {
 public:
  explicit NsightCounters(const CsvTable& table)
      : table_(table), id_(*table.column("ID")), kernel_(*table.column("Kernel Name")) {}

  std::vector<CounterSet> read() {
    for (const CsvRow& row : table_.rows()) {
      const std::string id(CsvTable::cell(row, id_));
      const std::string kernel(CsvTable::cell(row, kernel_));
      if (id.empty() && kernel.empty() && row.cells.size() > kernel_) units_ = &row;
      if (id.empty() || kernel.empty()) continue;
      const std::string name = fmt::format("{} (launch {})", kernel, id);
      const auto [place, is_new] = places_.try_emplace(name, sets_.size());
      if (is_new) sets_.push_back({name, kernel, {}});
      read_row(row, sets_[place->second]);
    }
    return sets_;
  }

 private:
  void read_row(const CsvRow& row, CounterSet& set) const {
    const auto add = [&](std::string_view name, size_t column, std::string_view unit) {
      const std::optional<double> value = table_.number(row, column);
      if (value && std::isfinite(*value) && !name.empty()) set.counters[std::string(name)] = in_base_unit(*value, unit);
    };
    const std::optional<size_t> name = table_.column("Metric Name");
    const std::optional<size_t> value = table_.column("Metric Value");
    const std::optional<size_t> unit = table_.column("Metric Unit");
    if (name && value) return add(CsvTable::cell(row, *name), *value, unit ? CsvTable::cell(row, *unit) : "");
    const std::vector<std::string>& names = table_.header().cells;
    for (size_t column = 0; column < names.size(); ++column) {
      if (names[column].find("__") == std::string::npos) continue;
      add(names[column], column, units_ != nullptr ? CsvTable::cell(*units_, column) : "");
    }
  }

  const CsvTable& table_;
  size_t id_;
  size_t kernel_;
  const CsvRow* units_ = nullptr;
  std::map<std::string, size_t> places_;
  std::vector<CounterSet> sets_;
};

/// A count, or what stands for one, as `<not counted>` does.
bool looks_like_count(std::string_view cell) {
  const std::string text = as_ascii(cell);
  const bool has_word =
      std::ranges::any_of(to_lower(text), [](char letter) { return letter >= 'a' && letter <= 'z' && letter != 'e'; });
  return text.starts_with('<') || (text.find_first_of("0123456789") == 0 && !has_word);
}

/// Where the count is in perf's `[TIME,]COUNT,UNIT,EVENT,...`. Other lines have none.
std::optional<size_t> count_column(const std::vector<std::string>& cells) {
  if (cells.size() < 3 || !looks_like_count(cells[0])) return std::nullopt;
  const size_t column = cells.size() > 3 && looks_like_count(cells[1]) ? 1 : 0;
  const std::string& event = cells[column + 2];
  return event.empty() || looks_like_count(event) ? std::nullopt : std::optional(column);
}

/// An event that comes again starts the next run or interval.
std::vector<CounterSet> read_perf(const std::string& text, const std::string& file_name) {
  const auto has_count = [](const std::vector<std::string>& cells) { return count_column(cells).has_value(); };
  const CsvTable table = CsvTable::of_lines(text, file_name, has_count);
  std::vector<CounterSet> sets;
  std::map<std::string, std::string> first_spellings;
  std::set<std::string> events;
  for (const CsvRow& row : table.rows()) {
    const std::optional<size_t> count = count_column(row.cells);
    if (!count) continue;
    const std::string written = as_ascii(row.cells[*count + 2]);
    const std::string& event = first_spellings.try_emplace(as_keyword(written), written).first->second;
    if (sets.empty() || events.contains(event)) {
      const std::string name = fmt::format("{} (run {})", file_name, sets.size() + 1);
      sets.push_back({name, name, {}});
      events.clear();
    }
    events.insert(event);
    if (const std::optional<double> value = table.number(row, *count))
      sets.back().counters[event] = {*value, row.cells[*count + 1]};
  }
  return sets;
}

}  // namespace

std::vector<CounterSet> read_counter_file(const Path& path) {
  const std::string text = read_text(path);
  const std::optional<CsvTable> table = CsvTable::parse(text, display_path(path), is_nsight_header);
  std::vector<CounterSet> sets = table ? NsightCounters(*table).read() : read_perf(text, display_path(path));
  if (sets.empty()) {
    throw BadInput(display_path(path) + " has no counters that can be read",
                   "Give what `ncu --csv` or `perf stat -x,` prints, or a table with a column `time_us`.");
  }
  return sets;
}

}  // namespace ww::compare
