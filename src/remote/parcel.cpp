#include "remote/parcel.hpp"

#include <fmt/format.h>

#include <charconv>

#include "base/cache.hpp"
#include "base/number.hpp"

// After the first line come the files, then CBOR that has the body and their sizes, and then the size of that.
namespace ww::remote {
namespace {

constexpr size_t kSizeDigits = 16;

std::string heading() {
  return fmt::format("warpwright-parcel {} ", kFormatVersion);
}

std::string first_line_for(std::string_view contents) {
  return fmt::format("{}{} {}\n", heading(), contents.size(), digest({contents}));
}

std::string cbor_of(const Json& json) {
  std::string bytes;
  Json::to_cbor(json, bytes);
  return bytes;
}

}  // namespace

std::string seal(const Parcel& parcel) {
  std::string contents;
  std::map<std::string, size_t> sizes;
  for (const auto& [name, bytes] : parcel.files) {
    contents += bytes;
    sizes[name] = bytes.size();
  }
  const std::string index = cbor_of({{"body", parcel.body}, {"sizes", sizes}});
  contents += index + fmt::format("{:0{}}", index.size(), kSizeDigits);
  return first_line_for(contents) + contents;
}

std::optional<size_t> size_after(std::string_view line) {
  if (!line.starts_with(heading())) return std::nullopt;
  line.remove_prefix(heading().size());
  size_t size = 0;
  if (std::from_chars(line.begin(), line.end(), size).ec != std::errc()) return std::nullopt;
  return size;
}

std::optional<Parcel> unseal(std::string_view sealed) {
  std::string_view contents = sealed.substr(sealed.find('\n') + 1);
  if (contents.size() < kSizeDigits || !sealed.starts_with(first_line_for(contents))) return std::nullopt;
  const std::optional<size_t> index_size = number_in<size_t>(contents.substr(contents.size() - kSizeDigits));
  contents.remove_suffix(kSizeDigits);
  if (!index_size || *index_size > contents.size()) return std::nullopt;
  try {
    const Json index = Json::from_cbor(contents.substr(contents.size() - *index_size));
    contents.remove_suffix(*index_size);
    Parcel parcel;
    parcel.body = index.at("body");
    for (const auto& [name, size] : index.at("sizes").get<std::map<std::string, size_t>>()) {
      if (size > contents.size()) return std::nullopt;
      parcel.files[name] = contents.substr(0, size);
      contents.remove_prefix(size);
    }
    return parcel;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

std::string digest_of(const Json& json) {
  return digest({cbor_of(json)});
}

}  // namespace ww::remote
