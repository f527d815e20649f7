#include "corpus/saving.hpp"

#include <map>
#include <nlohmann/json.hpp>

#include "base/absolute_path.hpp"

namespace ww::corpus {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr const char* kGpuKey = "gpu";

Json device_json(const device::GpuInfo& gpu) {
  return {{"name", gpu.name},
          {"major", gpu.arch / 10},
          {"minor", gpu.arch % 10},
          {"multiProcessorCount", gpu.sm_count},
          {"totalGlobalMem", gpu.memory_bytes},
          {"clockRate", gpu.clock_khz},
          {"memoryClockRate", gpu.memory_clock_khz},
          {"memoryBusWidth", gpu.memory_bus_bits},
          {"l2CacheSize", gpu.l2_bytes},
          {"maxThreadsPerMultiProcessor", gpu.threads_per_sm},
          {"maxBlocksPerMultiProcessor", gpu.blocks_per_sm},
          {"regsPerMultiprocessor", gpu.registers_per_sm},
          {"sharedMemPerMultiprocessor", gpu.shared_bytes_per_sm},
          {"reservedSharedMemPerBlock", gpu.reserved_shared_bytes}};
}

}  // namespace

void require_free(const Path& folder) {
  if (!fs::exists(folder) || (fs::is_directory(folder) && fs::is_empty(folder))) return;
  throw BadInput(display_path(folder) + " exists already", "Name a new folder for the measurements.");
}

void save_records(const Path& folder, const std::vector<Case>& cases, const device::GpuInfo& gpu) {
  std::map<Path, std::string> lists;
  for (const Case& each : cases) {
    if (!each.record) continue;
    const Path set = absolute_path(folder) / each.launch.path.parent_path().filename();
    LaunchFile launch = each.launch;
    launch.source = set / launch.source.filename();
    write_file(launch.source, read_file(each.launch.source));
    const Json record = {
        {"cold_us", each.record->cold_us}, {"spread", each.record->spread}, {"sm_mhz", each.record->clock_mhz}};
    const Json line = {{"id", each.id}, {"launch", Json::parse(format_launch_file(launch, set))}, {kGpuKey, record}};
    lists[set / each.launch.path.filename()] += line.dump() + "\n";
  }
  for (const auto& [path, text] : lists) {
    write_file(path, text);
  }
  write_file(folder / (std::string("device-") + kGpuKey + ".json"), device_json(gpu).dump(1) + "\n");
}

}  // namespace ww::corpus
