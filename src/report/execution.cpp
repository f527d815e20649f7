#include "report/execution.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "launch/buffer_types.hpp"
#include "report/text_layout.hpp"

namespace ww::report {
namespace {

std::string first_values(const Argument& buffer, std::span<const std::byte> bytes) {
  constexpr uint64_t kShown = 6;
  std::vector<std::string> values;
  for (uint64_t i = 0; i < std::min(buffer.count, kShown); ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes[i * size_of(buffer.type)], size_of(buffer.type));
    values.push_back(format_bits(buffer.type, bits));
  }
  if (buffer.count > kShown) values.emplace_back("...");
  return fmt::format("{}", fmt::join(values, ", "));
}

}  // namespace

Views run_views(const Launch& launch, const emulator::RunResult& result, const std::optional<Path>& saved) {
  std::string text = fmt::format("Ran {} (sm_{}) on the CPU: {} blocks, {} warp instructions, {:.2f} s.\n",
                                 launch.kernel->name, launch.arch(), launch.file.grid.count(),
                                 format_count(static_cast<double>(result.warp_instructions)), result.seconds);
  Json outputs = Json::array();
  for (const Argument* buffer : launch.file.outputs()) {
    text += fmt::format("  {}: {} {} = {}\n", buffer->name, buffer->count, to_string(buffer->type),
                        first_values(*buffer, result.memory->contents(*buffer)));
    outputs.push_back({{"name", buffer->name}, {"type", to_string(buffer->type)}, {"count", buffer->count}});
    if (saved) outputs.back()["file"] = (*saved / (buffer->name + ".npy")).string();
  }
  if (outputs.empty()) {
    text += "No buffer is marked \"output\": true, so there is nothing to show or save.\n";
  } else if (saved) {
    text += fmt::format("Saved as .npy files in {}.\n", saved->string());
  }
  if (result.approximate) text += "The code has approximate instructions, whose last bits may differ from a GPU's.\n";
  const std::vector<std::string> warnings = type_warnings(launch);
  for (const std::string& warning : warnings) {
    text += wrap("Warning: ", warning);
  }
  return {text, dump({{"kernel", launch.kernel->name},
                      {"arch", fmt::format("sm_{}", launch.arch())},
                      {"blocks", launch.file.grid.count()},
                      {"warp_instructions", result.warp_instructions},
                      {"emulation_seconds", result.seconds},
                      {"approximate", result.approximate},
                      {"outputs", outputs},
                      {"warnings", warnings}})};
}

Views doctor_views(const std::vector<device::Finding>& findings) {
  std::string text;
  Json list = Json::array();
  for (const device::Finding& finding : findings) {
    const char* state = finding.found ? "ok" : finding.required ? "MISSING" : "absent";
    text += fmt::format("{:8} {:14} {}\n", state, finding.name, finding.detail);
    if (!finding.fix.empty()) text += fmt::format("{:23} {}\n", "", finding.fix);
    list.push_back({{"name", finding.name},
                    {"found", finding.found},
                    {"required", finding.required},
                    {"detail", finding.detail},
                    {"fix", finding.fix}});
  }
  return {text, dump({{"version", WARPWRIGHT_VERSION}, {"findings", list}})};
}

}  // namespace ww::report
