#pragma once

#include <optional>
#include <span>

#include "poly/events.hpp"

namespace ww::trace {

/// Turns the tracer's stream, which valgrind/stream.h describes, into events.
class StreamReader {
 public:
  explicit StreamReader(poly::EventSink& sink) : sink_(sink) {}

  /// Takes the whole records at the start of `words`, and gives how many words they had. Throws Unsupported for what
  /// the tracer refuses.
  size_t take(std::span<const uint64_t> words);
  bool has_ended() const { return has_ended_; }

 private:
  size_t take_repeats(uint32_t stretch, std::span<const uint64_t> words);
  void take_description(uint32_t tag, std::span<const uint64_t> payload);

  poly::EventSink& sink_;
  poly::Place place_;
  std::shared_ptr<const poly::Place> shared_place_;
  poly::Stretch stretch_;
  std::vector<size_t> words_of_stretches_;
  uint32_t last_stretch_ = 0;
  bool has_ended_ = false;
};

}  // namespace ww::trace
