#include "sass/fatbin.hpp"

#include <fmt/format.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>

#include "base/error.hpp"

namespace ww::sass {
namespace {

constexpr std::string_view kMagic("\x50\xed\x55\xba\x01\x00", 6);  // With the format's version.
constexpr uint64_t kMaxContent = LZ4_MAX_INPUT_SIZE;

struct Header {
  char magic[6];
  uint16_t header_size;
  uint64_t entries_size;
};

/// Where a text is, from the start of its entry.
struct TextPlace {
  uint32_t offset;
  uint32_t size;
};

struct EntryHeader {
  uint16_t kind;
  uint16_t version;
  uint32_t header_size;
  uint64_t padded_size;
  uint32_t compressed_size;
  uint32_t options_place;  ///< The offset of a TextPlace, or 0.
  uint32_t code_version;
  uint32_t arch;
  TextPlace name;
  uint64_t flags;
  uint64_t unused;
  uint64_t full_size;
};

constexpr uint16_t kPtx = 1;
constexpr uint16_t kCubin = 2;
constexpr uint64_t kLz4 = 0x2000;
constexpr uint64_t kZstd = 0x8000;
constexpr uint64_t kOneArchitecture = 0x100000;
constexpr uint64_t kOneFamily = 0x200000;

[[noreturn]] void damaged() {
  throw BadInput("the program's device code (its fatbin) is cut short or damaged", "Build the program again.");
}

std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) damaged();
  return bytes.substr(offset, size);
}

template <typename T>
T read(std::string_view bytes, uint64_t offset) {
  T value;
  const std::string_view part = slice(bytes, offset, sizeof(T));
  std::memcpy(&value, part.data(), part.size());
  return value;
}

Header read_header(std::string_view fatbin) {
  const auto header = read<Header>(fatbin, 0);
  if (!fatbin.starts_with(kMagic) || header.header_size < sizeof(Header)) damaged();
  return header;
}

FatbinEntry read_entry(std::string_view bytes, const EntryHeader& header) {
  FatbinEntry entry;
  if (header.kind == kPtx) entry.kind = FatbinEntry::Kind::ptx;
  if (header.kind == kCubin) entry.kind = FatbinEntry::Kind::cubin;
  entry.arch = static_cast<int>(header.arch);
  if ((header.flags & kOneArchitecture) != 0) entry.suffix = "a";
  if ((header.flags & kOneFamily) != 0) entry.suffix = "f";
  if ((header.flags & kLz4) != 0) entry.compression = FatbinEntry::Compression::lz4;
  if ((header.flags & kZstd) != 0) entry.compression = FatbinEntry::Compression::zstd;
  entry.name = slice(bytes, header.name.offset, header.name.size);
  if (header.kind == kPtx && header.options_place != 0) {
    const auto place = read<TextPlace>(bytes, header.options_place);
    entry.options = slice(bytes, place.offset, place.size);
  }
  entry.stored = slice(bytes, header.header_size, header.padded_size);
  if (entry.compression != FatbinEntry::Compression::none) {
    entry.stored = slice(entry.stored, 0, header.compressed_size);
    entry.full_size = header.full_size;
  }
  return entry;
}

/// The most that the stored bytes could hold, so that a damaged size is refused before it takes memory.
uint64_t largest_content(const FatbinEntry& entry) {
  constexpr uint64_t kLz4Ratio = 255;
  constexpr uint64_t kZstdRatio = ZSTD_BLOCKSIZE_MAX / 4;  // A block of one repeated byte takes four.
  const uint64_t ratio = entry.compression == FatbinEntry::Compression::zstd ? kZstdRatio : kLz4Ratio;
  return std::min(kMaxContent, ratio * entry.stored.size());
}

std::string decompress(const FatbinEntry& entry) {
  if (entry.stored.size() > kMaxContent || entry.full_size > largest_content(entry)) damaged();
  std::string content(entry.full_size, '\0');
  const std::string_view stored = entry.stored;
  const size_t size =
      entry.compression == FatbinEntry::Compression::zstd
          ? ZSTD_decompress(content.data(), content.size(), stored.data(), stored.size())
          : static_cast<size_t>(LZ4_decompress_safe(stored.data(), content.data(), static_cast<int>(stored.size()),
                                                    static_cast<int>(content.size())));
  if (size != content.size()) damaged();
  return content;
}

}  // namespace

std::string FatbinEntry::content() const {
  std::string bytes = compression == Compression::none ? std::string(stored) : decompress(*this);
  if (kind == Kind::ptx) bytes.resize(std::strlen(bytes.c_str()));
  return bytes;
}

std::string FatbinEntry::target() const {
  return fmt::format("{}_{}{}", kind == Kind::cubin ? "sm" : kind == Kind::ptx ? "compute" : "lto", arch, suffix);
}

bool FatbinEntry::suits(int gpu_arch) const {
  if (kind == Kind::other || arch > gpu_arch) return false;
  if (suffix == "a") return arch == gpu_arch;
  return (kind == Kind::ptx && suffix.empty()) || arch / 10 == gpu_arch / 10;
}

std::vector<FatbinEntry> read_fatbin(std::string_view fatbin) {
  const Header header = read_header(fatbin);
  std::vector<FatbinEntry> entries;
  std::string_view rest = slice(fatbin, header.header_size, header.entries_size);
  while (!rest.empty()) {
    const auto entry = read<EntryHeader>(rest, 0);
    if (entry.header_size < sizeof(EntryHeader)) damaged();
    entries.push_back(read_entry(rest, entry));
    rest.remove_prefix(entry.header_size + entry.padded_size);
  }
  return entries;
}

std::string_view first_fatbin(std::string_view bytes) {
  const Header header = read_header(bytes);
  const std::string_view entries = slice(bytes, header.header_size, header.entries_size);
  return bytes.substr(0, header.header_size + entries.size());
}

std::vector<std::string_view> find_fatbins(std::string_view file) {
  std::vector<std::string_view> fatbins;
  for (size_t at = file.find(kMagic); at != std::string_view::npos; at = file.find(kMagic, at + 1)) {
    try {
      read_fatbin(file.substr(at));
      fatbins.push_back(first_fatbin(file.substr(at)));
    } catch (const BadInput&) {
      continue;  // Other data that happens to start like one.
    }
  }
  return fatbins;
}

}  // namespace ww::sass
