#include "model/timing/far_memory.hpp"

#include <array>
#include <bit>
#include <cmath>

namespace ww::model {
namespace {

constexpr uint64_t kWays = 16;

/// No more lines than the sample could fill: a large cache is slow to set up.
uint64_t lines_to_keep(const Sharing& sharing) {
  return static_cast<uint64_t>(std::min(sharing.l2_bytes / kLineBytes, 2 * sharing.sampled_lines));
}

/// Widens a set of sectors to the bursts that hold them.
unsigned whole_bursts(unsigned sectors) {
  return ((sectors & 0b0011) != 0 ? 0b0011 : 0) | ((sectors & 0b1100) != 0 ? 0b1100 : 0);
}

/// Exponentially distributed with a mean of 1, and the same for a line in every replay.
double luck_of(uint64_t line) {
  static const std::array<double, 256> kQuantiles = [] {
    std::array<double, 256> quantiles{};
    for (size_t i = 0; i < quantiles.size(); ++i) {
      quantiles[i] = -std::log((static_cast<double>(i) + 0.5) / quantiles.size());
    }
    return quantiles;
  }();
  return kQuantiles[split_mix(line) % kQuantiles.size()];
}

/// A request's latency less the idle mean.
template <typename Level>
double variation(const Level& level, const SharedServer& server, uint64_t line) {
  return (level.spread + level.queueing * server.congestion()) * luck_of(line) - level.spread;
}

double cycles_per_byte(const Machine& machine, double gb_per_s) {
  return machine.clock_mhz / (1000 * gb_per_s);
}

}  // namespace

FarMemory::FarMemory(const Sample& sample, const Sharing& sharing, const Machine& machine, Tally& tally)
    : machine_(machine),
      sharing_(sharing),
      tally_(tally),
      busy_sms_(sample.busy_sms),
      lines_(lines_to_keep(sharing), kWays) {}

const BufferSharing& FarMemory::sharing_of(uint64_t line) const {
  return sharing_.buffers[buffer_of_line(line, sharing_.buffers.size() - 1)];
}

double FarMemory::use_l2(double now, double gpu_gap) {
  tally_.charge(Resource::l2_bandwidth, gpu_gap * busy_sms_);
  return l2_.serve(now, gpu_gap * busy_sms_);
}

double FarMemory::use_dram(double now, double gpu_gap) {
  tally_.charge(Resource::dram_bandwidth, gpu_gap * busy_sms_);
  return dram_.serve(now, gpu_gap * busy_sms_);
}

/// Gives the time at which L2 starts to answer, counting DRAM's further latency as a delay.
double FarMemory::fill(double now, uint64_t line, Cache::Line& held, unsigned sectors, bool first_wave) {
  const unsigned missing = whole_bursts(sectors & ~held.valid) & ~held.valid;
  if (missing == 0) return std::max(now, held.ready);
  held.valid |= missing;
  const BufferSharing& buffer = sharing_of(line);
  if (buffer.dram_share == 0) return now;

  const double bytes = std::popcount(missing) * static_cast<double>(kSectorBytes);
  const double gap = bytes * cycles_per_byte(machine_, machine_.dram.read_gb_per_s) +
                     (buffer.scattered ? machine_.dram.scattered_gap : 0);
  tally_.count(&Counters::dram_read_bytes, bytes * buffer.dram_share);
  const double start = use_dram(now, gap * buffer.dram_share);
  // SMs that are in step ask for shared data at once, so all of them wait for the one fetch.
  const double chance = first_wave && !buffer.scattered ? buffer.dram_share * buffer.sharers : buffer.dram_share;
  if (unit_interval(split_mix(line)) >= chance) return now;
  const double further = std::max(0.0, machine_.dram.latency - machine_.l2.latency);
  tally_.charge(Resource::dram_latency, machine_.dram.latency);
  return held.ready = start + further + variation(machine_.dram, dram_, line);
}

double FarMemory::make_dirty(double now, uint64_t line, Cache::Line& held, unsigned sectors) {
  const double bytes = std::popcount(sectors & ~held.dirty) * static_cast<double>(kSectorBytes);
  held.dirty |= sectors;
  held.valid |= sectors;
  const BufferSharing& buffer = sharing_of(line);
  if (bytes == 0 || buffer.write_share == 0) return now;
  tally_.count(&Counters::dram_write_bytes, bytes * buffer.write_share);
  const double gap = bytes * cycles_per_byte(machine_, machine_.dram.write_gb_per_s) +
                     (buffer.scattered ? machine_.dram.scattered_gap : 0);
  return use_dram(now, gap * buffer.write_share);
}

double FarMemory::read(double now, uint64_t line, unsigned sectors, bool first_wave) {
  const int count = std::popcount(sectors);
  tally_.count(&Counters::l2_read_sectors, count);
  tally_.charge(Resource::l2_latency, machine_.l2.latency);
  const double sent = read_port_.serve(now, machine_.l1.read_port_gap);
  const double served = use_l2(sent, std::max(machine_.l2.read_request_gap, count * machine_.l2.read_sector_gap));
  const double present = fill(sent, line, lines_.get(line), sectors, first_wave);
  return std::max(served + variation(machine_.l2, l2_, line), present) + machine_.l2.latency;
}

double FarMemory::write(double now, uint64_t line, const LineAccess& access) {
  const Machine::L2& l2 = machine_.l2;
  const auto sectors = static_cast<unsigned>(access.sectors);
  const auto partial = static_cast<unsigned>(access.partial);
  tally_.count(&Counters::l2_write_sectors, std::popcount(sectors));
  const double sent = write_port_.serve(now, std::popcount(sectors) * machine_.l1.write_port_gap);
  const double served = use_l2(sent, l2.write_request_gap + std::popcount(sectors) * l2.write_sector_gap +
                                         std::popcount(partial) * l2.partial_sector_gap);
  Cache::Line& held = lines_.get(line);
  // The error-correcting code covers a whole sector, so the rest of one has to be read before it is written back.
  if (partial != 0 && sharing_of(line).leaves_gaps) fill(sent, line, held, partial, false);
  return std::max(served, make_dirty(sent, line, held, sectors));
}

double FarMemory::update(double now, uint64_t line, const LineAccess& access, bool floating) {
  const Machine::Atomic& atomic = machine_.atomic;
  const auto sectors = static_cast<unsigned>(access.sectors);
  const auto updates = static_cast<double>(access.updates);
  const double sent = write_port_.serve(now, updates * machine_.l1.write_port_gap);
  tally_.charge(Resource::atomics, updates * atomic.sector_gap * busy_sms_);
  const double served = l2_.serve(sent, updates * atomic.sector_gap * busy_sms_);
  Cache::Line& held = lines_.get(line);
  const double filled = fill(sent, line, held, sectors, false);
  const double accepted = make_dirty(sent, line, held, sectors);

  const double turns = floating ? static_cast<double>(access.repeats) * atomic.contended_float_gap : 0;
  const double gap = std::max(turns, updates * atomic.contended_gap) * sharing_of(line).sharers;
  Server& unit = atomic_units_[line * kLineBytes / static_cast<uint64_t>(atomic.unit_bytes)];
  if (unit.free_at > sent) tally_.charge(Resource::atomics, gap);
  const double done = unit.serve(sent, gap);
  last_atomic_ = std::max(last_atomic_, unit.free_at);
  return std::max({served, filled, accepted, done});
}

double FarMemory::drained_at() const {
  return std::max({write_port_.free_at, l2_.free_at, dram_.free_at, last_atomic_});
}

}  // namespace ww::model
