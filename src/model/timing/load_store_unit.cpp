#include "model/timing/load_store_unit.hpp"

#include <bit>
#include <cmath>

#include "model/sampling/coalescing.hpp"

namespace ww::model {
namespace {

using emulator::Access;
using emulator::Space;

constexpr uint64_t kConstantWays = 4;
constexpr int kLinesInAStackBits = 18;
constexpr int kMostTagBits = 5;

bool lie_far_apart(std::span<const LineAccess> lines) {
  constexpr size_t kMany = 16;
  if (lines.size() < kMany) return false;
  const uint64_t first = lines.front().line;
  const uint64_t last = lines.back().line;
  return std::max(first, last) - std::min(first, last) >= 2 * (lines.size() - 1);
}

/// Lines are dealt to the tag banks by folding their bits together, which spreads any power-of-two stride evenly.
int tag_passes(std::span<const LineAccess> lines, int bits) {
  if (lines.size() <= 1 || bits == 0) return std::max(1, static_cast<int>(lines.size()));
  std::array<uint8_t, 1 << kMostTagBits> depth{};
  int deepest = 0;
  for (const LineAccess& access : lines) {
    uint64_t folded = access.line;
    for (int shift = bits; shift < 32; shift *= 2) {
      folded ^= folded >> shift;
    }
    deepest = std::max<int>(deepest, ++depth[folded % (1U << bits)]);
  }
  return deepest;
}

}  // namespace

LoadStoreUnit::LoadStoreUnit(const Sample& sample, const Sharing& sharing, const Machine& machine, Tally& tally)
    : machine_(machine),
      tally_(tally),
      tag_bits_(std::min(kMostTagBits, static_cast<int>(std::log2(machine.l1.tag_banks)))),
      far_(sample, sharing, machine, tally),
      l1_(sample.occupancy.l1_bytes / kLineBytes, static_cast<uint64_t>(machine.l1.ways)),
      fills_(sample.occupancy.l1_bytes / kLineBytes),
      constants_(static_cast<uint64_t>(machine.constant.bytes / machine.constant.line_bytes), kConstantWays) {}

double LoadStoreUnit::load_line(FarMemory::Request line, bool bypasses_l1) {
  Cache::Line uncached;
  Cache::Line& held = bypasses_l1 ? uncached : l1_.get(line.line);
  tally_.count(&Counters::l1_hit_sectors, std::popcount(line.sectors & held.valid));
  line.sectors &= ~held.valid;
  if (line.sectors == 0) return std::max(line.time, held.ready);

  // With every line waiting for data, the unit stops until one is free.
  line.time = std::max(line.time, fills_.next_free());
  data_.free_at = std::max(data_.free_at, line.time);
  const double arrived = far_.read(line) - machine_.l1.latency;
  fills_.take_until(arrived);
  held.ready = std::max(held.ready, arrived);
  held.valid |= line.sectors;
  return held.ready;
}

/// Stores are written through, and kept where they fill a sector.
double LoadStoreUnit::store_line(const FarMemory::Request& line, const LineAccess& access,
                                 std::span<const LineAccess> open_store) {
  l1_.get(line.line).valid |= access.sectors & ~access.partial;
  for (const LineAccess& earlier : open_store) {
    if (earlier.line == access.line && (access.sectors & ~earlier.sectors) == 0) return line.time;
  }
  return far_.write(line, access.partial);
}

/// Gives the time at which L2's answer, if one is needed, reaches L1.
double LoadStoreUnit::serve_line(double now, const LineAccess& access, const Request& request) {
  const bool local = access.line >= kFirstLocalLine;
  const FarMemory::Request line = {.time = now,
                                   .line = access.line + (local ? request.warp_slot << kLinesInAStackBits : 0),
                                   .sectors = static_cast<unsigned>(access.sectors),
                                   .isolated = lie_far_apart(request.lines),
                                   .first_wave = request.first_wave};
  const Access::Kind kind = request.timing.access.kind;
  if (kind == Access::Kind::load) return load_line(line, request.timing.bypasses_l1);

  const bool atomic = kind == Access::Kind::atomic;
  const double accepted =
      atomic ? far_.update(line, access, request.timing.floating) : store_line(line, access, request.open_store);
  data_.free_at = std::max(data_.free_at, accepted - machine_.l1.write_backlog);
  return accepted + (atomic ? machine_.l2.latency : machine_.l1.store_latency) - machine_.l1.latency;
}

LoadStoreUnit::Times LoadStoreUnit::access(double now, const Request& request) {
  const Machine::L1& l1 = machine_.l1;
  const Access& access = request.timing.access;
  const double passes = std::max<int>(tag_passes(request.lines, tag_bits_), request.entry.passes);
  const bool shared = request.entry.shared || access.space == Space::shared;
  const double gap = shared ? machine_.shared.gap : l1.gap;
  tally_.charge(shared ? Resource::shared_bandwidth : Resource::l1_bandwidth, passes * gap);
  tally_.count(&Counters::lsu_wavefronts, passes);
  tally_.current->passes += tally_.weight * passes;
  if (access.space == Space::texture) {
    tally_.charge(Resource::texture, machine_.texture.gap);
    now = texture_.serve(now, machine_.texture.gap);
  }
  const double started = data_.serve(now, passes * gap);
  const double last_pass = started + (passes - 1) * (gap + l1.replay_latency);
  if (shared) {
    tally_.count(&Counters::shared_wavefronts, passes);
    tally_.charge(Resource::shared_latency, machine_.shared.latency);
    return {started, last_pass + machine_.shared.latency};
  }

  double ready = last_pass;
  int sectors = 0;
  for (const LineAccess& line : request.lines) {
    ready = std::max(ready, serve_line(started, line, request));
    sectors += std::popcount(static_cast<unsigned>(line.sectors));
  }
  tally_.current->sectors += tally_.weight * sectors;
  const bool loads = access.kind == Access::Kind::load;
  if (loads) tally_.count(&Counters::l1_sectors, sectors);
  if (sectors > 0 && access.kind != Access::Kind::atomic && access.space != Space::local &&
      access.space != Space::texture) {
    tally_.count(loads ? &Counters::global_load_requests : &Counters::global_store_requests, 1);
    tally_.count(loads ? &Counters::global_load_sectors : &Counters::global_store_sectors, sectors);
  }
  if (loads) tally_.charge(Resource::l1_latency, l1.latency);
  const double finished = ready + (access.space == Space::texture ? machine_.texture.latency : l1.latency);
  return {started, access.kind == Access::Kind::store ? last_pass : finished, loads ? 0 : finished};
}

LoadStoreUnit::Times LoadStoreUnit::shuffle(double now) {
  tally_.charge(Resource::shared_bandwidth, machine_.shared.shuffle_gap);
  tally_.charge(Resource::shared_latency, machine_.shared.shuffle_latency);
  // It moves data through the banks once, but its own unit takes longer.
  const double started = data_.serve(shuffles_.serve(now, machine_.shared.shuffle_gap), machine_.shared.gap);
  return {started, started + machine_.shared.shuffle_latency};
}

double LoadStoreUnit::fetch_constant(double now, uint64_t address) {
  const Machine::Constant& constant = machine_.constant;
  Cache::Line& held = constants_.get(address / static_cast<uint64_t>(constant.line_bytes));
  if (held.valid == 0) {
    held.valid = 1;
    tally_.charge(Resource::constant, constant.miss_gap);
    held.ready = constant_misses_.serve(now, constant.miss_gap) + constant.miss_latency;
  }
  return std::max(now, held.ready);
}

double LoadStoreUnit::load_constant(double now, std::span<const LineAccess> addresses) {
  const Machine::Constant& constant = machine_.constant;
  // Launch data, read at a fixed address, is always at hand.
  if (addresses.empty()) return now + constant.latency;
  double ready = now;
  for (const LineAccess& address : addresses) {
    tally_.charge(Resource::constant, constant.gap);
    ready = std::max(ready, fetch_constant(constant_.serve(now, constant.gap), address.line));
  }
  return ready + constant.latency + static_cast<double>(addresses.size() - 1) * constant.replay_latency;
}

double LoadStoreUnit::load_uniform_constant(double now, std::span<const LineAccess> addresses) {
  return addresses.empty() ? 0 : fetch_constant(now, addresses.front().line) - now;
}

}  // namespace ww::model
