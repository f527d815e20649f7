#include "fit/counters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>
#include <set>

#include "base/spelling.hpp"
#include "base/text.hpp"
#include "compare/counter_files.hpp"

namespace ww::fit {
namespace {

using compare::CounterSet;

/// Such as `cpu_core/cycles/` and `cycles:u`.
std::string bare_event(const std::string& name) {
  static const std::regex kDecoration(R"(^\w+/|/\w*$|:\w+$)");
  return std::regex_replace(name, kDecoration, "");
}

const compare::Counter* first_of(const CounterSet& set, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find_if(
        set.counters, [&](const auto& each) { return as_keyword(bare_event(each.first)) == as_keyword(name); });
    if (found != set.counters.end()) return &found->second;
  }
  return nullptr;
}

/// It would explain cycles per instruction by stating it again.
bool restates_time(const std::string& name, const std::string& unit) {
  static const std::regex kOfTime(
      "cycles|duration|time|clock|frequency|ipc|per_second|per_cycle|throughput|pct_of_peak|busy|bandwidth|stall|"
      "eligible|issued warp|^instructions$|^executed instructions$|__inst_executed\\.|/s$|/second$|/cycle$",
      std::regex::icase);
  return std::regex_search(bare_event(name), kOfTime) || std::regex_search(unit, kOfTime);
}

bool is_count(const std::string& name, const std::string& unit) {
  static const std::regex kOfRatio("%|/|ratio|pct|rate|occupancy|launch__|limit|size|per | per|waves|avg",
                                   std::regex::icase);
  return !std::regex_search(bare_event(name) + " " + unit, kOfRatio);
}

std::optional<Observation> observation_of(const CounterSet& set, std::set<std::string>& left_out) {
  const compare::Counter* cycles =
      first_of(set, {"cycles", "cpu-cycles", "sm__cycles_elapsed.sum", "sm__cycles_elapsed.max",
                     "sm__cycles_elapsed.avg", "gpc__cycles_elapsed.max", "Elapsed Cycles"});
  const compare::Counter* instructions =
      first_of(set, {"instructions", "smsp__inst_executed.sum", "sm__inst_executed.sum", "Executed Instructions"});
  if (cycles == nullptr || instructions == nullptr || cycles->value <= 0 || instructions->value <= 0) return {};
  Observation observation = {set.name, set.group, cycles->value / instructions->value, {}};
  for (const auto& [name, counter] : set.counters) {
    if (restates_time(name, counter.unit)) {
      left_out.insert(name);
    } else {
      observation.counters[name] = counter.value / (is_count(name, counter.unit) ? instructions->value : 1);
    }
  }
  return observation;
}

void keep_those_in_every_row(std::vector<Observation>& rows, std::set<std::string>& left_out) {
  std::map<std::string, size_t> uses;
  for (const Observation& row : rows) {
    std::ranges::for_each(row.counters, [&](const auto& counter) { ++uses[counter.first]; });
  }
  for (const auto& [name, count] : uses) {
    if (count < rows.size()) left_out.insert(name);
  }
  for (Observation& row : rows) {
    std::erase_if(row.counters, [&](const auto& counter) { return left_out.contains(counter.first); });
  }
}

}  // namespace

Observations observations_of(const Table& table, double clock_mhz) {
  Observations observations = {{}, table.basis};
  for (const Row& row : table.rows) {
    if (!row.features.contains("instructions") || !row.features.contains("busy_sms") ||
        row.features.at("instructions") <= 0) {
      throw BadInput(row.name + " lacks `instructions` or `busy_sms`", "`fit --save` writes a table that has them.");
    }
    const double instructions = row.features.at("instructions");
    Observation& observation = observations.rows.emplace_back(
        Observation{row.name, row.group, row.time_us * clock_mhz * row.features.at("busy_sms") / instructions, {}});
    for (const auto& [name, value] : row.features) {
      if (is_among(name, {"instructions", "busy_sms", "resident_warps"})) continue;
      observation.counters[name] = value / instructions;
    }
    // What a launch costs once, and what few warps cannot hide, weigh more where these are large.
    observation.counters["launches"] = row.features.at("busy_sms") / instructions;
    if (const auto warps = row.features.find("resident_warps"); warps != row.features.end() && warps->second > 0) {
      observation.counters["sms_per_resident_warp"] = row.features.at("busy_sms") / warps->second;
    }
  }
  return observations;
}

Observations read_counters(const std::vector<Path>& files) {
  Observations observations;
  std::set<std::string> left_out;
  for (const Path& file : files) {
    const size_t before = observations.rows.size();
    for (const CounterSet& set : compare::read_counter_file(file)) {
      if (std::optional<Observation> row = observation_of(set, left_out)) observations.rows.push_back(std::move(*row));
    }
    if (observations.rows.size() > before) continue;
    throw BadInput(display_path(file) + " has no count of both cycles and instructions",
                   "Add `-e cycles,instructions` to perf, or the metrics sm__cycles_elapsed.sum and "
                   "smsp__inst_executed.sum to ncu.");
  }
  keep_those_in_every_row(observations.rows, left_out);
  observations.left_out.assign(left_out.begin(), left_out.end());
  return observations;
}

}  // namespace ww::fit
