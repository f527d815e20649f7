#pragma once

#include "base/files.hpp"

namespace ww {

constexpr size_t kLargestDocument = size_t{1} << 30;

/// A user's file, as it is. Throws BadInput if it cannot be read or is over the limit, so that a data file or a device
/// that was named by mistake does not fill memory.
std::string read_document_bytes(const Path& path);

/// The text that a parser should see, line for line: UTF-8 for UTF-16, no byte-order mark, LF for a lone CR, and no
/// Markdown fence around it.
std::string document_text(std::string bytes, const Path& path);

/// A user's file of text, which is to be parsed: both of the above.
std::string read_document(const Path& path);

/// Throws BadInput if so many bytes of it are over the limit.
void require_document_size(size_t bytes, const Path& path);

}  // namespace ww
