#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "launch/fill.hpp"
#include "launch/scalar_type.hpp"

namespace ww {

/// One buffer or `__device__` variable in device memory. Each page is filled when it is first touched, so a
/// sampled launch pays only for what it reads.
class Allocation {
 public:
  static constexpr uint64_t kPageBytes = 4096;

  Allocation(std::string name, ScalarType type, uint64_t address, uint64_t size, Fill fill);
  ~Allocation();
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;

  const std::string& name() const { return name_; }
  ScalarType type() const { return type_; }
  uint64_t address() const { return address_; }
  uint64_t size() const { return size_; }

  /// The host's copy. Only parts that have been touched are valid.
  std::byte* data() const { return data_; }
  bool is_complete() const { return unfilled_pages_.load(std::memory_order_acquire) == 0; }
  /// Makes the page that holds `offset` valid. Safe from several threads.
  void touch(uint64_t offset) {
    if (!is_complete() && !filled_[offset / kPageBytes].load(std::memory_order_acquire)) fill_page(offset / kPageBytes);
  }
  bool is_touched(uint64_t offset) const { return filled_[offset / kPageBytes].load(std::memory_order_acquire); }
  uint64_t touched_bytes() const { return (filled_.size() - unfilled_pages_) * kPageBytes; }
  /// Touches everything.
  std::span<std::byte> contents();

 private:
  void fill_page(uint64_t page);

  std::string name_;
  ScalarType type_;
  uint64_t address_;
  uint64_t size_;
  Fill fill_;
  std::byte* data_ = nullptr;
  std::vector<std::atomic<bool>> filled_;
  std::atomic<uint64_t> unfilled_pages_;
  std::vector<std::mutex> locks_;
};

}  // namespace ww
