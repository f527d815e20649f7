#pragma once

#include <algorithm>
#include <vector>

namespace ww::model {

/// A resource that serves requests in turn.
struct Server {
  double free_at = 0;

  /// Gives the time at which service starts.
  double serve(double arrival, double gap) {
    const double start = std::max(arrival, free_at);
    free_at = start + gap;
    return start;
  }
};

/// A limited number of places, taken in turn.
class Places {
 public:
  explicit Places(size_t count) : free_at_(std::max<size_t>(count, 1)) {}

  double next_free() const { return free_at_[next_]; }
  void take_until(double time) {
    free_at_[next_] = time;
    next_ = next_ + 1 == free_at_.size() ? 0 : next_ + 1;
  }

 private:
  std::vector<double> free_at_;
  size_t next_ = 0;
};

}  // namespace ww::model
