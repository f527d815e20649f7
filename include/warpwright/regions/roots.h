// The names by which a region's objects are found again: a list in its heap.
// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

#include "heap.h"

namespace warpwright::regions {

/// The name's bytes follow it.
struct Root {
  uint64_t next;
  uint64_t target;
  uint64_t target_size;
  uint64_t name_size;
};

class Roots {
 public:
  explicit Roots(Mapping& mapping) : heap_(mapping), start_(mapping.start()) {}

  /// Its target is 0 if there is none.
  Root find(std::string_view name) const {
    const uint64_t entry = heap_.word(link_to(name));
    return entry == 0 ? Root{} : read(entry);
  }

  /// False if there is no room.
  bool set(std::string_view name, uint64_t target, uint64_t target_size) {
    const uint64_t link = link_to(name);
    uint64_t entry = heap_.word(link);
    const Root root = {entry == 0 ? 0 : read(entry).next, target, target_size, name.size()};
    if (entry == 0) {
      entry = heap_.allocate(sizeof root + name.size(), alignof(Root));
      if (entry == 0) return false;
      name.copy(start_ + entry + sizeof root, name.size());
      heap_.set_word(link, entry);
    }
    std::memcpy(start_ + entry, &root, sizeof root);
    return true;
  }

  void remove(std::string_view name) {
    const uint64_t link = link_to(name);
    const uint64_t entry = heap_.word(link);
    if (entry == 0) return;
    heap_.set_word(link, read(entry).next);
    heap_.deallocate(entry);
  }

  std::vector<std::string> names() const {
    std::vector<std::string> found;
    for (uint64_t entry = heap_.word(Heap::kRootsAt); entry != 0; entry = read(entry).next) {
      found.emplace_back(name_of(entry));
    }
    return found;
  }

  /// Whether the list ends, and lies within so many bytes. A checksum does not show a stray store before a commit.
  bool lies_within(uint64_t size) const {
    if (size < Heap::kRootsAt + sizeof(uint64_t) + sizeof(Root)) return false;
    uint64_t room = size;
    for (uint64_t entry = heap_.word(Heap::kRootsAt); entry != 0; entry = read(entry).next) {
      if (entry > size - sizeof(Root) || read(entry).name_size > size - sizeof(Root) - entry) return false;
      const uint64_t bytes = sizeof(Root) + read(entry).name_size;
      if (bytes > room) return false;
      room -= bytes;
    }
    return true;
  }

 private:
  Root read(uint64_t entry) const {
    Root root;
    std::memcpy(&root, start_ + entry, sizeof root);
    return root;
  }

  std::string_view name_of(uint64_t entry) const { return {start_ + entry + sizeof(Root), read(entry).name_size}; }

  /// The offset of the word that leads to this name's entry, or else of the 0 that ends the list.
  uint64_t link_to(std::string_view name) const {
    uint64_t link = Heap::kRootsAt;
    while (heap_.word(link) != 0 && name_of(heap_.word(link)) != name) {
      link = heap_.word(link) + offsetof(Root, next);
    }
    return link;
  }

  Heap heap_;
  char* start_;
};

}  // namespace warpwright::regions
