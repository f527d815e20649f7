#include "model/timing/far_memory.hpp"

#include <array>
#include <bit>
#include <cmath>

#include "model/timing/footprint.hpp"

namespace ww::model {
namespace {

constexpr uint64_t kWays = 16;
constexpr uint64_t kLinesFetchedTogether = 2;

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
  return kQuantiles[split_mix(line / kLinesFetchedTogether) % kQuantiles.size()];
}

/// A request's latency less the idle mean.
template <typename Level>
double variation(const Level& level, const SharedServer& server, uint64_t line) {
  return (level.spread + level.queueing * server.congestion()) * luck_of(line) - level.spread;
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

/// `share` is the part of such requests that falls to this SM.
double FarMemory::use_dram(const Request& request, double bytes, double gb_per_s, double share) {
  const bool opens_page = request.isolated || sharing_of(request.line).scattered;
  const double transfer = bytes * machine_.clock_mhz / (1000 * gb_per_s);
  const double gap = (transfer + (opens_page ? machine_.dram.scattered_gap : 0)) * share * busy_sms_;
  tally_.charge(Resource::dram_bandwidth, gap);
  return dram_.serve(request.time, gap);
}

/// Gives the time at which L2 starts to answer, counting DRAM's further latency as a delay.
double FarMemory::fill(const Request& request, Cache::Line& held, unsigned sectors) {
  const unsigned missing = whole_bursts(sectors & ~held.valid) & ~held.valid;
  if (missing == 0) return std::max(request.time, held.ready);
  held.valid |= missing;
  const BufferSharing& buffer = sharing_of(request.line);
  if (buffer.dram_share == 0) return request.time;

  const double bytes = std::popcount(missing) * static_cast<double>(kSectorBytes);
  tally_.count(&Counters::dram_read_bytes, bytes * buffer.dram_share);
  const double start = use_dram(request, bytes, machine_.dram.read_gb_per_s, buffer.dram_share);
  // SMs that are in step ask for shared data at once, so all of them wait for the one fetch.
  const double chance = buffer.dram_share * (request.first_wave && !buffer.scattered ? buffer.sharers : 1);
  if (unit_interval(split_mix(request.line)) >= chance) return request.time;
  const double further = std::max(0.0, machine_.dram.latency - machine_.l2.latency);
  tally_.charge(Resource::dram_latency, machine_.dram.latency);
  held.ready = start + further + variation(machine_.dram, dram_, request.line);
  return held.ready;
}

double FarMemory::make_dirty(const Request& request, Cache::Line& held) {
  const double bytes = std::popcount(request.sectors & ~held.dirty) * static_cast<double>(kSectorBytes);
  held.dirty |= request.sectors;
  held.valid |= request.sectors;
  const double share = sharing_of(request.line).write_share;
  if (bytes == 0 || share == 0) return request.time;
  tally_.count(&Counters::dram_write_bytes, bytes * share);
  return use_dram(request, bytes, machine_.dram.write_gb_per_s, share);
}

/// Changes to one small unit of memory take turns with those from every other SM that makes them.
double FarMemory::take_turn(const Request& request, double gap, Resource resource) {
  Server& unit = units_[request.line * kLineBytes / static_cast<uint64_t>(machine_.atomic.unit_bytes)];
  const double round = gap * sharing_of(request.line).sharers;
  if (unit.free_at > request.time) tally_.charge(resource, round);
  const double start = unit.serve(request.time, round);
  last_turn_ = std::max(last_turn_, unit.free_at);
  return start;
}

double FarMemory::read(const Request& request) {
  const int count = std::popcount(request.sectors);
  tally_.count(&Counters::l2_read_sectors, count);
  tally_.charge(Resource::l2_latency, machine_.l2.latency);
  const double sent = read_port_.serve(request.time, machine_.l1.read_port_gap);
  const double served = use_l2(sent, std::max(machine_.l2.read_request_gap, count * machine_.l2.read_sector_gap));
  const double present = fill(request, lines_.get(request.line), request.sectors);
  return std::max(served + variation(machine_.l2, l2_, request.line), present) + machine_.l2.latency;
}

double FarMemory::write(const Request& request, unsigned partial) {
  constexpr double kContendedSharers = 2;
  const Machine::L2& l2 = machine_.l2;
  const BufferSharing& buffer = sharing_of(request.line);
  const int count = std::popcount(request.sectors);
  tally_.count(&Counters::l2_write_sectors, count);
  const double sent =
      write_port_.serve(request.time, std::max(machine_.l1.write_request_gap, count * machine_.l1.write_port_gap));
  double served =
      use_l2(sent, l2.write_request_gap + count * l2.write_sector_gap + std::popcount(partial) * l2.partial_sector_gap);
  if (buffer.sharers >= kContendedSharers) {
    served = std::max(served, take_turn(request, count * machine_.atomic.contended_gap, Resource::l2_bandwidth));
  }
  Cache::Line& held = lines_.get(request.line);
  // The error-correcting code covers a whole sector, so the rest of one has to be read before it is written back.
  if (partial != 0 && buffer.leaves_gaps) fill(request, held, partial);
  return std::max(served, make_dirty(request, held));
}

double FarMemory::update(const Request& request, const LineAccess& access, bool floating) {
  const Machine::Atomic& atomic = machine_.atomic;
  const auto updates = static_cast<double>(access.updates);
  const double sent = write_port_.serve(request.time, updates * machine_.l1.write_port_gap);
  tally_.charge(Resource::atomics, updates * atomic.sector_gap * busy_sms_);
  const double served = l2_.serve(sent, updates * atomic.sector_gap * busy_sms_);
  Cache::Line& held = lines_.get(request.line);
  const double filled = fill(request, held, request.sectors);
  const double repeated =
      floating && access.repeats > 1 ? static_cast<double>(access.repeats) * atomic.contended_float_gap : 0;
  const double done = take_turn(request, std::max(repeated, updates * atomic.contended_gap), Resource::atomics);
  return std::max({served, filled, make_dirty(request, held), done});
}

double FarMemory::drained_at() const {
  return std::max({write_port_.free_at, l2_.free_at(), dram_.free_at(), last_turn_});
}

}  // namespace ww::model
