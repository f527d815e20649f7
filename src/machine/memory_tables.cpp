#include "machine/memory_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <regex>

#include "base/error.hpp"
#include "base/number.hpp"
#include "base/text.hpp"
#include "machine/values.hpp"

namespace ww {
namespace {

using Setters = std::map<std::string, std::function<void(const toml::node&, const std::string&)>>;

std::string where_is(const toml::node& node) {
  return fmt::format("{}:{}", *node.source().path, node.source().begin.line);
}

std::vector<std::string> keys_of(const auto& map) {
  std::vector<std::string> keys;
  keys.reserve(map.size());
  for (const auto& [key, value] : map) {
    keys.push_back(key);
  }
  return keys;
}

Quantity::Term read_term(std::string_view text, const toml::node& node, const std::string& key) {
  Machine any;
  const std::map<std::string, double*> numbers = numbers_of(any);
  Quantity::Term term;
  for (const std::string_view written : split(text, '*')) {
    const std::string word(trim(written));
    if (const std::optional<double> number = number_in<double>(word)) {
      term.factor *= *number;
    } else if (numbers.contains(word)) {
      term.keys.push_back(word);
    } else {
      fail_at(node, key, fmt::format("has `{}`, which is neither a number nor a key of the machine", word),
              suggest(word, keys_of(numbers)));
    }
  }
  return term;
}

Quantity read_quantity(const toml::node& node, const std::string& key) {
  if (node.is_number()) return {{{node.value_or(0.0)}}};
  if (!node.is_string()) fail_at(node, key, "must be a number, or a sum such as \"l2.latency + 2 * l1.gap\"");
  static const std::regex kMinus(R"(\s-\s)");
  const std::string sum = std::regex_replace(node.value_or(std::string()), kMinus, "+ -1 *");
  Quantity quantity;
  for (const std::string_view term : split(sum, '+')) {
    quantity.terms.push_back(read_term(term, node, key));
  }
  return quantity;
}

std::string read_text(const toml::node& node, const std::string& key) {
  if (!node.is_string()) fail_at(node, key, "must be a string", "Put it in quotes.");
  return node.value_or(std::string());
}

bool read_flag(const toml::node& node, const std::string& key) {
  if (!node.is_boolean()) fail_at(node, key, "must be true or false");
  return node.value_or(false);
}

bool read_scope(const toml::node& node, const std::string& key) {
  const std::string scope = read_text(node, key);
  if (scope != "gpu" && scope != "block") fail_at(node, key, R"(must be "gpu" or "block")");
  return scope == "block";
}

MemoryDescription::Rule read_rule(const toml::node& node, const std::string& key) {
  return {read_text(node, key), where_is(node)};
}

template <typename Value, typename Read>
Setters::mapped_type into(Value& value, Read read) {
  return [&value, read](const toml::node& node, const std::string& key) { value = read(node, key); };
}

/// One value stands for a list of one.
template <typename Value, typename Read>
Setters::mapped_type into_list(std::vector<Value>& values, Read read) {
  return [&values, read](const toml::node& node, const std::string& key) {
    values.clear();
    if (!node.is_array()) return values.push_back(read(node, key));
    for (const toml::node& each : *node.as_array()) {
      values.push_back(read(each, key));
    }
  };
}

Setters setters_of(CacheDescription& cache) {
  return {{"bytes", into(cache.bytes, read_quantity)},
          {"line_bytes", into(cache.line_bytes, read_quantity)},
          {"sector_bytes", into(cache.sector_bytes, read_quantity)},
          {"ways", into(cache.ways, read_quantity)},
          {"sms", into(cache.sms, read_quantity)},
          {"line_gap", into(cache.line_gap, read_quantity)},
          {"sector_gap", into(cache.sector_gap, read_quantity)},
          {"gives_way_to_shared", into(cache.gives_way_to_shared, read_flag)}};
}

Setters setters_of(MemoryDescription& memory) {
  return {{"reached_by", into(memory.reached_by, read_text)},
          {"scope", into(memory.is_for_each_block, read_scope)},
          {"read_only", into(memory.is_read_only, read_flag)},
          {"bytes", into(memory.bytes, read_quantity)},
          {"caches", into_list(memory.caches, read_text)},
          {"latencies", into_list(memory.latencies, read_quantity)},
          {"serialises", into_list(memory.serialises, read_rule)},
          {"word_bytes", into(memory.word_bytes, read_quantity)},
          {"unit", into(memory.unit, read_text)},
          {"through", into(memory.through, read_text)},
          {"gap", into(memory.gap, read_quantity)},
          {"least_gap", into(memory.least_gap, read_quantity)},
          {"pass_latency", into(memory.pass_latency, read_quantity)},
          {"setup_us", into(memory.setup_us, read_quantity)}};
}

template <typename Description>
void apply_entry(const std::string& name, const toml::node& entry, const std::string& key,
                 std::vector<Description>& all) {
  if (!entry.is_table()) fail_at(entry, key, "must be a table", fmt::format("Start it with a line [{}].", key));
  auto found = std::ranges::find(all, name, &Description::name);
  if (found == all.end()) found = all.insert(all.end(), {.name = name, .where = ""});
  if (const toml::node* like = entry.as_table()->get("like")) {
    const auto model = std::ranges::find(all, read_text(*like, key + ".like"), &Description::name);
    if (model == all.end()) fail_at(*like, key + ".like", "must name one that is described above it");
    *found = *model;
  }
  found->name = name;
  found->where = where_is(entry);
  bool exists = true;
  Setters setters = setters_of(*found);
  setters["exists"] = into(exists, read_flag);
  setters["like"] = [](const toml::node& /*node*/, const std::string& /*key*/) {};
  for (const auto& [field, value] : *entry.as_table()) {
    const std::string word(field.str());
    const std::string whole = fmt::format("{}.{}", key, word);
    if (!setters.contains(word)) fail_at(value, whole, "is not a known key", suggest(word, keys_of(setters)));
    setters.at(word)(value, whole);
  }
  if (!exists) all.erase(found);
}

template <typename Description>
void take_entries(toml::table& root, const std::string& kind, std::vector<Description>& all) {
  const toml::node* table = root.get(kind);
  if (table == nullptr) return;
  if (!table->is_table()) fail_at(*table, kind, "must hold tables", fmt::format("Write [{}.NAME].", kind));
  std::map<toml::source_position, std::pair<std::string, const toml::node*>> as_written;
  for (const auto& [name, entry] : *table->as_table()) {
    as_written[entry.source().begin] = {std::string(name.str()), &entry};
  }
  for (const auto& [position, entry] : as_written) {
    apply_entry(entry.first, *entry.second, fmt::format("{}.{}", kind, entry.first), all);
  }
  root.erase(kind);
}

void require(bool holds, const auto& description, const std::string& problem, const std::string& fix = "") {
  if (holds) return;
  throw BadInput(fmt::format("{}: `{}` {}", description.where, description.name, problem),
                 fix.empty() ? "docs/placement.md lists the keys." : fix);
}

bool is_size(double bytes) {
  constexpr double kLargest = 4096;
  return bytes >= 1 && bytes <= kLargest && std::has_single_bit(static_cast<uint64_t>(bytes));
}

bool is_amount(double value) {
  return std::isfinite(value) && value >= 0;
}

void check(const CacheDescription& cache, const Machine& machine) {
  constexpr double kMostSectors = 8;
  const double line = cache.line_bytes.in(machine);
  const double sector = cache.sector_bytes.is_given() ? cache.sector_bytes.in(machine) : line;
  require(is_size(line), cache, "needs `line_bytes`, a power of two up to 4096");
  require(is_size(sector) && sector <= line && line <= kMostSectors * sector, cache,
          "must have 1, 2, 4 or 8 sectors in a line");
  require(cache.bytes.in(machine) >= line, cache, "needs `bytes`, of at least one line");
  require(!cache.ways.is_given() || cache.ways.in(machine) >= 1, cache, "must have at least one way");
  require(!cache.sms.is_given() || cache.sms.in(machine) >= 1, cache, "must be shared by at least one SM");
  require(is_amount(cache.line_gap.in(machine)) && is_amount(cache.sector_gap.in(machine)), cache,
          "has a negative gap");
}

void check(const MemoryDescription& memory, const MemorySystem& system, const Machine& machine) {
  std::vector<std::string> caches;
  std::ranges::transform(system.caches, std::back_inserter(caches), &CacheDescription::name);
  for (const std::string& cache : memory.caches) {
    require(std::ranges::count(caches, cache) > 0, memory, fmt::format("names the unknown cache `{}`", cache),
            suggest(cache, caches));
  }
  require(memory.latencies.size() == memory.caches.size() + 1, memory,
          fmt::format("needs {} `latencies`: one for each cache, and then its own", memory.caches.size() + 1));
  require(memory.through.empty() || std::ranges::count(system.memories, memory.through, &MemoryDescription::name) > 0,
          memory, fmt::format("goes through the unknown memory `{}`", memory.through));
  require(!memory.unit.empty() && memory.gap.is_given(), memory, "needs a `unit` and a `gap`");
  require(!memory.word_bytes.is_given() || is_size(memory.word_bytes.in(machine)), memory,
          "must have a power of two as `word_bytes`");
  require(!memory.is_for_each_block || memory.bytes.is_given(), memory, "is copied by each block, so it needs `bytes`");
  std::vector<Quantity> amounts = memory.latencies;
  amounts.insert(amounts.end(), {memory.bytes, memory.gap, memory.least_gap, memory.pass_latency, memory.setup_us});
  require(std::ranges::all_of(amounts, [&](const Quantity& each) { return is_amount(each.in(machine)); }), memory,
          "has a negative size, latency or gap");
}

}  // namespace

void fail_at(const toml::node& node, const std::string& key, const std::string& problem, const std::string& fix) {
  throw BadInput(fmt::format("{}: `{}` {}", where_is(node), key, problem), fix);
}

void take_memory_tables(toml::table& root, MemorySystem& system) {
  const toml::node* removal = root.at_path("memories.global.exists").node();
  if (removal != nullptr && !removal->value_or(true)) {
    fail_at(*removal, "memories.global", "cannot be removed", "Every array starts there.");
  }
  take_entries(root, "caches", system.caches);
  take_entries(root, "memories", system.memories);
}

void check_memory_system(const MemorySystem& system, const Machine& machine) {
  for (const CacheDescription& cache : system.caches) {
    check(cache, machine);
  }
  for (const MemoryDescription& memory : system.memories) {
    check(memory, system, machine);
  }
}

}  // namespace ww
