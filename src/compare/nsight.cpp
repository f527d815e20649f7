#include "compare/nsight.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "base/number.hpp"
#include "base/text.hpp"
#include "compare/csv.hpp"

namespace ww::compare {
namespace {

constexpr const char* kHowToMeasure = "Make it with `ncu --csv --metrics gpu__time_duration.sum ./app > FILE.csv`.";

bool is_duration(std::string_view metric) {
  return is_among(to_lower(metric), {"duration", "gpu__time_duration.sum", "gpu__time_duration.avg"});
}

bool is_clock(std::string_view metric) {
  return metric == "SM Frequency" || metric == "gpc__cycles_elapsed.avg.per_second" ||
         metric == "sm__cycles_elapsed.avg.per_second";
}

/// Of "Ghz", or of the older "cycle/nsecond".
std::optional<double> megahertz_in(std::string_view unit) {
  constexpr std::string_view kCycles = "cycle/";
  if (unit.starts_with(kCycles)) {
    const std::optional<double> microseconds = microseconds_in(unit.substr(kCycles.size()));
    return microseconds ? std::optional(1 / *microseconds) : std::nullopt;
  }
  static const std::map<std::string, double> kUnits = {{"hz", 1e-6}, {"khz", 1e-3}, {"mhz", 1}, {"ghz", 1e3}};
  const auto found = kUnits.find(to_lower(unit));
  return found != kUnits.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<uint32_t> whole_number(std::string_view text) {
  return number_in<uint32_t>(trim(text));
}

/// Of "(256, 1, 1)".
std::optional<Dim3> extent_of(std::string_view text) {
  if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
  const std::vector<std::string_view> parts = split(text, ',');
  if (parts.size() != 3) return std::nullopt;
  Dim3 extent;
  for (int axis = 0; axis < 3; ++axis) {
    extent[axis] = whole_number(parts[axis]).value_or(0);
    if (extent[axis] == 0) return std::nullopt;
  }
  return extent;
}

class Reader {
 public:
  explicit Reader(const CsvTable& table)
      : table_(table),
        id_(*table.column("ID")),
        kernel_(*table.column("Kernel Name")),
        process_(table.column("Process ID")),
        metric_(table.column("Metric Name")) {}

  std::vector<MeasuredLaunch> read() {
    for (const CsvRow& row : table_.rows()) {
      const std::string_view id = id_of(row);
      const bool has_kernel = !CsvTable::cell(row, kernel_).empty();
      // The raw page has its units in a row of their own. Other text may be the program's.
      if (id.empty() && !has_kernel && row.cells.size() > kernel_) units_ = &row;
      if (id.empty() || id.find_first_not_of("0123456789") != std::string_view::npos || !has_kernel) continue;
      MeasuredLaunch& launch = launch_of(row);
      if (metric_) {
        read_details(row, launch);
      } else {
        read_raw(row, launch);
      }
    }
    return std::move(launches_);
  }

 private:
  /// pandas turns 7 into 7.0 in a column with a gap, such as the raw page's row of units makes.
  std::string_view id_of(const CsvRow& row) const {
    const std::string_view id = CsvTable::cell(row, id_);
    return id.ends_with(".0") ? id.substr(0, id.size() - 2) : id;
  }

  MeasuredLaunch& launch_of(const CsvRow& row) {
    const std::string id(id_of(row));
    const std::string kernel(CsvTable::cell(row, kernel_));
    const std::string process(process_ ? CsvTable::cell(row, *process_) : "");
    const auto [entry, is_new] = places_.try_emplace({process, id, kernel}, launches_.size());
    if (is_new) {
      launches_.push_back(
          {id, kernel, extent_at(row, "Grid Size"), extent_at(row, "Block Size"), arch_at(row), {}, {}});
    }
    return launches_[entry->second];
  }

  std::optional<Dim3> extent_at(const CsvRow& row, const char* name) const {
    const std::optional<size_t> column = table_.column(name);
    if (!column) return std::nullopt;
    const std::string_view text = CsvTable::cell(row, *column);
    if (const std::optional<Dim3> extent = extent_of(text)) return extent;
    throw BadInput(fmt::format("{}: the {} is `{}`, and should be like (256, 1, 1)", table_.where(row), name, text),
                   kHowToMeasure);
  }

  /// A spreadsheet turns 9.0 into 9, or 9,0.
  std::optional<int> arch_at(const CsvRow& row) const {
    const std::optional<size_t> column = table_.column("CC");
    const std::string_view text = column ? CsvTable::cell(row, *column) : "";
    const size_t mark = text.find_first_of(".,");
    const std::optional<uint32_t> major = whole_number(text.substr(0, mark));
    const std::optional<uint32_t> minor = mark == std::string_view::npos ? 0 : whole_number(text.substr(mark + 1, 1));
    return major && minor ? std::optional(static_cast<int>(10 * *major + *minor)) : std::nullopt;
  }

  size_t required_column(const char* name) const {
    if (const std::optional<size_t> column = table_.column(name)) return *column;
    throw BadInput(fmt::format("{}: there is no column `{}`", table_.where(table_.header()), name), kHowToMeasure);
  }

  void read_details(const CsvRow& row, MeasuredLaunch& launch) const {
    read_metric(CsvTable::cell(row, *metric_), CsvTable::cell(row, required_column("Metric Unit")), row,
                required_column("Metric Value"), launch);
  }

  void read_raw(const CsvRow& row, MeasuredLaunch& launch) const {
    const std::vector<std::string>& names = table_.header().cells;
    for (size_t column = 0; column < names.size(); ++column) {
      read_metric(names[column], units_ != nullptr ? CsvTable::cell(*units_, column) : "", row, column, launch);
    }
  }

  void read_metric(std::string_view metric, std::string_view unit, const CsvRow& row, size_t column,
                   MeasuredLaunch& launch) const {
    if (is_duration(metric) && !launch.time_us) launch.time_us = duration_at(row, column, unit);
    if (!is_clock(metric)) return;
    const std::optional<double> value = table_.number(row, column);
    const std::optional<double> scale = megahertz_in(unit);
    if (value && scale) launch.clock_mhz = *value * *scale;
  }

  /// Nothing where the profiler failed to measure it.
  std::optional<double> duration_at(const CsvRow& row, size_t column, std::string_view unit) const {
    // No launch is measured as shorter, so its separators would have been misread.
    constexpr double kShortestUs = 1;
    const std::string_view text = CsvTable::cell(row, column);
    if (text.empty() || to_lower(text) == "n/a" || to_lower(text).ends_with("nan")) return std::nullopt;
    const std::optional<double> scale = microseconds_in(unit);
    if (!scale) {
      throw BadInput(
          fmt::format("{}: the duration's unit is `{}`, and should be ns, us, ms or s", table_.where(row), unit),
          kHowToMeasure);
    }
    const std::optional<double> value = table_.number(row, column);
    if (!value || *value * *scale < kShortestUs) {
      throw BadInput(fmt::format("{}: `{}` {} cannot be a launch's duration", table_.where(row), text, unit),
                     "Run ncu with LC_ALL=C and --print-units base, so that its numbers are plain and exact.");
    }
    return *value * *scale;
  }

  const CsvTable& table_;
  size_t id_;
  size_t kernel_;
  std::optional<size_t> process_;
  std::optional<size_t> metric_;
  const CsvRow* units_ = nullptr;
  std::map<std::array<std::string, 3>, size_t> places_;
  std::vector<MeasuredLaunch> launches_;
};

}  // namespace

bool is_nsight_header(const std::vector<std::string>& cells) {
  return std::ranges::count(cells, "id", to_lower) > 0 && std::ranges::count(cells, "kernel name", to_lower) > 0;
}

std::vector<MeasuredLaunch> read_nsight_csv(const Path& path) {
  const std::string name = display_path(path);
  if (path.extension() == ".ncu-rep") {
    throw BadInput(name + " is a report, and only its CSV can be read", "Run `ncu --import FILE.ncu-rep --csv`.");
  }
  const std::optional<CsvTable> table = CsvTable::parse(read_text(path), name, is_nsight_header);
  if (!table) throw BadInput(name + " is not Nsight Compute's CSV: no row has `ID` and `Kernel Name`", kHowToMeasure);
  std::vector<MeasuredLaunch> launches = Reader(*table).read();
  if (std::ranges::none_of(launches, [](const MeasuredLaunch& launch) { return launch.time_us.has_value(); })) {
    throw BadInput(name + " has no launch with a `Duration` or `gpu__time_duration.sum`", kHowToMeasure);
  }
  // Sorting in a spreadsheet must not change which launch a row stands for.
  std::ranges::stable_sort(launches, {}, [](const MeasuredLaunch& launch) { return whole_number(launch.id); });
  return launches;
}

}  // namespace ww::compare
