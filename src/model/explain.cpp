#include "model/explain.hpp"

#include <algorithm>
#include <map>

#include "base/parallel.hpp"

namespace ww::model {
namespace {

/// Gains below this are within the noise of scheduling.
constexpr double kClearSpeedup = 1.05;
constexpr double kSaturated = 0.75;

double cycles_on(const Prediction& prediction, Resource resource) {
  double cycles = 0;
  for (const InstructionTally& instruction : prediction.instructions) {
    cycles += instruction.cycles[static_cast<size_t>(resource)];
  }
  return cycles;
}

Sensitivity measure(const Model& model, const Prediction& baseline, Resource resource) {
  const ResourceInfo& info = info_of(resource);
  Machine faster = model.machine();
  info.scale(faster, 0.5);
  // DRAM's latency includes L2's, and L2's includes L1's.
  faster.l2.latency -= model.machine().l1.latency - faster.l1.latency;
  faster.dram.latency -= model.machine().l2.latency - faster.l2.latency;

  Sensitivity sensitivity = {.resource = resource, .speedup = 1, .busy = {}};
  if (resource == Resource::launch_overhead) {
    sensitivity.speedup = baseline.time_us / (baseline.time_us - faster.launch.overhead_us);
  } else {
    sensitivity.speedup = baseline.time_us / model.predict(faster).time_us;
  }
  if (info.kind != ResourceInfo::Kind::latency) {
    const double units = info.kind == ResourceInfo::Kind::scheduler_gap ? faster.sm.schedulers : 1;
    sensitivity.busy = std::min(1.0, cycles_on(baseline, resource) / units / baseline.sampled_cycles);
  }
  return sensitivity;
}

/// Where two resources are saturated together, neither gains alone; the busier one is then the bottleneck.
void rank(std::vector<Sensitivity>& sensitivities) {
  std::ranges::stable_sort(sensitivities, std::greater(), &Sensitivity::speedup);
  if (sensitivities.front().speedup >= kClearSpeedup) return;
  const auto busiest = std::ranges::max_element(sensitivities, {}, &Sensitivity::busy);
  if (busiest->busy >= kSaturated) std::rotate(sensitivities.begin(), busiest, busiest + 1);
}

template <typename Cost>
std::vector<LineShare> share_by_line(const sass::Program& program, const Prediction& prediction, Cost cost_of) {
  std::map<sass::SourceLine, LineShare> lines;
  double total = 0;
  for (size_t pc = 0; pc < program.instructions.size(); ++pc) {
    const InstructionTally& tally = prediction.instructions[pc];
    if (cost_of(tally) <= 0) continue;
    LineShare& line = lines[program.instructions[pc].source];
    line.source = program.instructions[pc].source;
    line.share += cost_of(tally);
    line.sectors_per_request = std::max(line.sectors_per_request, tally.sectors / tally.executions);
    line.passes_per_request = std::max(line.passes_per_request, tally.passes / tally.executions);
    total += cost_of(tally);
  }
  std::vector<LineShare> shares;
  for (auto& [source, line] : lines) {
    line.share /= total;
    shares.push_back(line);
  }
  std::ranges::stable_sort(shares, std::greater(), &LineShare::share);
  return shares;
}

}  // namespace

Explanation explain(const Model& model) {
  Explanation explanation;
  explanation.prediction = model.predict();
  const Prediction& baseline = explanation.prediction;
  std::vector<Resource> used;
  for (size_t index = 0; index < kResourceCount; ++index) {
    const auto resource = static_cast<Resource>(index);
    if (resource >= Resource::block_dispatch || cycles_on(baseline, resource) > 0) used.push_back(resource);
  }
  explanation.sensitivities.resize(used.size());
  parallel_for(used.size(), [&](size_t i) { explanation.sensitivities[i] = measure(model, baseline, used[i]); });
  rank(explanation.sensitivities);

  const sass::Program& program = model.sample().program;
  const auto bottleneck = static_cast<size_t>(explanation.bottleneck());
  explanation.blamed =
      share_by_line(program, baseline, [&](const InstructionTally& tally) { return tally.cycles[bottleneck]; });
  explanation.waiting = share_by_line(program, baseline, [](const InstructionTally& tally) { return tally.waited; });
  return explanation;
}

}  // namespace ww::model
