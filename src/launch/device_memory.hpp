#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "launch/allocation.hpp"
#include "launch/launch.hpp"

namespace ww {

/// Everything that a kernel can address but its block's own memory, as it stands when the launch begins.
/// Making another gives a fresh start, and costs next to nothing.
class DeviceMemory {
 public:
  /// Allocations lie far apart, one to a slot, so a stray address never lands in a neighbour.
  static constexpr int kSlotBits = 40;
  static constexpr int kConstantBanks = 5;
  /// The upper words of the generic addresses of shared and local memory.
  static constexpr uint32_t kSharedWindow = 0xfe;
  static constexpr uint32_t kLocalWindow = 0xff;

  explicit DeviceMemory(const Launch& launch);

  const std::vector<std::unique_ptr<Allocation>>& allocations() const { return allocations_; }
  /// The index of the allocation in whose slot `address` lies; out of range if there is none.
  static uint64_t index_near(uint64_t address) { return (address >> kSlotBits) - 1; }
  Allocation* near(uint64_t address) const {
    return index_near(address) < allocations_.size() ? allocations_[index_near(address)].get() : nullptr;
  }
  /// The buffer behind a texture object, if `handle` is one.
  Allocation* texture(uint32_t handle) const;

  /// The whole contents of a buffer or global of the launch file.
  std::span<const std::byte> contents(const Argument& buffer) const;

  const std::string& constant_bank(int bank) const { return banks_.at(bank); }
  /// Whether we know what the driver puts at this offset of bank 0.
  bool is_known_launch_constant(uint64_t offset) const;
  uint32_t stack_bytes() const { return stack_bytes_; }

 private:
  Allocation& allocate(const std::string& name, ScalarType type, uint64_t size, const Fill& fill);
  void place_arguments();
  void place_variables();
  uint64_t address_of(const sass::AddressFixup& fixup, const std::byte* place) const;

  Launch launch_;
  std::vector<std::unique_ptr<Allocation>> allocations_;
  std::vector<Allocation*> textures_;
  std::array<std::string, kConstantBanks> banks_;
  size_t first_variable_ = 0;
  uint32_t stack_bytes_;
};

}  // namespace ww
