#include "capture/spending.hpp"

#include <algorithm>

#include "emulator/endless_loop.hpp"

namespace ww::capture {
namespace {

/// The whole program may execute this many launches' budgets.
constexpr double kBudgetsInAProgram = 10;
/// And this many more on deferred launches.
constexpr double kBudgetsInReserve = 100;
/// What starting a launch costs the emulator, in warp instructions, so that very many tiny ones spend the budget too.
constexpr double kCostOfALaunch = 5000;
/// A copy to the host of so few bytes is likely to be a count or a flag, which decides what is launched next.
constexpr uint64_t kMostBytesOfADecision = 64;

}  // namespace

Spending::Spending(const Rules& rules)
    : rules_(rules), budget_left_(rules.budget * kBudgetsInAProgram), reserve_left_(rules.budget * kBudgetsInReserve) {}

StaleData::Contact Spending::contact_of(const program::LiveLaunch& live) {
  return rules_.exact ? StaleData::Contact() : stale_.contact_of(live);
}

StaleData::Contact Spending::feed(const program::LiveLaunch& live) {
  StaleData::Contact contact = contact_of(live);
  if (!contact.steered_by) return contact;
  settle(contact.steering, reserve_left_, reserve_left_);
  return contact_of(live);
}

/// Gives up on a launch that turns out far costlier than its estimate.
std::optional<double> Spending::execute(const Backlog::Entry& entry, double& purse) const {
  constexpr double kBudgetsAtMost = 4;
  constexpr double kUnevenness = 64;
  const double block_limit = std::max(kBudgetsAtMost * rules_.budget, kUnevenness * entry.estimate) /
                             static_cast<double>(entry.launch.file.grid.count());
  emulator::RunOptions options = entry.options;
  const bool is_limited = !rules_.exact && block_limit < static_cast<double>(options.instruction_limit);
  if (is_limited) {
    options.instruction_limit = static_cast<uint64_t>(block_limit);
    // In a large grid the limit is tiny, and a barrier is no sign of a costly block.
    options.limited_loops = emulator::LimitedLoops::those_without_barriers;
  }
  try {
    const auto instructions = static_cast<double>(entry.executor->run(entry.launch, options).warp_instructions);
    purse -= instructions + kCostOfALaunch;
    return instructions;
  } catch (const emulator::EndlessLoop&) {
    if (rules_.exact) throw;
    purse -= rules_.budget;
    return std::nullopt;
  }
}

void Spending::settle(const Backlog::Buffers& needed, double allowance, double& purse) {
  const uint64_t executed_before = executed_late_;
  const auto run = [&](const Backlog::Entry& entry) {
    // Its estimate may have come from stale data, and been far too low.
    const std::optional<double> instructions = purse > 0 ? execute(entry, purse) : std::nullopt;
    repeats_.on_launch(entry.launch, entry.contact, instructions);
    executed_late_ += instructions ? 1 : 0;
    return instructions.has_value();
  };
  stale_.refresh(backlog_.settle(needed, allowance, run));
  if (executed_late_ == executed_before) return;
  for (const Backlog::Entry& waiting : backlog_.entries()) {
    repeats_.on_launch(waiting.launch, waiting.contact, std::nullopt);
  }
}

bool Spending::is_affordable(const StaleData::Contact& contact, double estimate) const {
  const bool would_spoil_deferred = !contact.touches_host && backlog_.touches(contact.writes);
  return !contact.is_futile && estimate <= std::min(rules_.budget, budget_left_) && !would_spoil_deferred;
}

std::optional<double> Spending::carry_out(const program::LiveLaunch& live, const emulator::RunOptions& options,
                                          const StaleData::Contact& contact, std::optional<double> estimate) {
  std::optional<double> instructions = repeats_.repeated(live.launch, contact);
  if (instructions) return instructions;
  Backlog::Entry entry = {live.launch, &live.executor, options, contact, estimate.value_or(0)};
  const bool is_tried = rules_.exact || (estimate && is_affordable(contact, *estimate));
  if (is_tried) {
    instructions = execute(entry, budget_left_);
    backlog_.on_change(contact.writes);
  }
  repeats_.on_launch(live.launch, contact, instructions);
  if (instructions) return instructions;

  stale_.leave_out(contact);
  if (rules_.defers && estimate && !is_tried) {
    // The call that would take its output will have returned.
    entry.options.print = [](std::string_view /*text*/) {};
    backlog_.add(std::move(entry));
  } else {
    backlog_.lose(contact.writes);
  }
  return std::nullopt;
}

void Spending::on_new_device() {
  stale_.on_new_device();
  repeats_.forget();
  backlog_.lose_all();
}

void Spending::on_allocate(const Allocation& allocation, bool shared_with_host) {
  stale_.on_allocate(allocation, shared_with_host);
  backlog_.forget(&allocation);
}

void Spending::on_release(const Allocation& allocation) {
  // It may be the scratch space of a reduction, whose result has yet to be read.
  Backlog::Buffers results = backlog_.written_with(&allocation);
  std::erase_if(results,
                [&](const Allocation* each) { return each == &allocation || each->size() > kMostBytesOfADecision; });
  if (!results.empty()) settle(results, reserve_left_, reserve_left_);
  stale_.on_release(allocation);
  repeats_.forget();
  backlog_.forget(&allocation);
}

void Spending::on_transfer(const AddressSpace& space, const program::Transfer& transfer) {
  const Allocation* from = space.near(transfer.from);
  const Allocation* to = space.near(transfer.to);
  if (rules_.defers && transfer.to == 0 && stale_.contains(from)) {
    if (transfer.bytes <= kMostBytesOfADecision) {
      settle({from}, reserve_left_, reserve_left_);
    } else {
      settle({from}, std::min(rules_.budget, budget_left_), budget_left_);
    }
  }
  stale_.on_transfer(space, transfer);
  if (transfer.to == 0) return;
  repeats_.forget();
  backlog_.on_change({to});
  if (!stale_.contains(to)) backlog_.forget(to);
  if (stale_.contains(from)) backlog_.lose({to});
}

}  // namespace ww::capture
