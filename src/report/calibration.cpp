#include "report/calibration.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/absolute_path.hpp"
#include "report/text_layout.hpp"

namespace ww::report {
namespace {

using calibrate::CheckedCase;

std::string errors_text(const char* what, const std::vector<CheckedCase>& cases) {
  if (cases.empty()) return fmt::format("  There are no times for {}.\n", what);
  const compare::Agreement agreement = calibrate::agreement_of(cases);
  return fmt::format("  On {} {}, the mean error is {:.1f}%, and the median {:.1f}%.\n", cases.size(), what,
                     agreement.mean_error_pct, agreement.median_error_pct);
}

Json errors_json(const std::vector<CheckedCase>& cases) {
  if (cases.empty()) return nullptr;
  const compare::Agreement agreement = calibrate::agreement_of(cases);
  Json list = Json::array();
  for (const auto& [id, times] : cases) {
    list.push_back({{"id", id}, {"predicted_us", times.predicted_us}, {"time_us", times.measured_us}});
  }
  return {
      {"mean_error_pct", agreement.mean_error_pct}, {"median_error_pct", agreement.median_error_pct}, {"cases", list}};
}

}  // namespace

Views calibration_views(const calibrate::Calibration& calibration, const Path& file, double seconds) {
  const std::string base = Path(calibration.start.base).filename();
  TextTable table({{"value", TextTable::Align::left}, {"fitted"}, {"uncertainty"}, {"in " + base}});
  Json values = Json::object();
  for (const auto& [key, value] : calibration.values) {
    table.add({key, fmt::format("{:.4g}", value.value),
               value.uncertainty ? fmt::format("± {:.1f}%", 100 * *value.uncertainty) : "not decided",
               fmt::format("{:.4g}", value.before)});
    values[key] = {{"value", value.value},
                   {"uncertainty_pct", value.uncertainty ? Json(100 * *value.uncertainty) : Json()},
                   {"start", value.before},
                   {"cases", value.cases}};
  }
  std::string text = fmt::format("Calibrated the {} at {:.0f} MHz, from {} times, in {:.0f} s.\n",
                                 calibration.machine.name, calibration.machine.clock_mhz, calibration.basis, seconds);
  text += errors_text("microbenchmarks that it was fitted to", calibration.fitted);
  text += errors_text("kernels that it was not fitted to", calibration.held_out) + "\n" + table.text() + "\n";
  for (const std::string& note : calibration.notes) {
    text += wrap("Note: ", note);
  }
  text += fmt::format("The other values are the driver's, or those of {}.\nWrote {}; give it to --gpu.\n", base,
                      display_path(file));
  return {text, dump({{"gpu", calibration.machine.name},
                      {"basis", calibration.basis},
                      {"base", calibration.start.base},
                      {"file", absolute_path(file).string()},
                      {"clock_mhz", calibration.machine.clock_mhz},
                      {"seconds", seconds},
                      {"values", values},
                      {"fitted", errors_json(calibration.fitted)},
                      {"held_out", errors_json(calibration.held_out)},
                      {"notes", calibration.notes}})};
}

}  // namespace ww::report
