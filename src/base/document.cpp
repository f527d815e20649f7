#include "base/document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ww {
namespace {

std::string from_utf16(std::string_view bytes, const Path& path) {
  const size_t low = bytes.starts_with("\xff") ? 0 : 1;
  std::u16string units;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    units +=
        static_cast<char16_t>(static_cast<uint8_t>(bytes[at + low]) | static_cast<uint8_t>(bytes[at + 1 - low]) << 8);
  }
  try {
    return Path(units).string();
  } catch (const std::filesystem::filesystem_error&) {
    throw BadInput(display_path(path) + " is not valid UTF-16", "Save it as UTF-8.");
  }
}

/// Several CRs before an LF, as Windows leaves after a second conversion, end one line.
void end_lines_with_lf(std::string& text) {
  for (size_t first = text.find('\r'); first != std::string::npos;) {
    const size_t end = std::min(text.find_first_not_of('\r', first), text.size());
    if (text[end] != '\n') std::fill_n(&text[first], end - first, '\n');
    first = text.find('\r', end);
  }
}

/// As a file is pasted from a page or a chat. Its two lines become empty.
void remove_fence(std::string& text) {
  constexpr std::string_view kFence = "```";
  const std::string_view content = trim(text);
  if (!content.starts_with(kFence) || !content.ends_with("\n```")) return;
  text.erase(text.rfind(kFence));
  const size_t opening = text.find(kFence);
  text.erase(opening, text.find('\n', opening) - opening);
}

}  // namespace

std::string read_document_bytes(const Path& path) {
  std::error_code has_no_size;
  const size_t size = std::filesystem::file_size(path, has_no_size);
  if (!has_no_size) require_document_size(size, path);
  if (!std::filesystem::is_other(path, has_no_size)) return read_file(path);

  // A pipe or a device, which may never end.
  std::ifstream stream(path, std::ios::binary);
  if (!stream) return read_file(path);  // For its error.
  std::string text;
  std::array<char, 1 << 16> piece{};
  while (stream.read(piece.data(), piece.size()).gcount() > 0) {
    require_document_size(text.size() + stream.gcount(), path);
    text.append(piece.data(), stream.gcount());
  }
  if (stream.bad()) throw BadInput("cannot read all of " + path.string());
  return text;
}

std::string document_text(std::string bytes, const Path& path) {
  constexpr std::string_view kByteOrderMark = "\ufeff";
  const bool is_utf16 = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  std::string text = is_utf16 ? from_utf16(bytes, path) : std::move(bytes);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  end_lines_with_lf(text);
  remove_fence(text);
  return text;
}

std::string read_document(const Path& path) {
  return document_text(read_document_bytes(path), path);
}

void require_document_size(size_t bytes, const Path& path) {
  if (bytes <= kLargestDocument) return;
  throw BadInput(
      fmt::format("{} holds over {} GiB, the limit for a file of text", display_path(path), kLargestDocument >> 30),
      "Check the path.");
}

}  // namespace ww
