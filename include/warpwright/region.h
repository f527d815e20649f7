// Regions: files of linked objects that can be mapped at any address, with an allocator, named roots, and commits
// that survive a crash. It needs only C++17 and Linux. docs/regions.md is the manual.
// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <new>
#include <utility>

#include "off_holder.h"
#include "regions/roots.h"
#include "regions/store.h"
#include "riv.h"

namespace warpwright {

/// Closing one discards what was not committed. Every failure is a `RegionError`.
class Region {
 public:
  static constexpr uint64_t kUsualCapacity = uint64_t{64} << 30;

  /// The check of the contents reads the whole file. Without it, opening takes the same time at any size.
  enum class Check { kEverything, kHeaderOnly };

  /// The file appears at the first commit. RIV pointers know the region by `id`, from 1 to 4095. The capacity costs
  /// only addresses.
  static Region create(const std::string& path, unsigned id, uint64_t capacity = kUsualCapacity) {
    Region region(std::make_unique<Open>(path, uint64_t{id}, capacity));
    region.heap().format();
    return region;
  }

  static Region open(const std::string& path, Check check = Check::kEverything) {
    return open_for(regions::Access::kWrite, path, check);
  }

  /// Any number of processes can do so at once. A store to the region is then a segmentation fault.
  static Region open_to_read(const std::string& path, Check check = Check::kEverything) {
    return open_for(regions::Access::kRead, path, check);
  }

  unsigned id() const { return store().header().id; }
  uint64_t capacity() const { return store().header().capacity; }
  uint64_t commits() const { return store().header().commits; }
  const void* data() const { return start(); }
  uint64_t size() const { return heap().top(); }  ///< The bytes from `data` that hold everything.
  uint64_t allocated_bytes() const { return heap().allocated_bytes(); }
  bool contains(const void* pointer) const { return offset_of(pointer) < size(); }

  void* writable_data() {
    store().require_writable();
    return start();
  }

  /// When it returns, all changes are on the disk. No thread may write to the region meanwhile.
  void commit() { store().commit(size()); }

  /// The bytes are zeros.
  void* allocate(uint64_t bytes, uint64_t alignment = alignof(std::max_align_t)) {
    store().require_writable();
    if (alignment == 0 || alignment > regions::kMostAlignment || (alignment & (alignment - 1)) != 0) {
      fail(regions::Cause::kMisuse, "an alignment must be a power of two, up to 256");
    }
    const uint64_t offset = heap().allocate(bytes, alignment);
    if (offset == 0) fail_for_room(bytes);
    return std::memset(start() + offset, 0, bytes);
  }

  void deallocate(const void* pointer) {
    store().require_writable();
    if (pointer != nullptr && !heap().deallocate(offset_of(pointer))) {
      fail(regions::Cause::kMisuse, "the pointer to free is not one of its live allocations");
    }
  }

  template <typename T, typename... Arguments>
  T* make(Arguments&&... arguments) {
    return construct<T>(1, [&](void* place) {
      if constexpr (std::is_aggregate_v<T>) {
        return ::new (place) T{std::forward<Arguments>(arguments)...};
      } else {
        return ::new (place) T(std::forward<Arguments>(arguments)...);
      }
    });
  }

  /// Free it with `deallocate`.
  template <typename T>
  T* make_array(uint64_t count) {
    return construct<T>(count, [&](void* place) {
      std::uninitialized_value_construct_n(static_cast<T*>(place), count);
      return static_cast<T*>(place);
    });
  }

  template <typename T>
  void destroy(T* object) {
    store().require_writable();
    if (object != nullptr) object->~T();
    deallocate(object);
  }

  template <typename T>
  void set_root(std::string_view name, const T* object) {
    store().require_writable();
    if (!contains(object)) fail(regions::Cause::kMisuse, "a root must be in its region");
    if (!roots().set(name, offset_of(object), sizeof(T))) fail_for_room(sizeof(regions::Root) + name.size());
  }

  /// Null if there is none. Of its type, only the size is checked.
  template <typename T>
  T* root(std::string_view name) const {
    const regions::Root found = roots().find(name);
    if (found.target == 0) return nullptr;
    if (found.target_size != sizeof(T)) {
      fail(regions::Cause::kMisuse, "the root `" + std::string(name) + "` has " + std::to_string(found.target_size) +
                                        " bytes, not " + std::to_string(sizeof(T)));
    }
    return reinterpret_cast<T*>(start() + found.target);
  }

  /// The object stays.
  void remove_root(std::string_view name) {
    store().require_writable();
    roots().remove(name);
  }

  std::vector<std::string> root_names() const { return roots().names(); }

 private:
  struct Open {
    template <typename... Arguments>
    explicit Open(const std::string& path, Arguments... arguments)
        : store(path, arguments...), entry(path, store.header().id, store.mapping().start(), store.mapping().span()) {}

    regions::Store store;
    regions::TableEntry entry;
  };

  explicit Region(std::unique_ptr<Open> opened) : open_(std::move(opened)) {}

  static Region open_for(regions::Access access, const std::string& path, Check check) {
    Region region(std::make_unique<Open>(path, access, check == Check::kEverything));
    if (check == Check::kEverything && !region.roots().lies_within(region.store().header().size)) {
      region.fail(regions::Cause::kCorrupt, "corrupt: the list of roots was overwritten before a commit");
    }
    return region;
  }

  regions::Store& store() const { return open_->store; }
  regions::Heap heap() const { return regions::Heap(store().mapping()); }
  regions::Roots roots() const { return regions::Roots(store().mapping()); }
  char* start() const { return store().mapping().start(); }
  uint64_t offset_of(const void* pointer) const { return regions::address_of(pointer) - regions::address_of(start()); }

  [[noreturn]] void fail(regions::Cause cause, const std::string& problem) const {
    store().file().fail(cause, problem);
  }

  [[noreturn]] void fail_for_room(uint64_t bytes) const {
    fail(regions::Cause::kRegionFull,
         "no room for " + std::to_string(bytes) + " bytes in its capacity of " + std::to_string(capacity()));
  }

  template <typename T, typename Build>
  T* construct(uint64_t count, const Build& build) {
    static_assert(!std::is_polymorphic_v<T>, "a table of virtual functions is elsewhere in each process");
    void* place = allocate(count > UINT64_MAX / sizeof(T) ? UINT64_MAX : count * sizeof(T), alignof(T));
    try {
      return build(place);
    } catch (...) {
      deallocate(place);
      throw;
    }
  }

  std::unique_ptr<Open> open_;
};

}  // namespace warpwright
