#include "baseline/baseline.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/document.hpp"
#include "base/file_line.hpp"
#include "base/text.hpp"
#include "launch/json_field.hpp"
#include "model/explanation/lines.hpp"
#include "model/resources.hpp"

namespace ww::baseline {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kVersion = 1;
constexpr const char* kFormat = "warpwright baseline";

/// As JSON gives it back, so that a line in another encoding still matches itself.
std::string as_saved(std::string_view text) {
  return Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
}

std::string text_at(const sass::SourceLine& source) {
  return as_saved(trim(read_line_of(source.file, source.line).value_or("")));
}

std::map<std::string, double> cycles_of(const sass::SourceLine& source, const sass::Program& program,
                                        const model::Prediction& prediction) {
  std::map<std::string, double> cycles;
  for (size_t pc = 0; pc < program.instructions.size(); ++pc) {
    for (size_t resource = 0; resource < model::kResourceCount && program.instructions[pc].source == source;
         ++resource) {
      const double own = std::round(prediction.instructions[pc].cycles[resource] * prediction.grid_scale);
      if (own > 0) cycles[std::string(model::info_of(static_cast<model::Resource>(resource)).key)] += own;
    }
  }
  return cycles;
}

Json line_json(const Line& line) {
  return {{"file", line.file},
          {"line", line.number},
          {"text", line.text},
          {"instructions", line.instructions},
          {"sectors_per_request", line.sectors_per_request},
          {"passes_per_request", line.passes_per_request},
          {"cycles", line.cycles}};
}

Line line_from(const JsonField& field) {
  Line line = {field.at("file").string(),
               static_cast<int>(field.at("line").integer(0, INT32_MAX)),
               field.at("text").string(),
               field.at("instructions").real(),
               field.at("sectors_per_request").real(),
               field.at("passes_per_request").real(),
               {}};
  for (const std::string& key : field.at("cycles").keys()) {
    line.cycles[key] = field.at("cycles").at(key).real();
  }
  return line;
}

Entry entry_from(const JsonField& field) {
  Entry entry = {field.at("name").string(),
                 field.at("time_us").real(),
                 field.at("shape").string(),
                 static_cast<int>(field.at("registers").integer(0, INT32_MAX)),
                 static_cast<int>(field.at("warps_per_sm").integer(0, INT32_MAX)),
                 {},
                 static_cast<uint64_t>(field.at("launches").integer(0))};
  if (entry.time_us <= 0) field.at("time_us").fail("must be positive");
  std::ranges::transform(field.at("lines").elements(), std::back_inserter(entry.lines), line_from);
  return entry;
}

}  // namespace

Entry entry_of(std::string name, const model::Model& model, const model::Prediction& prediction) {
  const Launch& launch = model.launch();
  Entry entry = {std::move(name),
                 prediction.time_us,
                 fmt::format("grid {}, block {}", to_string(launch.file.grid), to_string(launch.file.block)),
                 static_cast<int>(launch.kernel->registers),
                 static_cast<int>(prediction.occupancy.warps),
                 {}};
  for (const model::LineProfile& line : model::profile_lines(model.program(), prediction)) {
    entry.lines.push_back({as_saved(display_path(line.source.file)), line.source.line, text_at(line.source),
                           std::round(line.instructions), line.requests > 0 ? line.sectors / line.requests : 0,
                           line.shared_requests > 0 ? line.shared_passes / line.shared_requests : 0,
                           cycles_of(line.source, model.program(), prediction)});
  }
  std::ranges::sort(entry.lines, {}, [](const Line& line) { return std::tie(line.file, line.number); });
  return entry;
}

Baseline read_baseline(const Path& path) {
  const std::string text = read_document(path);
  const JsonField root =
      JsonField::parse(text.find(kFormat) != std::string::npos ? text : "{}", display_path(path), "docs/ci.md");
  if (root.is_array() || !root.find("format") || root.at("format").string() != kFormat) {
    throw BadInput(display_path(path) + " is not a baseline",
                   "`predict --save-baseline` writes one, to a new file or over an old baseline.");
  }
  if (root.at("version").integer(1) > kVersion) {
    throw Unsupported(fmt::format("{} is version {} of the baseline", display_path(path), root.at("version").dump()),
                      "Use a later Warpwright.");
  }
  try {
    root.allow_keys({"format", "version", "warpwright", "gpu", "warm", "entries"});
    Baseline baseline = {root.at("warpwright").string(), root.at("gpu").string(), root.at("warm").boolean(), {}};
    std::ranges::transform(root.at("entries").elements(), std::back_inserter(baseline.entries), entry_from);
    return baseline;
  } catch (const BadInput& error) {
    throw BadInput(error.what(), "Restore the file, or remove it and run `predict --save-baseline` again.");
  }
}

void write_baseline(const Path& path, const Baseline& baseline) {
  if (!trim(try_read_file(path).value_or("")).empty()) read_baseline(path);
  Json entries = Json::array();
  for (const Entry& entry : baseline.entries) {
    Json lines = Json::array();
    std::ranges::transform(entry.lines, std::back_inserter(lines), line_json);
    entries.push_back({{"name", entry.name},
                       {"time_us", entry.time_us},
                       {"launches", entry.launches},
                       {"shape", entry.shape},
                       {"registers", entry.registers},
                       {"warps_per_sm", entry.warps_per_sm},
                       {"lines", lines}});
  }
  const Json root = {{"format", kFormat},   {"version", kVersion},      {"warpwright", baseline.warpwright},
                     {"gpu", baseline.gpu}, {"warm", baseline.is_warm}, {"entries", entries}};
  write_file(std::filesystem::weakly_canonical(path), root.dump(1, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace ww::baseline
