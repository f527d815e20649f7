#pragma once

#include <string>

namespace ww::bench {

/// Serves a program that has overwritten parts of its runtime's requests. For each request, the input has its place in
/// a list of valid ones, a count of patches, and for each of those an offset, a length and the bytes.
void serve_damaged_requests(const std::string& input);

}  // namespace ww::bench
