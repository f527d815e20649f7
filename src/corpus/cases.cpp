#include "corpus/cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/document.hpp"
#include "base/text.hpp"
#include "launch/launch_json.hpp"

namespace ww::corpus {
namespace {

namespace fs = std::filesystem;

std::set<Path> files_in(const Path& folder) {
  std::error_code absent;
  const fs::directory_iterator entries(folder, absent);
  return {begin(entries), end(entries)};
}

std::optional<Record> record_of(const JsonField& root, const std::string& gpu) {
  const std::optional<JsonField> given = gpu.empty() ? std::nullopt : root.find(gpu);
  if (!given || !given->find("cold_us")) return std::nullopt;
  Record record = {given->at("cold_us").real()};
  if (record.cold_us <= 0) given->at("cold_us").fail("must be above 0");
  if (const auto spread = given->find("spread")) record.spread = spread->real();
  if (const auto clock = given->find("sm_mhz")) record.clock_mhz = clock->real();
  return record;
}

}  // namespace

Path shipped_folder() {
  return program_folder() / "corpus";
}

std::vector<Case> read_cases(const Path& folder, const std::string& set, const std::string& gpu) {
  std::vector<Case> cases;
  for (const Path& file : files_in(folder / set)) {
    if (file.extension() != ".jsonl") continue;
    const std::string text = read_document(file);
    size_t lines_above = 0;
    for (const std::string_view line : split(text, '\n')) {
      // The blank lines make messages name the right one.
      const std::string document = std::string(lines_above++, '\n') + std::string(line);
      if (trim(line).empty()) continue;
      const JsonField root = JsonField::parse(document, display_path(file));
      cases.push_back({root.at("id").string(), launch_file_from(root.at("launch"), file), record_of(root, gpu)});
    }
  }
  return cases;
}

std::string recorded_gpu(const Path& folder, const std::string& wanted) {
  constexpr std::string_view kPrefix = "device-";
  std::vector<std::string> names;
  for (const Path& file : files_in(folder)) {
    const std::string stem = file.stem();
    if (stem.starts_with(kPrefix) && file.extension() == ".json") names.push_back(stem.substr(kPrefix.size()));
  }
  if (names.empty()) {
    throw BadInput(display_path(folder) + " has no device-NAME.json, and so no records",
                   "Give a folder that is laid out as " + display_path(shipped_folder()) + " is.");
  }
  if (wanted.empty() && names.size() == 1) return names.front();
  if (std::ranges::count(names, wanted) > 0) return wanted;
  throw BadInput(wanted.empty() ? display_path(folder) + " has records of several GPUs, and --record names none"
                                : fmt::format("{} has no records of `{}`", display_path(folder), wanted),
                 suggest(wanted, names));
}

device::GpuInfo read_device(const Path& folder, const std::string& gpu) {
  const Path path = folder / ("device-" + gpu + ".json");
  const JsonField root = JsonField::parse(read_document(path), display_path(path));
  const auto number = [&](const char* key, int lowest = 1) {
    return static_cast<int>(root.at(key).integer(lowest, INT32_MAX));
  };
  return {.name = root.at("name").string(),
          .arch = 10 * number("major") + number("minor", 0),
          .sm_count = number("multiProcessorCount"),
          .memory_bytes = static_cast<uint64_t>(root.at("totalGlobalMem").integer(1)),
          .driver_version = "",
          .clock_khz = number("clockRate"),
          .memory_clock_khz = number("memoryClockRate", 0),
          .memory_bus_bits = number("memoryBusWidth", 0),
          .l2_bytes = number("l2CacheSize"),
          .threads_per_sm = number("maxThreadsPerMultiProcessor"),
          .blocks_per_sm = number("maxBlocksPerMultiProcessor"),
          .registers_per_sm = number("regsPerMultiprocessor"),
          .shared_bytes_per_sm = number("sharedMemPerMultiprocessor"),
          .reserved_shared_bytes = number("reservedSharedMemPerBlock", 0)};
}

}  // namespace ww::corpus
