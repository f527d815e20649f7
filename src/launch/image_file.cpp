#include "launch/image_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/arithmetic.hpp"
#include "base/document.hpp"
#include "base/error.hpp"
#include "base/number.hpp"
#include "base/text.hpp"
#include "launch/json_field.hpp"

namespace ww {
namespace {

using Json = nlohmann::ordered_json;

constexpr int64_t kLargestPiece = int64_t{1} << 38;
const std::vector<std::string> kRoles = {"buffer", "variable", "system"};
const std::vector<std::string> kAddressings = {"wrap", "clamp", "mirror", "border"};

std::string hex(uint64_t address) {
  return fmt::format("{:#x}", address);
}

uint64_t read_number(std::string_view text, int base, const JsonField& field) {
  const std::optional<uint64_t> number = number_in<uint64_t>(text, base);
  if (!number) field.fail("is not a well-formed number", "Capture the program again.");
  return *number;
}

uint64_t read_address(const JsonField& field) {
  const std::string text = field.string();
  return read_number(text.starts_with("0x") ? text.substr(2) : "", 16, field);
}

MemoryImage::Piece read_piece(const JsonField& field, const PackReader& pack) {
  field.allow_keys({"name", "role", "address", "bytes", "type", "chunks"});
  const Region region = {.name = field.at("name").string(),
                         .size = static_cast<uint64_t>(field.at("bytes").integer(0, kLargestPiece)),
                         .type = field.at("type").scalar_type(),
                         .role = static_cast<Region::Role>(field.at("role").choice(kRoles)),
                         .address = read_address(field.at("address"))};
  const std::string list = field.at("chunks").string();
  std::vector<uint64_t> chunks;
  for (const std::string_view chunk : split(list, ' ')) {
    if (!chunk.empty()) chunks.push_back(read_number(chunk, 10, field.at("chunks")));
  }
  if (chunks.size() != ceil_div(region.size, kChunkBytes) || region.size % size_of(region.type) != 0) {
    field.at("bytes").fail("does not match `chunks` and `type`", "Capture the program again.");
  }
  return {region, pack.fill_of(std::move(chunks), size_of(region.type))};
}

Texture read_texture(const JsonField& field) {
  const auto count = [&](const char* key, int64_t highest) {
    return static_cast<uint32_t>(field.at(key).integer(1, highest));
  };
  Texture texture = {.address = read_address(field.at("address")),
                     .type = field.at("type").scalar_type(),
                     .channels = count("channels", 4),
                     .width = static_cast<uint64_t>(field.at("width").integer(0, kLargestPiece)),
                     .height = count("height", INT32_MAX),
                     .depth = count("depth", INT32_MAX),
                     .pitch = static_cast<uint64_t>(field.at("pitch").integer(0, kLargestPiece)),
                     .normalised_coordinates = field.at("normalised_coordinates").boolean(),
                     .normalised_values = field.at("normalised_values").boolean(),
                     .interpolates = field.at("interpolates").boolean()};
  const std::vector<JsonField> addressing = field.at("addressing").elements();
  const std::vector<JsonField> border = field.at("border").elements();
  if (addressing.size() != texture.addressing.size() || border.size() != texture.border.size()) {
    field.fail("must have three `addressing` modes and four `border` words");
  }
  for (size_t i = 0; i < border.size(); ++i) {
    texture.border.at(i) = static_cast<uint32_t>(border[i].integer(0, UINT32_MAX));
    if (i < addressing.size())
      texture.addressing.at(i) = static_cast<Texture::Addressing>(addressing[i].choice(kAddressings));
  }
  return texture;
}

Json texture_json(uint32_t handle, const Texture& texture) {
  std::vector<std::string> addressing;
  addressing.reserve(texture.addressing.size());

  for (const Texture::Addressing mode : texture.addressing) {
    addressing.push_back(kAddressings.at(static_cast<size_t>(mode)));
  }
  return {{"handle", handle},
          {"address", hex(texture.address)},
          {"type", to_string(texture.type)},
          {"channels", texture.channels},
          {"width", texture.width},
          {"height", texture.height},
          {"depth", texture.depth},
          {"pitch", texture.pitch},
          {"addressing", addressing},
          {"border", texture.border},
          {"normalised_coordinates", texture.normalised_coordinates},
          {"normalised_values", texture.normalised_values},
          {"interpolates", texture.interpolates}};
}

}  // namespace

MemoryImage read_image(const Path& path) {
  const JsonField root = JsonField::parse(read_document(path), display_path(path), "docs/captures.md");
  if (root.at("version").integer(1) > kMemoryFileVersion) {
    throw Unsupported(fmt::format("{}: this is version {} of the memory file", root.where(), root.at("version").dump()),
                      "Use a later Warpwright.");
  }
  root.allow_keys({"version", "pack", "pieces", "variables", "textures", "heap", "heap_limit", "stack_limit"});
  const auto pack = std::make_shared<const PackReader>(path.parent_path() / root.at("pack").string());
  MemoryImage image;
  for (const JsonField& piece : root.at("pieces").elements()) {
    image.pieces.push_back(read_piece(piece, *pack));
  }
  for (const std::string& name : root.at("variables").keys()) {
    image.variables[name] = read_address(root.at("variables").at(name));
  }
  for (const JsonField& texture : root.at("textures").elements()) {
    image.textures[static_cast<uint32_t>(texture.at("handle").integer(1, UINT32_MAX))] = read_texture(texture);
  }
  image.heap = read_address(root.at("heap"));
  image.limits = {.stack_bytes = static_cast<uint32_t>(root.at("stack_limit").integer(0, 1 << 20)),
                  .heap_bytes = static_cast<uint64_t>(root.at("heap_limit").integer(0, kLargestPiece))};
  return image;
}

void write_image(const MemoryImage& image, const Path& path, PackWriter& pack) {
  Json root = {{"version", kMemoryFileVersion},
               {"pack", std::filesystem::proximate(pack.path(), path.parent_path()).string()},
               {"pieces", Json::array()},
               {"variables", Json::object()},
               {"textures", Json::array()},
               {"heap", hex(image.heap)},
               {"heap_limit", image.limits.heap_bytes},
               {"stack_limit", image.limits.stack_bytes}};
  for (const auto& [region, contents] : image.pieces) {
    const std::vector<uint64_t> chunks = pack.add(contents, region.size, size_of(region.type));
    root["pieces"].push_back({{"name", region.name},
                              {"role", kRoles.at(static_cast<size_t>(region.role))},
                              {"address", hex(region.address)},
                              {"bytes", region.size},
                              {"type", to_string(region.type)},
                              {"chunks", fmt::format("{}", fmt::join(chunks, " "))}});
  }
  for (const auto& [name, address] : image.variables) {
    root["variables"][name] = hex(address);
  }
  for (const auto& [handle, texture] : image.textures) {
    root["textures"].push_back(texture_json(handle, texture));
  }
  write_file(path, root.dump(1, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace ww
