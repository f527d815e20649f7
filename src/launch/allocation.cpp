#include "launch/allocation.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"

namespace ww {
namespace {

constexpr size_t kLocks = 64;

}  // namespace

Allocation::Allocation(std::string name, ScalarType type, uint64_t address, uint64_t size, Fill fill)
    : name_(std::move(name)),
      type_(type),
      address_(address),
      size_(size),
      fill_(std::move(fill)),
      filled_(ceil_div(size, kPageBytes)),
      unfilled_pages_(filled_.size()),
      locks_(kLocks) {
  void* pages = mmap(nullptr, size_ + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) {
    throw Unsupported(fmt::format("this computer cannot map the {} bytes of `{}`", size_, name_),
                      "Use a smaller buffer.");
  }
  data_ = static_cast<std::byte*>(pages);
}

Allocation::~Allocation() {
  munmap(data_, size_ + 1);
}

void Allocation::fill_page(uint64_t page) {
  const std::scoped_lock lock(locks_[page % kLocks]);
  if (filled_[page]) return;
  const uint64_t start = page * kPageBytes;
  const size_t element = size_of(type_);
  if (!fill_.is_zero()) fill_.generate(start / element, std::min(kPageBytes, size_ - start) / element, data_ + start);
  filled_[page] = true;
  --unfilled_pages_;
}

std::span<std::byte> Allocation::contents() {
  constexpr uint64_t kTaskBytes = 256 * kPageBytes;
  parallel_for(is_complete() ? 0 : ceil_div(size_, kTaskBytes), [&](size_t task) {
    for (uint64_t at = task * kTaskBytes; at < std::min(size_, (task + 1) * kTaskBytes); at += kPageBytes) {
      touch(at);
    }
  });
  return {data_, size_};
}

}  // namespace ww
