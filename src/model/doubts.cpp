// A spread is the half-width, in natural logarithms, of the range that holds an error nine times in ten. Independent
// ones add in squares. docs/accuracy.md says how often the ranges hold.

#include "model/doubts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "launch/buffer_types.hpp"

namespace ww::model {
namespace {

/// For work that the SM limits, for work that DRAM's bandwidth does, and for work that waits on caches or atomics.
constexpr double kSpreadWithinSm = 0.14;
constexpr double kSpreadOfStreaming = 0.16;
constexpr double kSpreadOfCaches = 0.36;
constexpr double kSpreadOfPublishedMachine = 0.15;
constexpr double kSpreadOfUncheckedMachine = 0.30;
constexpr double kSpreadOfUnevenWork = 0.20;
constexpr double kSpreadOfTail = 0.30;
constexpr double kSpreadOfGuessedTiming = 0.25;
constexpr double kFactorForWhatIsLeftOut = 3;
constexpr double kNormalDeviations = 1.645;

double share_of(const Prediction& prediction, std::initializer_list<Resource> resources) {
  double time_us = 0;
  for (const Resource resource : resources) {
    time_us += prediction.account_us[static_cast<size_t>(resource)];
  }
  return time_us / prediction.time_us;
}

double base_spread(const Prediction& prediction) {
  using enum Resource;
  const double caches = share_of(prediction, {l1_bandwidth, l1_latency, texture, constant, instruction_fetch,
                                              l2_bandwidth, l2_latency, atomics, dram_latency});
  const double streaming = share_of(prediction, {dram_bandwidth});
  return caches * kSpreadOfCaches + streaming * kSpreadOfStreaming + (1 - caches - streaming) * kSpreadWithinSm;
}

std::set<std::string> unmeasured_opcodes(const sass::Program& program, const Prediction& prediction) {
  static const std::set<std::string> kUnmeasured = {"IMMA", "DMMA", "BMMA",  "QMMA",   "TEX",
                                                    "SULD", "SUST", "SYNCS", "UBLKCP", "UBLKRED"};
  std::set<std::string> found;
  for (size_t pc = 0; pc < program.instructions.size(); ++pc) {
    const std::string& opcode = program.instructions[pc].opcode;
    if (prediction.instructions[pc].executions > 0 && kUnmeasured.contains(opcode)) found.insert(opcode);
  }
  return found;
}

/// Only the warps of one block meet in a trace, and they take turns, so few of their swaps fail.
bool retries_swaps(const sass::Program& program, const Prediction& prediction) {
  bool has_swapped = false;
  for (size_t pc = 0; pc < program.instructions.size(); ++pc) {
    const sass::Instruction& instruction = program.instructions[pc];
    if (prediction.instructions[pc].executions == 0) continue;
    has_swapped = has_swapped || instruction.has("CAS") || instruction.has("CAST");
    const bool loops = instruction.opcode == "BRA" && instruction.operands.back().value < static_cast<int64_t>(pc);
    if (has_swapped && loops) return true;
  }
  return false;
}

void doubt_machine(Prediction& prediction, const Machine& machine) {
  if (machine.evidence == Machine::Evidence::none) {
    add_doubt(prediction, "This GPU's description has never been checked against hardware.", kSpreadOfUncheckedMachine);
  } else if (machine.evidence == Machine::Evidence::published) {
    add_doubt(prediction, "", kSpreadOfPublishedMachine);
  }
}

void doubt_sampling(Prediction& prediction, const Sample& sample, double tail) {
  const bool is_partial = sample.blocks_surveyed < sample.launch.file.grid.count();
  if (sample.uneven && is_partial) {
    const double error = kNormalDeviations * sample.variation / std::sqrt(static_cast<double>(sample.blocks_surveyed));
    add_doubt(prediction,
              fmt::format("Blocks differ in their work. {} were surveyed; a rare, much longer one could be missed.",
                          sample.blocks_surveyed),
              std::hypot(error, kSpreadOfUnevenWork * std::min(1.0, 2 * sample.variation)));
  }
  constexpr double kNotableTail = 0.1;
  if (tail > kNotableTail) {
    add_doubt(prediction, fmt::format("For {:.0f}% of the time, only a few long blocks are left running.", 100 * tail),
              kSpreadOfTail * tail);
  }
  if (std::ranges::any_of(sample.blocks, &BlockTrace::windowed)) {
    add_doubt(prediction, "Long loops were timed for their first iterations, and scaled.", 0);
  }
  if (sample.jumped) {
    add_doubt(prediction,
              "Long counted loops were jumped over, so work that depends on their results may be misjudged.", 0);
  }
}

void doubt_scheduling(Prediction& prediction, const Sample& sample) {
  if (sample.workers) {
    add_doubt(prediction, "Its blocks are persistent workers. The grid that is given here is of the pieces they take.",
              0);
    if (sample.workers->has_table) add_doubt(prediction, "Its table of blocks was not followed.", kSpreadOfCaches);
  }
  if (sample.shares_work) {
    add_doubt(prediction, "Blocks help one another. Their work is taken to be spread evenly, at no cost.",
              kSpreadOfTail);
  }
  if (!sample.children.empty()) {
    add_doubt(prediction, "The time includes the kernels that it launches. What such a launch costs is a guess.",
              std::log(kFactorForWhatIsLeftOut));
  }
}

void doubt_what_is_left_out(Prediction& prediction, const Sample& sample) {
  if (sample.waited) prediction.notes.emplace_back("Blocks wait for one another. The time leaves out that waiting.");
  const bool lacks_children = sample.launches_children && sample.children.empty();
  const bool lacks_grandchildren = std::ranges::any_of(sample.typical_children, &Sample::launches_children);
  if (lacks_children) prediction.notes.emplace_back("It launches other kernels. The time leaves them out.");
  if (lacks_grandchildren) prediction.notes.emplace_back("Its children launch kernels too. The time leaves those out.");
  const bool retries = retries_swaps(sample.program, prediction);
  if (retries)
    prediction.notes.emplace_back("It retries a compare-and-swap. Retries that other warps cause are left out.");
  if (sample.waited || lacks_children || lacks_grandchildren || retries) prediction.high_us *= kFactorForWhatIsLeftOut;
}

}  // namespace

void add_doubt(Prediction& prediction, std::string note, double spread) {
  if (!note.empty()) prediction.notes.push_back(std::move(note));
  const double time_us = prediction.time_us;
  prediction.low_us = time_us / std::exp(std::hypot(std::log(time_us / prediction.low_us), spread));
  prediction.high_us = time_us * std::exp(std::hypot(std::log(prediction.high_us / time_us), spread));
}

void assess(Prediction& prediction, const Sample& sample, const Machine& machine, double tail) {
  const double factor = std::exp(base_spread(prediction));
  prediction.low_us = prediction.time_us / factor;
  prediction.high_us = prediction.time_us * factor;
  std::ranges::move(type_warnings(sample.launch), std::back_inserter(prediction.notes));
  doubt_machine(prediction, machine);
  doubt_sampling(prediction, sample, tail);
  if (const std::set<std::string> opcodes = unmeasured_opcodes(sample.program, prediction); !opcodes.empty()) {
    add_doubt(
        prediction,
        fmt::format("No measured timing is known for {}; that of like instructions is used.", fmt::join(opcodes, ", ")),
        kSpreadOfGuessedTiming);
  }
  doubt_scheduling(prediction, sample);
  doubt_what_is_left_out(prediction, sample);
}

}  // namespace ww::model
