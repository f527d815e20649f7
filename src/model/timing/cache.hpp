#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/arithmetic.hpp"

namespace ww::model {

/// The tags of a sectored, set-associative cache that evicts the least recently used line.
class Cache {
 public:
  struct Line {
    double ready = 0;  ///< When its last fill arrives.
    uint32_t used = 0;
    uint8_t valid = 0;  ///< A bit for each sector.
    uint8_t dirty = 0;
  };

  Cache(uint64_t lines, uint64_t ways)
      : ways_(std::clamp<uint64_t>(ways, 1, std::max<uint64_t>(lines, 1))),
        sets_(std::max<uint64_t>(1, lines / ways_)),
        tags_(sets_ * ways_, kEmpty),
        lines_(sets_ * ways_) {}

  /// The line for `tag`; one with no valid sector if it has just been given a place.
  Line& get(uint64_t tag) {
    const size_t first = first_way(tag);
    if (Line* line = find_from(first, tag)) return *line;
    size_t victim = first;
    for (size_t way = first + 1; way < first + ways_; ++way) {
      if (lines_[way].used < lines_[victim].used) victim = way;
    }
    tags_[victim] = tag;
    return lines_[victim] = {.used = ++clock_};
  }

  Line* find(uint64_t tag) { return find_from(first_way(tag), tag); }

 private:
  static constexpr uint64_t kEmpty = UINT64_MAX;

  /// Consecutive lines fill the sets evenly, and no stride keeps to a few of them.
  size_t first_way(uint64_t tag) const {
    const uint64_t round = tag / sets_;
    const uint64_t set = tag - round * sets_ + ((split_mix(round) >> 32) * sets_ >> 32);
    return (set >= sets_ ? set - sets_ : set) * ways_;
  }

  Line* find_from(size_t first, uint64_t tag) {
    for (size_t way = first; way < first + ways_; ++way) {
      if (tags_[way] != tag) continue;
      lines_[way].used = ++clock_;
      return &lines_[way];
    }
    return nullptr;
  }

  uint64_t ways_;
  uint64_t sets_;
  std::vector<uint64_t> tags_;
  std::vector<Line> lines_;
  uint32_t clock_ = 0;
};

}  // namespace ww::model
