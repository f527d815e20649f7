#include "compare/measurements.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.hpp"
#include "base/json_text.hpp"
#include "base/number.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "compare/agreement.hpp"
#include "compare/csv.hpp"

namespace ww::compare {
namespace {

using Json = nlohmann::json;

constexpr const char* kFormats = "Give T4 results, a Kernel Tuner cache, KTT's results, or CSV: docs/spaces.md.";

double microseconds_each(const std::string& stated, const std::string& given, const std::string& where) {
  const std::optional<double> by_file = microseconds_in(stated);
  const std::optional<double> by_user = microseconds_in(given);
  if (!given.empty() && !by_user)
    throw BadInput("`" + given + "` is not a unit of time", "Choose from: ns, us, ms, s.");
  if (!stated.empty() && !by_file) {
    throw BadInput(fmt::format("{}: `{}` is not a unit of time", where, stated), "Use ns, us, ms or s.");
  }
  if (by_file && by_user && *by_file != *by_user) {
    throw BadInput(fmt::format("{}: the times are in {}, but --time-unit says {}", where, stated, given),
                   "Leave --time-unit out.");
  }
  if (!by_file && !by_user) {
    throw BadInput(where + ": the unit of the times is not given",
                   "Say which with --time-unit: ns, us, ms or s. Kernel Tuner's are in ms.");
  }
  return by_file ? *by_file : *by_user;
}

/// Tuners have marked a failure with zero, and with 1e20.
std::optional<double> usable(double time_us) {
  return time_us > 0 && time_us < 1e15 ? std::optional(time_us) : std::nullopt;
}

bool is_time_name(const std::string& name) {
  static const std::set<std::string> kNames = {"time",       "runtime",  "duration",    "totalduration",
                                               "kerneltime", "measured", "measuredtime"};
  std::string letters = to_lower(name);
  std::erase_if(letters, [](char letter) { return letter == '_' || letter == ' '; });
  return kNames.contains(letters);
}

/// Python writes NaN and Infinity, which JSON lacks.
std::string with_nulls(std::string_view text) {
  std::string json;
  for (bool in_string = false; !text.empty();) {
    const size_t length = in_string && text[0] == '\\' ? 2 : 1;
    if (text[0] == '"') in_string = !in_string;
    const std::string_view word = text[0] == 'N' ? "NaN" : text[0] == 'I' ? "Infinity" : "-Infinity";
    const bool is_word = !in_string && text.starts_with(word);
    json += is_word ? "null" : text.substr(0, length);
    text.remove_prefix(std::min(is_word ? word.size() : length, text.size()));
  }
  return json;
}

/// Kernel Tuner writes an entry a line, and closes the cache's two braces only when it ends well.
std::optional<Json> as_unfinished_cache(std::string_view text) {
  for (std::string_view kept : {text, trim(text.substr(0, text.rfind('\n')))}) {
    if (kept.ends_with(',')) kept.remove_suffix(1);
    Json json = Json::parse(std::string(kept) + "}}", nullptr, /*allow_exceptions=*/false);
    if (json.contains("cache")) return json;
  }
  return std::nullopt;
}

/// Some tuners write their numbers as strings.
std::optional<double> number_of(const Json& value) {
  if (value.is_number()) return value.get<double>();
  return value.is_string() ? number_in<double>(value.get_ref<const std::string&>()) : std::nullopt;
}

Setting setting_of(const Json& value) {
  if (value.is_boolean()) return {value.get<bool>() ? "1" : "0", value.get<bool>() ? 1 : 0};
  return {value.is_string() ? value.get<std::string>() : value.dump(), number_of(value)};
}

std::string string_at(const Json& root, const char* pointer) {
  const Json::json_pointer place(pointer);
  return root.contains(place) && root.at(place).is_string() ? root.at(place).get<std::string>() : "";
}

/// Those of an array, or the one that it is.
std::vector<double> numbers_in(const Json& value) {
  std::vector<double> numbers;
  for (const Json& element : value) {
    if (const std::optional<double> number = number_of(element)) numbers.push_back(*number);
  }
  return numbers;
}

std::optional<double> time_of(const Json& value, double scale) {
  const std::vector<double> times = numbers_in(value);
  return times.empty() ? std::nullopt : usable(quantile(times, 0.5) * scale);
}

class JsonReader {
 public:
  JsonReader(Measurements& result, std::string time_unit) : result_(result), time_unit_(std::move(time_unit)) {}

  void read(std::string_view text) {
    place_ = result_.file_name;
    require_shallow(text, result_.file_name);
    try {
      const Json root = parse(with_nulls(text));
      if (root.contains("cache")) return read_cache(root);
      if (root.contains("results")) return read_t4(root);
      if (root.contains("Results")) return read_ktt(root);
    } catch (const Json::exception& error) {
      const std::string_view what = error.what();
      throw BadInput(fmt::format("{}: {:.200}", place_, what.substr(what.find("] ") + 2)), kFormats);
    }
    throw BadInput(result_.file_name + " has neither `results` nor `cache`", kFormats);
  }

 private:
  Json parse(const std::string& text) {
    try {
      return Json::parse(without_trailing_commas(text), nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
    } catch (const Json::parse_error&) {
      std::optional<Json> cache = as_unfinished_cache(trim(text));
      if (!cache) throw;
      result_.notes.emplace_back("The cache is unfinished; its complete entries are used.");
      return std::move(*cache);
    }
  }

  Measurement& add_row(const std::string& entry, const std::string& gpu) {
    place_ = result_.file_name + ", " + entry;
    return result_.rows.emplace_back(Measurement{{}, std::nullopt, as_ascii(gpu), place_});
  }

  void read_cache(const Json& root) {
    const double scale = microseconds_each("ms", time_unit_, place_);
    result_.problem_size = numbers_in(root.value("problem_size", Json()));
    for (const auto& [key, entry] : root.at("cache").items()) {
      Measurement& row = add_row("entry " + key, string_at(root, "/device_name"));
      for (const std::string name : root.at("tune_params_keys")) {
        row.settings[name] = setting_of(entry.at(name));
      }
      row.time_us = time_of(entry.value("time", Json()), scale);
    }
  }

  void read_t4(const Json& root) {
    const std::string unit = string_at(root, "/metadata/timeunit");
    for (const Json& entry : root.at("results")) {
      Measurement& row = add_row(fmt::format("result {}", result_.rows.size() + 1), "");
      for (const auto& [name, value] : entry.at("configuration").items()) {
        row.settings[name] = setting_of(value);
      }
      if (as_keyword(entry.value("invalidity", "correct")) == "correct") row.time_us = t4_time(entry, unit);
    }
  }

  std::optional<double> t4_time(const Json& entry, const std::string& files_unit) const {
    for (const Json& measurement : entry.value("measurements", Json())) {
      if (!is_time_name(string_at(measurement, "/name"))) continue;
      const std::string unit = string_at(measurement, "/unit");
      return time_of(measurement.at("value"), microseconds_each(unit.empty() ? files_unit : unit, time_unit_, place_));
    }
    const Json runtimes = entry.value(Json::json_pointer("/times/runtimes"), Json());
    return runtimes.empty() ? std::nullopt : time_of(runtimes, microseconds_each(files_unit, time_unit_, place_));
  }

  void read_ktt(const Json& root) {
    const double scale = microseconds_each(string_at(root, "/Metadata/TimeUnit"), time_unit_, place_);
    for (const Json& entry : root.at("Results")) {
      Measurement& row =
          add_row(fmt::format("result {}", result_.rows.size() + 1), string_at(root, "/Metadata/Device"));
      for (const Json& pair : entry.at("Configuration")) {
        row.settings[pair.at("Name").get<std::string>()] = setting_of(pair.at("Value"));
      }
      if (as_keyword(entry.at("Status").get<std::string>()) == "ok")
        row.time_us = time_of(entry.at("TotalDuration"), scale);
    }
  }

  Measurements& result_;
  std::string time_unit_;
  std::string place_;  ///< What is being read, for messages.
};

/// The unit of a heading such as "time_us" or "Time (ms)", empty for a plain "time", and nothing for other headings.
std::optional<std::string> unit_of_time_column(const std::string& heading) {
  if (is_time_name(heading)) return "";
  const std::string name = heading.substr(0, heading.find_last_not_of(")] ") + 1);
  const size_t cut = name.find_last_of("_ ([/");
  if (cut == std::string::npos || !microseconds_in(name.substr(cut + 1))) return std::nullopt;
  const std::string before = name.substr(0, name.find_last_not_of("_ ([/", cut) + 1);
  return is_time_name(before) ? std::optional(name.substr(cut + 1)) : std::nullopt;
}

size_t time_column(const CsvTable& table) {
  std::vector<std::string> headings;
  std::ranges::copy_if(table.header().cells, std::back_inserter(headings),
                       [](const std::string& cell) { return unit_of_time_column(cell).has_value(); });
  if (headings.size() == 1) return *table.column(headings[0]);
  const std::string problem = headings.empty()
                                  ? "no column holds the time"
                                  : fmt::format("several columns hold times: {}", fmt::join(headings, ", "));
  throw BadInput(table.where(table.header()) + ": " + problem, "Head one column `time_us` or `time_ms`.");
}

std::optional<double> time_in_cell(const CsvTable& table, const CsvRow& row, size_t column, double scale) {
  if (const std::optional<double> time = table.number(row, column)) return usable(*time * scale);
  const std::string_view cell = CsvTable::cell(row, column);
  // Words, such as "RuntimeFailedConfig" or "n/a", mark a failure.
  if (as_ascii(cell).find_first_of("0123456789") == std::string::npos) return std::nullopt;
  throw BadInput(fmt::format("{}: `{}` is not a number", table.where(row), cell),
                 "Write the time alone, and its unit in the column's heading.");
}

Setting setting_in_cell(const CsvTable& table, const CsvRow& row, size_t column) {
  const std::string text(CsvTable::cell(row, column));
  const std::string word = to_lower(text);
  if (word == "true" || word == "false") return {text, word == "true" ? 1 : 0};
  return {text, table.number(row, column)};
}

void read_csv(std::string_view text, const std::vector<std::string>& parameters, const std::string& time_unit,
              Measurements& result) {
  const auto names_a_parameter = [&](const std::vector<std::string>& cells) {
    return cells.size() > 1 && std::ranges::find_first_of(cells, parameters, {}, to_lower, to_lower) != cells.end();
  };
  const std::optional<CsvTable> table = CsvTable::parse(text, result.file_name, names_a_parameter);
  if (!table) {
    throw BadInput(fmt::format("{} has no header that names a parameter of the space ({})", result.file_name,
                               fmt::join(parameters, ", ")),
                   kFormats);
  }
  const size_t times = time_column(*table);
  const CsvRow& header = table->header();
  const double scale = microseconds_each(*unit_of_time_column(header.cells[times]), time_unit, table->where(header));
  const size_t gpus = table->column("gpu").value_or(table->column("device").value_or(SIZE_MAX));
  for (const CsvRow& row : table->rows()) {
    if (row.cells[0].starts_with('#')) continue;
    const auto extra = row.cells.begin() + static_cast<ptrdiff_t>(std::min(row.cells.size(), header.cells.size()));
    if (!std::all_of(extra, row.cells.end(), [](const std::string& cell) { return cell.empty(); })) {
      throw BadInput(table->where(row) + ": the row has more cells than the header",
                     "Quote a cell that holds a comma.");
    }
    Measurement measurement = {
        {}, time_in_cell(*table, row, times, scale), std::string(CsvTable::cell(row, gpus)), table->where(row)};
    for (const std::string& name : parameters) {
      const size_t column = table->column(name).value_or(SIZE_MAX);
      if (!CsvTable::cell(row, column).empty()) measurement.settings[name] = setting_in_cell(*table, row, column);
    }
    // A row of totals has no settings.
    if (!measurement.settings.empty()) result.rows.push_back(std::move(measurement));
  }
}

}  // namespace

Measurements read_measurements(const Path& path, const std::vector<std::string>& parameters,
                               const std::string& time_unit) {
  const std::string text = read_text(path);
  Measurements result = {display_path(path), {}, {}, {}};
  if (starts_as_object(text)) {
    JsonReader(result, time_unit).read(text);
  } else {
    read_csv(text, parameters, time_unit, result);
  }
  return result;
}

}  // namespace ww::compare
