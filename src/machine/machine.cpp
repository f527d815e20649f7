#include "machine/machine.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace ww {
namespace {

constexpr int kMachineFileVersion = 1;
constexpr int kDeepestExtension = 8;

const std::map<std::string, std::string_view> kBuiltinFiles = {
#include "builtin_machines.inc"
};

/// Each number of a machine, under its key in a machine file.
std::map<std::string, double*> numbers_of(Machine& machine) {
#define WW_VALUE(member)     \
  {                          \
    #member, &machine.member \
  }
  return {WW_VALUE(clock_mhz),
          WW_VALUE(sm.count),
          WW_VALUE(sm.schedulers),
          WW_VALUE(sm.warps),
          WW_VALUE(sm.blocks),
          WW_VALUE(sm.registers),
          WW_VALUE(sm.storage_kib),
          WW_VALUE(sm.reserved_shared_bytes),
          WW_VALUE(sm.carveout_floor_kib_per_block),
          WW_VALUE(sm.carveout_floor_kib),
          WW_VALUE(launch.overhead_us),
          WW_VALUE(launch.block_gap),
          WW_VALUE(launch.turnover_latency),
          WW_VALUE(launch.warp_gap),
          WW_VALUE(issue.gap),
          WW_VALUE(issue.stall_scale),
          WW_VALUE(issue.bank_gap),
          WW_VALUE(issue.branch_latency),
          WW_VALUE(issue.indirect_latency),
          WW_VALUE(issue.branch_gap),
          WW_VALUE(issue.taken_gap),
          WW_VALUE(issue.divergence_latency),
          WW_VALUE(issue.cached_kib),
          WW_VALUE(issue.uncached_gap),
          WW_VALUE(pipes.fp32_gap),
          WW_VALUE(pipes.multiply_gap),
          WW_VALUE(pipes.wide_multiply_gap),
          WW_VALUE(pipes.multiply_fp32_share),
          WW_VALUE(pipes.integer_gap),
          WW_VALUE(pipes.half_gap),
          WW_VALUE(pipes.uniform_gap),
          WW_VALUE(pipes.fp64_gap),
          WW_VALUE(pipes.fp64_latency),
          WW_VALUE(pipes.special_gap),
          WW_VALUE(pipes.special_latency),
          WW_VALUE(pipes.tensor_gap),
          WW_VALUE(pipes.register_read_latency),
          WW_VALUE(barrier.latency),
          WW_VALUE(barrier.gap),
          WW_VALUE(l1.queue),
          WW_VALUE(l1.issue_gap),
          WW_VALUE(l1.operand_latency),
          WW_VALUE(l1.latency),
          WW_VALUE(l1.gap),
          WW_VALUE(l1.tag_banks),
          WW_VALUE(l1.ways),
          WW_VALUE(l1.replay_latency),
          WW_VALUE(l1.read_port_gap),
          WW_VALUE(l1.write_port_gap),
          WW_VALUE(l1.write_request_gap),
          WW_VALUE(l1.write_backlog),
          WW_VALUE(l1.mergeable_lines),
          WW_VALUE(l1.store_latency),
          WW_VALUE(shared.latency),
          WW_VALUE(shared.gap),
          WW_VALUE(shared.shuffle_latency),
          WW_VALUE(shared.shuffle_gap),
          WW_VALUE(shared.reduce_latency),
          WW_VALUE(shared.reduce_gap),
          WW_VALUE(texture.latency),
          WW_VALUE(texture.gap),
          WW_VALUE(constant.latency),
          WW_VALUE(constant.gap),
          WW_VALUE(constant.replay_latency),
          WW_VALUE(constant.uniform_gap),
          WW_VALUE(constant.bytes),
          WW_VALUE(constant.line_bytes),
          WW_VALUE(constant.miss_latency),
          WW_VALUE(constant.miss_gap),
          WW_VALUE(l2.usable_mib),
          WW_VALUE(l2.dirty_mib),
          WW_VALUE(l2.latency),
          WW_VALUE(l2.spread),
          WW_VALUE(l2.queueing),
          WW_VALUE(l2.read_request_gap),
          WW_VALUE(l2.read_sector_gap),
          WW_VALUE(l2.write_request_gap),
          WW_VALUE(l2.write_sector_gap),
          WW_VALUE(l2.partial_sector_gap),
          WW_VALUE(atomic.sector_gap),
          WW_VALUE(atomic.contended_gap),
          WW_VALUE(atomic.contended_float_gap),
          WW_VALUE(atomic.unit_bytes),
          WW_VALUE(dram.latency),
          WW_VALUE(dram.spread),
          WW_VALUE(dram.queueing),
          WW_VALUE(dram.read_gb_per_s),
          WW_VALUE(dram.write_gb_per_s),
          WW_VALUE(dram.scattered_gap)};
#undef WW_VALUE
}

/// Applies machine files, one over another, and checks that together they give every value.
class Reader {
 public:
  Machine read(const std::string& id) {
    apply_file(id, 0);
    std::vector<std::string> missing;
    std::ranges::copy_if(keys(), std::back_inserter(missing), [&](const auto& key) { return !given_.contains(key); });
    if (!missing.empty()) {
      throw BadInput(fmt::format("{} lacks {}", id, fmt::join(missing, ", ")),
                     R"(Add them, or start the file with `extends = "h100"`.)");
    }
    machine_.id = id;
    return machine_;
  }

 private:
  std::vector<std::string> keys() const {
    std::vector<std::string> names = {"name", "arch", "validation", "sm.carveouts_kib"};
    for (const auto& [key, value] : numbers_) {
      names.push_back(key);
    }
    return names;
  }

  void apply_file(const std::string& id, int depth) {
    if (depth > kDeepestExtension) throw BadInput(id + " extends itself", "Break the circle of `extends`.");
    const bool builtin = kBuiltinFiles.contains(id);
    const std::string text = builtin ? std::string(kBuiltinFiles.at(id)) : read_file(id);
    toml::table root;
    try {
      root = toml::parse(text, id);
    } catch (const toml::parse_error& error) {
      throw BadInput(fmt::format("{}:{}: not valid TOML: {}", id, error.source().begin.line, error.description()),
                     "machines/h200.toml is a model.");
    }
    if (root["version"].value_or(kMachineFileVersion) > kMachineFileVersion) {
      throw Unsupported(id + " is a later version of the machine file", "Use a later Warpwright.");
    }
    if (const toml::node* base = root.get("extends")) {
      const std::string name = string_of(*base, "extends");
      apply_file(kBuiltinFiles.contains(name) ? name : (Path(id).parent_path() / name).string(), depth + 1);
      machine_.name += " as changed by " + Path(id).filename().string();
      // What was checked for one machine says nothing of another.
      machine_.validation = "This machine file has not been checked against hardware.";
    }
    root.erase("version");
    root.erase("extends");
    apply_table(root, "");
  }

  void apply_table(const toml::table& table, const std::string& prefix) {
    for (const auto& [name, node] : table) {
      const std::string key = prefix + std::string(name.str());
      if (node.is_table()) {
        apply_table(*node.as_table(), key + ".");
      } else {
        apply_value(key, node);
        given_.insert(key);
      }
    }
  }

  void apply_value(const std::string& key, const toml::node& node) {
    if (key == "name") {
      machine_.name = string_of(node, key);
    } else if (key == "validation") {
      machine_.validation = string_of(node, key);
    } else if (key == "arch") {
      machine_.arch = static_cast<int>(number_of(node, key));
    } else if (key == "sm.carveouts_kib") {
      if (!node.is_array() || node.as_array()->empty()) fail(node, key, "must be a list of sizes", "");
      machine_.sm.carveouts_kib.clear();
      for (const toml::node& size : *node.as_array()) {
        machine_.sm.carveouts_kib.push_back(number_of(size, key));
      }
      std::ranges::sort(machine_.sm.carveouts_kib);
    } else if (numbers_.contains(key)) {
      *numbers_.at(key) = number_of(node, key);
    } else {
      fail(node, key, "is not a known key", suggest(key, keys()));
    }
  }

  static std::string string_of(const toml::node& node, const std::string& key) {
    if (!node.is_string()) fail(node, key, "must be a string", "Put it in quotes.");
    return node.value_or(std::string());
  }

  static double number_of(const toml::node& node, const std::string& key) {
    // The model divides by these, or makes that many of something.
    static const std::set<std::string> kAtLeastOne = {
        "clock_mhz",     "sm.count",          "sm.schedulers",      "sm.warps",
        "sm.blocks",     "sm.registers",      "sm.storage_kib",     "l1.queue",
        "l1.tag_banks",  "l1.ways",           "constant.bytes",     "constant.line_bytes",
        "l2.usable_mib", "atomic.unit_bytes", "dram.read_gb_per_s", "dram.write_gb_per_s"};
    constexpr double kHighest = 1e6;
    const double lowest = kAtLeastOne.contains(key) ? 1 : 0;
    const double value = node.is_number() ? node.value_or(-1.0) : -1;
    if (std::isnan(value) || value < lowest || value > kHighest) {
      fail(node, key, fmt::format("must be a number from {} to {}", lowest, kHighest),
           "Give it with no quotes or unit.");
    }
    return value;
  }

  [[noreturn]] static void fail(const toml::node& node, const std::string& key, const std::string& problem,
                                const std::string& fix) {
    throw BadInput(fmt::format("{}:{}: `{}` {}", *node.source().path, node.source().begin.line, key, problem), fix);
  }

  Machine machine_;
  std::map<std::string, double*> numbers_ = numbers_of(machine_);
  std::set<std::string> given_;
};

}  // namespace

std::vector<std::string> builtin_machines() {
  std::vector<std::string> names;
  names.reserve(kBuiltinFiles.size());
  for (const auto& [name, text] : kBuiltinFiles) {
    names.push_back(name);
  }
  return names;
}

std::string builtin_machine_for(const std::string& product_name) {
  std::string words = to_lower(product_name);
  std::ranges::replace(words, '-', ' ');
  std::string match;
  for (const std::string_view word : split(words, ' ')) {
    if (kBuiltinFiles.contains(std::string(word))) match = word;
  }
  // Hopper's cards have fewer SMs or lower clocks than the modules that the files describe.
  const bool card = words.find("pcie") != std::string::npos || words.find("nvl") != std::string::npos;
  return card && match.starts_with('h') ? "" : match;
}

Machine load_machine(const std::string& name_or_path) {
  if (name_or_path.ends_with(".toml") || name_or_path.find('/') != std::string::npos)
    return Reader().read(name_or_path);
  const std::string id = builtin_machine_for(name_or_path);
  if (id.empty()) {
    throw BadInput(fmt::format("there is no description of the GPU `{}`", name_or_path),
                   suggest(name_or_path, builtin_machines()) + " Or give the path of a machine file.");
  }
  return Reader().read(id);
}

}  // namespace ww
