#pragma once

#include <unordered_map>

#include "model/timing/cache.hpp"
#include "model/timing/footprint.hpp"
#include "model/timing/server.hpp"
#include "model/timing/tally.hpp"

namespace ww::model {

/// L2 and DRAM as one SM sees them: queues of which it has its share, and the lines that it has brought in itself.
/// Each function takes the time at which a request leaves L1.
class FarMemory {
 public:
  FarMemory(const Sample& sample, const Sharing& sharing, const Machine& machine, Tally& tally);

  /// Gives the time at which the sectors arrive. `first_wave` says that the other SMs are still in step with this one.
  double read(double now, uint64_t line, unsigned sectors, bool first_wave);
  /// Gives the time at which L2 has accepted the sectors.
  double write(double now, uint64_t line, const LineAccess& access);
  /// Gives the time at which L2 has done the update.
  double update(double now, uint64_t line, const LineAccess& access, bool floating);

  /// When the last request has been served.
  double drained_at() const;

 private:
  const BufferSharing& sharing_of(uint64_t line) const;
  double use_l2(double now, double gpu_gap);
  double use_dram(double now, double gpu_gap);
  double fill(double now, uint64_t line, Cache::Line& held, unsigned sectors, bool first_wave);
  double make_dirty(double now, uint64_t line, Cache::Line& held, unsigned sectors);

  const Machine& machine_;
  const Sharing& sharing_;
  Tally& tally_;
  double busy_sms_;
  Cache lines_;
  Server read_port_;
  Server write_port_;
  SharedServer l2_;
  SharedServer dram_;
  std::unordered_map<uint64_t, Server> atomic_units_;
  double last_atomic_ = 0;
};

}  // namespace ww::model
