#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ww::sass {

/// One of the forms in which a fatbin holds a module. The views point into the fatbin.
struct FatbinEntry {
  enum class Kind { cubin, ptx, other };
  enum class Compression { none, lz4, zstd };

  /// Decompressed; PTX has no trailing zeros. Throws BadInput if it is damaged.
  std::string content() const;
  /// Such as "sm_90a" or "compute_75".
  std::string target() const;
  /// Whether a GPU of that architecture runs this cubin, or can have this PTX compiled for it.
  bool suits(int gpu_arch) const;

  Kind kind = Kind::other;
  int arch = 0;              ///< 90 for sm_90.
  std::string_view suffix;   ///< "a" for this architecture alone, "f" for its family, or empty.
  std::string_view name;     ///< The source file as nvcc was given it. Often empty without line tables.
  std::string_view options;  ///< For ptxas.
  Compression compression = Compression::none;
  std::string_view stored;
  uint64_t full_size = 0;  ///< If compressed.
};

/// Throws BadInput if the fatbin is damaged. Bytes after its end are ignored.
std::vector<FatbinEntry> read_fatbin(std::string_view fatbin);

/// The whole of the fatbin that the bytes start with. Throws BadInput if there is none, or it is cut short.
std::string_view first_fatbin(std::string_view bytes);

/// The intact fatbins within an object file, an archive or a program.
std::vector<std::string_view> find_fatbins(std::string_view file);

}  // namespace ww::sass
