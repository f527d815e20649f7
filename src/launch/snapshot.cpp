#include "launch/snapshot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "launch/buffer_types.hpp"

namespace ww {
namespace {

/// The allocations to be kept, by rank, with the type of their elements.
using Chosen = std::map<uint64_t, std::pair<const Allocation*, ScalarType>>;

/// Calls `visit` with each aligned 64-bit word.
template <typename Visit>
void for_each_word(std::span<const std::byte> bytes, Visit visit) {
  for (size_t at = 0; at + sizeof(uint64_t) <= bytes.size(); at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    visit(word);
  }
}

std::span<const std::byte> bytes_of(const Argument& argument) {
  return std::as_bytes(std::span(argument.raw));
}

/// Any word that could be a pointer is taken for one, which at worst keeps a buffer that is not needed.
class Reach {
 public:
  explicit Reach(const AddressSpace& space) : space_(space) {
    for (const auto& allocation : space.allocations()) {
      lowest_ = std::min(lowest_, allocation->address() - std::min(allocation->address(), kStray));
      highest_ = std::max(highest_, allocation->address() + allocation->size() + kStray);
    }
  }

  void follow(uint64_t word) {
    if (word < lowest_ || word > highest_) return;
    Allocation* allocation = space_.near(word);
    if (allocation == nullptr || word - allocation->address() + kStray > allocation->size() + 2 * kStray) return;
    if (chosen_.try_emplace(allocation->rank(), allocation, ScalarType::u8).second) unread_.push_back(allocation);
  }

  Chosen finish() {
    while (!unread_.empty()) {
      Allocation* allocation = unread_.back();
      unread_.pop_back();
      for_each_word(allocation->contents(), [&](uint64_t word) { follow(word); });
    }
    return std::move(chosen_);
  }

 private:
  /// A pointer may be kept some way outside its buffer, as for an array that starts at 1.
  static constexpr uint64_t kStray = uint64_t{1} << 30;

  const AddressSpace& space_;
  uint64_t lowest_ = UINT64_MAX;
  uint64_t highest_ = 0;
  Chosen chosen_;
  std::vector<Allocation*> unread_;
};

void assign_types(const Launch& launch, const AddressSpace& space, Chosen& chosen) {
  const std::vector<std::optional<ScalarType>> types = pointee_types(*launch.kernel);
  for (size_t i = 0; i < types.size(); ++i) {
    const std::optional<ScalarType> type = types[i];
    for_each_word(bytes_of(launch.file.args[i]), [&](uint64_t word) {
      const Allocation* buffer = space.near(word);
      const auto entry = buffer != nullptr ? chosen.find(buffer->rank()) : chosen.end();
      if (type && entry != chosen.end() && buffer->size() % size_of(*type) == 0) entry->second.second = *type;
    });
  }
}

Launch with_image_of(const Launch& launch, const Module& module, const Chosen& chosen) {
  const AddressSpace& space = module.space();
  const auto image = std::make_shared<MemoryImage>();
  for (const auto& [rank, entry] : chosen) {
    Region region = entry.first->region();
    region.type = entry.second;
    const auto copy = [&space, start = region.address, element = size_of(region.type)](uint64_t first, size_t count,
                                                                                       std::byte* out) {
      std::memcpy(out, space.bytes_at(start + first * element, count * element), count * element);
    };
    image->pieces.push_back({std::move(region), Fill(copy)});
  }
  for (const sass::Variable& variable : module.cubin()->variables) {
    if (!variable.is_compilers_own()) image->variables[variable.name] = module.address_of(variable);
  }
  image->textures = space.textures();
  if (space.heap() != nullptr && chosen.contains(space.heap()->rank())) image->heap = space.heap()->address();
  image->limits = space.limits;

  Launch copy = launch;
  copy.file.image = image;
  return copy;
}

}  // namespace

Launch with_live_image(const Launch& launch, const Module& module) {
  Chosen chosen;
  for (const auto& allocation : module.space().allocations()) {
    chosen.try_emplace(allocation->rank(), allocation.get(), ScalarType::u8);
  }
  return with_image_of(launch, module, chosen);
}

Launch with_reachable_image(const Launch& launch, const Module& module) {
  const AddressSpace& space = module.space();
  Reach reach(space);
  for (const Argument& argument : launch.file.args) {
    for_each_word(bytes_of(argument), [&](uint64_t word) { reach.follow(word); });
  }
  for (const sass::Variable& variable : module.cubin()->variables) {
    if (!variable.is_compilers_own()) reach.follow(module.address_of(variable));
  }
  for (const auto& [handle, texture] : space.textures()) {
    reach.follow(texture.address);
  }
  if (module.cubin()->uses_heap && space.heap() != nullptr) reach.follow(space.heap()->address());
  Chosen chosen = reach.finish();
  assign_types(launch, space, chosen);
  return with_image_of(launch, module, chosen);
}

std::optional<std::string> aliased_arguments(const LaunchFile& launch) {
  if (!launch.image) return std::nullopt;
  for (const MemoryImage::Piece& piece : launch.image->pieces) {
    std::vector<std::string> names;
    for (const Argument& argument : launch.args) {
      for_each_word(bytes_of(argument), [&](uint64_t word) {
        if (word - piece.region.address < piece.region.size) names.push_back(argument.name);
      });
    }
    if (names.size() > 1) return fmt::format("{} and {} both point into {}", names[0], names[1], piece.region.name);
  }
  return std::nullopt;
}

}  // namespace ww
