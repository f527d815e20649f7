#include "machine/machine.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/document.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/number.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "machine/memory_tables.hpp"
#include "machine/toml.hpp"
#include "machine/values.hpp"

namespace ww {
namespace {

constexpr int kMachineFileVersion = 1;
constexpr int kDeepestExtension = 16;
constexpr const char* kSourceOfDefaults = "h200";

const std::map<std::string, std::string_view> kBuiltinFiles = {
#include "builtin_machines.inc"
};
const std::set<std::string> kBuiltinsForPlacementOnly = {"gtxtitan"};

bool is_path(const std::string& name) {
  return name.ends_with(".toml") || name.find('/') != std::string::npos;
}

std::string builtin_named(const std::string& name) {
  std::string id = builtin_machine_for(name);
  if (!id.empty()) return id;
  if (kBuiltinsForPlacementOnly.contains(to_lower(name))) return to_lower(name);
  throw BadInput(fmt::format("there is no description of the GPU `{}`", name),
                 suggest(name, builtin_machines()) + " Or give the path of a machine file: docs/machines.md.");
}

/// What `extends` in the file `id` refers to, when it does not look like a path.
std::string base_named(const std::string& name, const std::string& id) {
  const Path beside = Path(id).parent_path() / name;
  std::error_code unreachable;
  const bool is_file = !kBuiltinFiles.contains(name) && std::filesystem::is_regular_file(beside, unreachable);
  return is_file ? beside.string() : builtin_named(name);
}

/// Each dot of a key is a level of tables, which toml++ walks recursively and does not limit.
void require_short_keys(std::string_view text, const std::string& id) {
  constexpr int kMostDots = 200;
  const std::vector<std::string_view> lines = split(text, '\n');
  for (size_t line = 0; line < lines.size(); ++line) {
    if (std::ranges::count(lines[line], '.') <= kMostDots) continue;
    throw BadInput(fmt::format("{}:{}: nested too deeply: a line may have {} dots", id, line + 1, kMostDots));
  }
}

/// A web page may put no-break spaces around keys, where TOML allows none.
std::string with_plain_keys(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) {
    const size_t free_text = std::min(line.find_first_of("\"'#"), line.size());
    lines.push_back(as_ascii(line.substr(0, free_text)).append(line.substr(free_text)));
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

/// It may be in quotes.
std::optional<double> number_at(const toml::node& node) {
  if (node.is_string()) return number_in<double>(as_keyword(node.value_or(std::string())));
  return node.is_number() ? node.value<double>() : std::nullopt;
}

/// Applies machine files, one over another, and checks that together they give every value.
class Reader {
 public:
  Machine read(const std::string& id) {
    apply_file(id, 0);
    std::vector<std::string> missing;
    std::ranges::copy_if(keys(), std::back_inserter(missing), [&](const std::string& key) {
      return !given_.contains(key) && !is_optional(key) && key != "evidence";
    });
    if (!missing.empty()) {
      throw BadInput(fmt::format("{} lacks {}", id, fmt::join(missing, ", ")),
                     R"(Add them, or start the file with `extends = "h100"`.)");
    }
    machine_.id = id;
    check_memory_system(memories_, machine_);
    machine_.memories = std::make_shared<const MemorySystem>(std::move(memories_));
    return machine_;
  }

 private:
  std::vector<std::string> keys() const {
    std::vector<std::string> names = {"name", "arch", "validation", "evidence", "sm.carveouts_kib"};
    for (const auto& [key, value] : numbers_) {
      names.push_back(key);
    }
    return names;
  }

  void apply_file(const std::string& id, int depth) {
    if (depth > kDeepestExtension) throw BadInput(id + " extends itself", "Break the circle of `extends`.");
    const bool builtin = kBuiltinFiles.contains(id);
    const std::string text = builtin ? std::string(kBuiltinFiles.at(id)) : with_plain_keys(read_document(id));
    require_short_keys(text, id);
    toml::table root;
    try {
      root = toml::parse(text, id);
    } catch (const toml::parse_error& error) {
      throw BadInput(fmt::format("{}:{}: not valid TOML: {}", id, error.source().begin.line, error.description()),
                     "machines/h200.toml is a model.");
    }
    if (const toml::node* version = root.get("version");
        version != nullptr && number_at(*version) > kMachineFileVersion) {
      throw Unsupported(id + " is a later version of the machine file", "Use a later Warpwright.");
    }
    if (const toml::node* base = root.get("extends")) {
      const std::string name = string_of(*base, "extends");
      apply_file(is_path(name) ? (Path(id).parent_path() / name).string() : base_named(name, id), depth + 1);
      machine_.name += " as changed by " + Path(id).filename().string();
      // What was checked for one machine says nothing of another.
      machine_.validation = "This machine file has not been checked against hardware.";
    } else if (id != kSourceOfDefaults) {
      apply_file(kSourceOfDefaults, 0);
      given_.clear();
    }
    machine_.evidence = Machine::Evidence::none;
    root.erase("version");
    root.erase("extends");
    take_memory_tables(root, memories_);
    apply_table(root, "");
    // Another GPU's base clock would be a surprise beside a clock that the file chose.
    if (root.contains("clock_mhz") && !root["profiler"]["clock_mhz"]) machine_.profiler.clock_mhz = machine_.clock_mhz;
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
    } else if (key == "evidence") {
      machine_.evidence = evidence_of(node, key);
    } else if (key == "placement_only") {
      if (!node.is_boolean()) fail_at(node, key, "must be true or false");
      machine_.is_for_placement_only = node.value_or(false);
    } else if (key == "arch") {
      machine_.arch = static_cast<int>(number_of(node, key));
    } else if (key == "sm.carveouts_kib") {
      if (!node.is_array() || node.as_array()->empty()) fail_at(node, key, "must be a list of sizes");
      machine_.sm.carveouts_kib.clear();
      for (const toml::node& size : *node.as_array()) {
        machine_.sm.carveouts_kib.push_back(number_of(size, key));
      }
      std::ranges::sort(machine_.sm.carveouts_kib);
    } else if (numbers_.contains(key)) {
      *numbers_.at(key) = number_of(node, key);
    } else {
      fail_at(node, key, "is not a known key", suggest(key, keys()));
    }
  }

  static std::string string_of(const toml::node& node, const std::string& key) {
    if (!node.is_string()) fail_at(node, key, "must be a string", "Put it in quotes.");
    return node.value_or(std::string());
  }

  static Machine::Evidence evidence_of(const toml::node& node, const std::string& key) {
    using enum Machine::Evidence;
    for (const Machine::Evidence evidence : {none, published, recorded}) {
      if (as_keyword(string_of(node, key)) == to_string(evidence)) return evidence;
    }
    fail_at(node, key, R"(must be "none", "published" or "recorded")");
  }

  static double number_of(const toml::node& node, const std::string& key) {
    const double lowest = lowest_value_of(key);
    const double value = number_at(node).value_or(-1);
    if (std::isnan(value) || value < lowest || value > kHighestValue) {
      fail_at(node, key, fmt::format("must be a number from {} to {}", lowest, kHighestValue), "Give it with no unit.");
    }
    return value;
  }

  Machine machine_;
  MemorySystem memories_;
  std::map<std::string, double*> numbers_ = numbers_of(machine_);
  std::set<std::string> given_;
};

}  // namespace

std::vector<std::string> builtin_machines() {
  std::vector<std::string> names;
  names.reserve(kBuiltinFiles.size());
  for (const auto& [name, text] : kBuiltinFiles) {
    if (!kBuiltinsForPlacementOnly.contains(name)) names.push_back(name);
  }
  return names;
}

std::string to_string(Machine::Evidence evidence) {
  if (evidence == Machine::Evidence::none) return "none";
  return evidence == Machine::Evidence::published ? "published" : "recorded";
}

Machine load_any_machine(const std::string& name_or_path) {
  return Reader().read(is_path(name_or_path) ? name_or_path : builtin_named(name_or_path));
}

Machine load_machine(const std::string& name_or_path) {
  Machine machine = load_any_machine(name_or_path);
  if (!machine.is_for_placement_only) return machine;
  throw Unsupported(fmt::format("the {} is described only as far as placement needs", machine.name),
                    "Use it with `explain --placement`.");
}

}  // namespace ww
