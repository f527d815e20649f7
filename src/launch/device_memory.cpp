#include "launch/device_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/arithmetic.hpp"
#include "base/error.hpp"

namespace ww {
namespace {

// Constant bank 0, from sm_75 to sm_90.
constexpr size_t kBlockDimAt = 0x0;
constexpr size_t kGridDimAt = 0xc;
constexpr size_t kSharedWindowAt = 0x18;
constexpr size_t kLocalWindowAt = 0x20;
constexpr size_t kStackPointerAt = 0x28;
constexpr size_t kDynamicSharedAt = 0x2c;
constexpr size_t kEndOfLaunchValues = 0x30;
constexpr int kNewestKnownArch = 90;

constexpr uint32_t kDriversDefaultStack = 1024;
/// Mid-slot, so that a negative index still points near its buffer; off a 4 GiB boundary, which lanes rarely straddle.
constexpr uint64_t kStartInSlot = (uint64_t{1} << (DeviceMemory::kSlotBits - 1)) + (1 << 28);

template <typename T>
void put(std::string& bank, size_t offset, const T& value, size_t size = sizeof(T)) {
  bank.resize(std::max(bank.size(), offset + size));
  std::memcpy(bank.data() + offset, &value, size);
}

std::byte* bytes_of(std::string& bank) {
  return reinterpret_cast<std::byte*>(bank.data());
}

void overwrite(std::byte* place, const Argument& global) {
  std::memset(place, 0, global.bytes());
  if (!global.fill.is_zero()) global.fill.generate(0, global.count, place);
}

}  // namespace

DeviceMemory::DeviceMemory(const Launch& launch)
    : launch_(launch), stack_bytes_(round_up(std::max(launch.kernel->stack_bytes, kDriversDefaultStack), 16)) {
  if (launch.arch() > kNewestKnownArch) {
    throw Unsupported(fmt::format("the emulator does not run sm_{} code", launch.arch()), "Use sm_80 or sm_90.");
  }
  std::string& bank = banks_[0];
  bank.resize(launch.kernel->parameter_base);
  put(bank, kBlockDimAt, launch.file.block);
  put(bank, kGridDimAt, launch.file.grid);
  put(bank, kSharedWindowAt, uint64_t{kSharedWindow} << 32);
  put(bank, kLocalWindowAt, uint64_t{kLocalWindow} << 32);
  put(bank, kStackPointerAt, stack_bytes_);
  put(bank, kDynamicSharedAt, launch.file.shared_bytes);
  banks_[2] = launch.kernel->literals;
  banks_[3] = launch.cubin->constants;
  banks_[4] = launch.cubin->address_table;
  place_arguments();
  place_variables();
  // The compiler widens loads of neighbouring constants.
  for (std::string& each : banks_) {
    each.resize(round_up(each.size(), 8));
  }
}

Allocation& DeviceMemory::allocate(const std::string& name, ScalarType type, uint64_t size, const Fill& fill) {
  const uint64_t address = ((allocations_.size() + 1) << kSlotBits) + kStartInSlot;
  return *allocations_.emplace_back(std::make_unique<Allocation>(name, type, address, size, fill));
}

void DeviceMemory::place_arguments() {
  for (size_t i = 0; i < launch_.file.args.size(); ++i) {
    const Argument& argument = launch_.file.args[i];
    uint64_t bits = argument.bits;
    if (argument.is_buffer) {
      Allocation& buffer = allocate(argument.name, argument.type, argument.bytes(), argument.fill);
      if (argument.texture) textures_.push_back(&buffer);
      bits = argument.texture ? textures_.size() : buffer.address();
    }
    const sass::Parameter& parameter = launch_.kernel->parameters[i];
    put(banks_[0], launch_.kernel->parameter_base + parameter.offset, bits, parameter.size);
  }
}

void DeviceMemory::place_variables() {
  first_variable_ = allocations_.size();
  std::vector<std::byte*> places;
  const std::vector<sass::Variable>& variables = launch_.cubin->variables;
  for (const sass::Variable& variable : variables) {
    std::byte* place = variable.constant ? bytes_of(banks_[3]) + variable.offset
                                         : allocate(variable.name, ScalarType::u8, variable.size, {}).data();
    std::memcpy(place, variable.initial.data(), variable.initial.size());
    places.push_back(place);
  }
  const auto apply = [&](const std::vector<sass::AddressFixup>& fixups, std::byte* start) {
    for (const sass::AddressFixup& fixup : fixups) {
      const uint64_t address = address_of(fixup, start + fixup.offset);
      std::memcpy(start + fixup.offset, &address, sizeof address);
    }
  };
  apply(launch_.cubin->address_table_fixups, bytes_of(banks_[4]));
  for (size_t i = 0; i < variables.size(); ++i) {
    apply(variables[i].fixups, places[i]);
  }
  for (const Argument& global : launch_.file.globals) {
    overwrite(places[launch_.cubin->variable_named(global.name) - variables.data()], global);
  }
}

/// A function or an external symbol has no address here, and gets a null one.
uint64_t DeviceMemory::address_of(const sass::AddressFixup& fixup, const std::byte* place) const {
  const sass::Variable* variable = launch_.cubin->variable_named(fixup.variable);
  uint64_t implicit_addend = 0;
  std::memcpy(&implicit_addend, place, sizeof implicit_addend);
  for (size_t i = first_variable_; variable != nullptr && i < allocations_.size(); ++i) {
    if (allocations_[i]->name() == variable->name) return allocations_[i]->address() + fixup.addend + implicit_addend;
  }
  return 0;
}

Allocation* DeviceMemory::texture(uint32_t handle) const {
  return handle >= 1 && handle <= textures_.size() ? textures_[handle - 1] : nullptr;
}

std::span<const std::byte> DeviceMemory::contents(const Argument& buffer) const {
  const bool is_global = std::ranges::count(launch_.file.globals, buffer.name, &Argument::name) > 0;
  const sass::Variable* variable = is_global ? launch_.cubin->variable_named(buffer.name) : nullptr;
  if (variable != nullptr && variable->constant) {
    return std::as_bytes(std::span(banks_[3])).subspan(variable->offset, buffer.bytes());
  }
  for (size_t i = is_global ? first_variable_ : 0; i < allocations_.size(); ++i) {
    if (allocations_[i]->name() == (variable != nullptr ? variable->name : buffer.name)) {
      return allocations_[i]->contents().first(buffer.bytes());
    }
  }
  throw Fault(fmt::format("the launch has no buffer `{}`", buffer.name));
}

bool DeviceMemory::is_known_launch_constant(uint64_t offset) const {
  // The memory descriptor only carries cache policy, so any value will do.
  const uint64_t descriptor = launch_.arch() >= 90 ? 0x208 : 0x118;
  return offset < kEndOfLaunchValues || offset >= launch_.kernel->parameter_base || offset / 8 == descriptor / 8;
}

}  // namespace ww
