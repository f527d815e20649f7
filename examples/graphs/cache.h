// Keeps parsed graphs in regions. Trouble with the cache costs a parse, and never changes an answer.
#pragma once

#include "formats.h"
#include "linked_graph.h"

/// All that the result of a parse depends on. A file's time is not trusted, since it can be kept through an edit.
struct CacheKey {
  uint64_t version = 2;        ///< Raise it when the readers or `LinkedGraph` change.
  uint64_t name_checksum = 0;  ///< The extension can decide the format.
  uint64_t uses_weights = 0;   ///< Then more files are refused.
  uint64_t text_bytes = 0;
  uint64_t text_checksum = 0;

  bool operator==(const CacheKey& other) const { return std::memcmp(this, &other, sizeof other) == 0; }
};

inline uint64_t checksum_of(std::string text, uint64_t offset = 0) {
  text.resize((text.size() + 7) / 8 * 8);
  return warpwright::regions::checksum(text.data(), text.size(), offset);
}

/// None if the file cannot be read, or cannot be read twice, as a pipe cannot.
inline std::optional<CacheKey> key_of(const std::string& path, bool uses_weights) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return std::nullopt;
  CacheKey key;
  key.name_checksum = checksum_of(std::filesystem::absolute(path, error));
  key.uses_weights = uses_weights;
  std::ifstream file(path, std::ios::binary);
  std::string piece(1 << 16, '\0');
  while (file.read(piece.data(), piece.size()) || file.gcount() > 0) {
    key.text_checksum += checksum_of(piece.substr(0, file.gcount()), key.text_bytes);
    key.text_bytes += file.gcount();
  }
  if (!file.eof()) return std::nullopt;
  return key;
}

class GraphCache {
 public:
  explicit GraphCache(const std::string& folder) : folder_(folder) {}

  /// As `read_graph` does.
  EdgeList read(const std::string& path, bool uses_weights) {
    const std::optional<CacheKey> key = key_of(path, uses_weights);
    if (!key) {
      EdgeList list = read_graph(path, uses_weights);
      std::printf("Cache: not used, since %s is no plain file.\n", path.c_str());
      return list;
    }
    const std::string stem = std::filesystem::path(path).filename().string().substr(0, 100);
    const std::string entry =
        folder_ + "/" + stem + formatted(".%016lx", key->name_checksum + uses_weights) + ".region";
    if (load(entry, *key)) {
      std::printf("Cache: read %s.\n", entry.c_str());
      return edges_of(*graph());
    }
    EdgeList list = read_graph(path, uses_weights);
    if (key_of(path, uses_weights) == key) {
      save(entry, *key, list);
    } else {
      std::printf("Cache: not written, since %s changed while it was read.\n", path.c_str());
    }
    return list;
  }

  /// Null if the graph is not in a region.
  const LinkedGraph* graph() const { return region_ ? region_->root<const LinkedGraph>("graph") : nullptr; }
  const Region& region() const { return *region_; }

 private:
  static constexpr unsigned kRegionId = 1;

  bool load(const std::string& entry, const CacheKey& key) {
    try {
      region_ = Region::open_to_read(entry);
      const CacheKey* saved_key = region_->root<const CacheKey>("key");
      if (saved_key != nullptr && *saved_key == key && graph() != nullptr) return true;
      std::printf("Cache: %s is stale.\n", entry.c_str());
    } catch (const warpwright::RegionError& error) {
      if (error.cause != warpwright::RegionError::Cause::kMissing) std::printf("Cache: %s.\n", error.what());
    }
    region_.reset();
    return false;
  }

  /// Makes a new file, so that other runs can go on reading the old one.
  void save(const std::string& entry, const CacheKey& key, const EdgeList& list) {
    const uint64_t bytes = list.ids.size() * sizeof(LinkedVertex) + list.edges.size() * sizeof(LinkedEdge);
    try {
      std::filesystem::create_directories(folder_);
      std::filesystem::remove(entry);
      {
        Region draft = Region::create(entry, kRegionId, bytes + 4096);
        draft.set_root("graph", link_graph(list, draft));
        draft.set_root("key", draft.make<CacheKey>(key));
        draft.commit();
      }
      std::printf("Cache: wrote %s.\n", entry.c_str());
      // As a reader, which does not lock other runs out.
      load(entry, key);
    } catch (const std::runtime_error& error) {
      std::printf("Cache: not written: %s.\n", error.what());
    }
  }

  std::string folder_;
  std::optional<Region> region_;
};
