#include "machine/what_if.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "base/number.hpp"
#include "base/text.hpp"
#include "machine/values.hpp"

namespace ww {
namespace {

constexpr const char* kForms = "Write KEY=VALUE or KEY=Nx, as in `l2.latency=200` or `l2.latency=0.5x`.";
/// A list in a machine file. Here it stands for its largest size.
constexpr const char* kCarveouts = "sm.carveouts_kib";

/// A level of memory, whose latency includes that of the one before it.
struct Level {
  const char* latency;
  const char* spread;
  const char* nearer;
};
constexpr std::array<Level, 2> kLevels = {
    {{"l2.latency", "l2.spread", "l1.latency"}, {"dram.latency", "dram.spread", "l2.latency"}}};

bool is_whole(const std::string& key) {
  static const std::set<std::string> kCounts = {"sm.count",     "sm.schedulers", "sm.warps", "sm.blocks",
                                                "sm.registers", "l1.queue",      "l1.ways",  "l1.tag_banks"};
  return kCounts.contains(key) || key.ends_with("bytes");
}

class Changer {
 public:
  explicit Changer(const Machine& original) : result_{original, {}} { numbers_[kCarveouts] = &largest_carveout_; }

  void apply(const std::string& request) {
    const size_t equals = request.find('=');
    if (equals == std::string::npos) throw BadInput(fmt::format("--what-if {}: no value is given", request), kForms);
    const std::string key(trim(std::string_view(request).substr(0, equals)));
    check_key(key, request);
    const double value = value_of(key, trim(std::string_view(request).substr(equals + 1)), request);
    set(key, value, /*implied=*/false);
  }

  ChangedMachine finish() {
    for (const Level& level : kLevels) {
      follow(level);
    }
    Machine& machine = result_.machine;
    if (change_of(kCarveouts) != nullptr) {
      std::erase_if(machine.sm.carveouts_kib, [&](double kib) { return kib >= largest_carveout_; });
      machine.sm.carveouts_kib.push_back(largest_carveout_);
    }
    if (!machine.name.ends_with(" as changed")) machine.name += " as changed";
    machine.validation = "With these changes, it has not been checked against hardware.";
    machine.evidence = Machine::Evidence::none;
    return result_;
  }

 private:
  const MachineChange* change_of(const std::string& key) const {
    const auto found = std::ranges::find(result_.changes, key, &MachineChange::key);
    return found == result_.changes.end() ? nullptr : &*found;
  }

  void set(const std::string& key, double value, bool implied) {
    double& number = *numbers_.at(key);
    result_.changes.push_back({key, number, value, implied});
    number = value;
  }

  void check_key(const std::string& key, const std::string& request) const {
    if (change_of(key) != nullptr) {
      throw BadInput(fmt::format("--what-if changes `{}` twice", key), "Give each key once.");
    }
    if (key == "arch") {
      throw BadInput("--what-if cannot change `arch`", "Choose a GPU of that architecture with --gpu.");
    }
    if (numbers_.contains(key)) return;
    // A bare `latency` or `l2`, or a known section with a wrong name, narrows the choice.
    const std::string section = key.substr(0, key.find('.')) + ".";
    std::vector<std::string> all;
    std::vector<std::string> related;
    for (const auto& [known, number] : numbers_) {
      all.push_back(known);
      if (known.starts_with(section) || known.ends_with("." + key)) related.push_back(known);
    }
    throw BadInput(fmt::format("--what-if {}: `{}` is not a value of a machine", request, key),
                   suggest(key, related.empty() ? all : related));
  }

  double value_of(const std::string& key, std::string_view text, const std::string& request) const {
    const bool multiple = text.ends_with('x');
    const std::string_view digits = text.substr(0, text.size() - (multiple ? 1 : 0));
    const std::optional<double> number = number_in<double>(digits);
    if (!number) {
      throw BadInput(fmt::format("--what-if {}: `{}` is not a number or a multiple", request, text), kForms);
    }
    double value = *number * (multiple ? *numbers_.at(key) : 1);
    if (multiple && is_whole(key)) value = std::round(value);
    const double lowest = lowest_value_of(key);
    if (value < lowest || value > kHighestValue || (is_whole(key) && value != std::round(value))) {
      throw BadInput(fmt::format("--what-if {}: `{}` would be {:g}, but must be a {}number from {} to {}", request, key,
                                 value, is_whole(key) ? "whole " : "", lowest, kHighestValue),
                     fmt::format("It is {:g} on the {}.", *numbers_.at(key), result_.machine.name));
    }
    return value;
  }

  /// What the user gave stands. Otherwise a latency moves with the one that it includes, and a spread with its latency.
  void follow(const Level& level) {
    const MachineChange* own = change_of(level.latency);
    const MachineChange* nearer = change_of(level.nearer);
    if (own == nullptr && nearer == nullptr) return;
    if (own == nullptr) {
      set(level.latency, *numbers_.at(level.latency) + nearer->after - nearer->before, /*implied=*/true);
    } else if (change_of(level.spread) == nullptr && own->before > 0 && own->after != own->before) {
      set(level.spread, *numbers_.at(level.spread) * own->after / own->before, /*implied=*/true);
    }
    if (*numbers_.at(level.latency) < *numbers_.at(level.nearer)) {
      throw BadInput(fmt::format("--what-if: `{}` would be {:g}, less than the {:g} of `{}`, which it includes",
                                 level.latency, *numbers_.at(level.latency), *numbers_.at(level.nearer), level.nearer),
                     fmt::format("Lower `{}` too, with another --what-if.", level.nearer));
    }
  }

  ChangedMachine result_;
  double largest_carveout_ = result_.machine.sm.carveouts_kib.back();
  std::map<std::string, double*> numbers_ = numbers_of(result_.machine);
};

}  // namespace

ChangedMachine what_if(const Machine& original, const std::vector<std::string>& requests) {
  if (requests.empty()) return {original, {}};
  Changer changer(original);
  for (const std::string& request : requests) {
    changer.apply(request);
  }
  return changer.finish();
}

void carry_latencies(const Machine& original, Machine& changed) {
  changed.l2.latency += changed.l1.latency - original.l1.latency;
  changed.dram.latency += changed.l2.latency - original.l2.latency;
}

}  // namespace ww
