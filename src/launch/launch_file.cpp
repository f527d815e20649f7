#include "launch/launch_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cctype>

#include <nlohmann/json.hpp>
#include <regex>
#include <set>

#include "base/absolute_path.hpp"
#include "base/cache.hpp"
#include "base/document.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "launch/buffer_views.hpp"
#include "launch/image_file.hpp"
#include "launch/launch_json.hpp"
#include "launch/npy.hpp"

namespace ww {
namespace {

constexpr int64_t kLargestBufferBytes = int64_t{1} << 38;

std::vector<JsonField> elements_of(const JsonField& parent, const std::string& key) {
  const std::optional<JsonField> list = parent.find(key);
  return list ? list->elements() : std::vector<JsonField>();
}

bool flag_of(const JsonField& parent, const std::string& key) {
  const std::optional<JsonField> flag = parent.find(key);
  return flag && flag->boolean();
}

Dim3 read_extent(const JsonField& field) {
  const std::vector<JsonField> sizes = field.is_array() ? field.elements() : std::vector{field};
  if (sizes.empty() || sizes.size() > 3) field.fail("must have one to three sizes", "Write it as [x, y, z].");
  Dim3 extent;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    extent[static_cast<int>(axis)] = static_cast<uint32_t>(sizes[axis].integer(1, INT32_MAX));
  }
  return extent;
}

/// Names become file names and macro names, so they are held to C's rules.
bool is_identifier(const std::string& name, std::string_view also_allowed = "") {
  return !name.empty() && std::ranges::all_of(name, [&](char letter) {
    const auto code = static_cast<unsigned char>(letter);
    return std::isalnum(code) != 0 || code >= 0x80 || letter == '_' || also_allowed.find(letter) != std::string::npos;
  });
}

std::string read_hex(const JsonField& field) {
  std::string digits = field.string();
  std::erase(digits, ' ');
  const bool is_hex = digits.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos;
  if (digits.empty() || digits.size() % 2 != 0 || !is_hex) {
    field.fail("is not a string of bytes",
               R"(Write two hexadecimal digits for each, lowest address first: "0000803f" is 1.0f.)");
  }
  std::string bytes;
  for (size_t at = 0; at < digits.size(); at += 2) {
    bytes += static_cast<char>(std::stoi(digits.substr(at, 2), nullptr, 16));
  }
  return bytes;
}

BufferView read_view(const JsonField& field) {
  constexpr int64_t kWidestTexel = 16;
  field.allow_keys({"name", "view_of", "texel_bytes", "row"});
  BufferView view = {field.at("view_of").string()};
  if (const auto bytes = field.find("texel_bytes")) {
    view.texel_bytes = static_cast<uint32_t>(bytes->integer(1, kWidestTexel));
    if (!std::has_single_bit(view.texel_bytes)) bytes->fail("must be 1, 2, 4, 8 or 16");
  }
  if (const auto row = field.find("row")) view.row = static_cast<uint32_t>(row->integer(1, INT32_MAX));
  return view;
}

Path find_file(const JsonField& field, const Path& folder) {
  const Path source = folder / field.string();
  std::error_code unreachable;
  if (!std::filesystem::is_regular_file(source, unreachable)) {
    field.fail(fmt::format("names {}, which is not a file", display_path(source)),
               "The path is relative to the launch file, with `/` between folders.");
  }
  return std::filesystem::canonical(source);
}

std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// The digest of a file's data goes wherever the launch is written, so that no cache takes other data for the same.
Fill read_fill(const JsonField& spec, const Argument& buffer, const Path& folder) {
  if (spec.at("kind").keyword() != "file") return {spec, buffer.type};
  spec.allow_keys({"kind", "path", "digest"});
  const Path path = find_file(spec.at("path"), folder);
  const NpyArray array = parse_npy(read_file(path), spec.where() + ": " + display_path(path));
  if (array.type != buffer.type || array.bytes.size() != buffer.bytes()) {
    spec.at("path").fail(
        fmt::format("has {} elements of {}, and the buffer has {} of {}", array.bytes.size() / size_of(array.type),
                    to_string(array.type), buffer.count, to_string(buffer.type)),
        "Correct `count` or `type`, or save the array with `astype`.");
  }
  const std::string whole =
      fmt::format(R"({{"kind": "file", "path": {}, "digest": "{}"}})", json_string(path), digest({array.bytes}));
  return {JsonField::parse(whole, display_path(path)), buffer.type};
}

Argument read_argument(const JsonField& field, const Path& folder) {
  field.allow_keys(
      {"name", "type", "value", "count", "fill", "output", "texture", "bytes", "view_of", "texel_bytes", "row"});
  Argument argument;
  argument.where = field.where();
  argument.name = field.at("name").string();
  if (!is_identifier(argument.name, ":")) field.at("name").fail("is not a C++ name", "Use letters, digits and `_`.");
  if (const std::optional<JsonField> bytes = field.find("bytes")) {
    if (field.keys().size() > 2) field.fail("has `bytes`, so it takes nothing else but a `name`");
    argument.raw = read_hex(*bytes);
    return argument;
  }
  if (field.find("view_of") || field.find("texel_bytes") || field.find("row")) {
    argument.type = ScalarType::u64;
    argument.view = read_view(field);
    return argument;
  }
  argument.type = field.at("type").scalar_type();
  argument.is_buffer = field.find("count").has_value();
  argument.output = flag_of(field, "output");
  argument.texture = flag_of(field, "texture");
  if (argument.is_buffer == field.find("value").has_value()) {
    field.fail("must have either `value` or `count`", "A scalar has a `value`; a buffer has a `count` and a `fill`.");
  }
  if (!argument.is_buffer) {
    if (field.find("fill") || argument.output || argument.texture) {
      field.fail("is a scalar, so it takes no `fill`, `output` or `texture`", "Give a `count` to make it a buffer.");
    }
    argument.bits = field.at("value").bits(argument.type);
    return argument;
  }
  if (argument.texture && size_of(argument.type) > sizeof(uint32_t)) {
    field.at("texture").fail("cannot hold " + to_string(argument.type), "Use a type of at most 32 bits.");
  }
  const int64_t most = kLargestBufferBytes / static_cast<int64_t>(size_of(argument.type));
  argument.count = static_cast<uint64_t>(field.at("count").integer(0, most));
  if (const std::optional<JsonField> fill = field.find("fill")) argument.fill = read_fill(*fill, argument, folder);
  return argument;
}

void read_arguments(const JsonField& root, LaunchFile& launch) {
  std::set<std::string> names;
  for (const std::string key : {"args", "globals"}) {
    for (const JsonField& field : elements_of(root, key)) {
      Argument argument = read_argument(field, launch.path.parent_path());
      if (!names.insert(argument.name).second) field.fail("repeats the name `" + argument.name + "`", "Rename one.");
      if (argument.view && !buffer_behind(launch, argument.view->of)) {
        field.at("view_of").fail("does not name an earlier argument that is the start of a buffer");
      }
      if (argument.view && (key == "args") != (argument.view->texel_bytes > 0)) {
        field.fail("must have `texel_bytes` if it is an argument, and only then", "A global is a plain copy.");
      }
      if (key == "globals" && !argument.view && (!argument.is_buffer || argument.texture)) {
        field.fail("must be a plain buffer", R"(For one value, use "count": 1 and a `constant` fill.)");
      }
      (key == "args" ? launch.args : launch.globals).push_back(std::move(argument));
    }
  }
}

void read_defines(const JsonField& field, LaunchFile& launch) {
  for (const std::string& name : field.keys()) {
    const JsonField value = field.at(name);
    if (!is_identifier(name)) value.fail("is not a macro name", "Use letters, digits and `_`.");
    const std::string text = value.is_string() ? value.string() : value.dump();
    if (!value.is_string() && text != "true" && text != "false") value.real();
    launch.defines.emplace_back(name, text);
  }
}

/// nvcc would take all of "-DA=1 -DB=2" as one macro, and " dir" as a folder's name, without a word.
void require_one_word(const JsonField& flag) {
  // With `.*`, a long flag would overflow the stack.
  static const std::regex kSecondWord(R"(^-[DUI]\s|\s--?[A-Za-z])");
  const std::string word = flag.string();
  if (is_among(word.substr(0, 2), {"-D", "-U", "-I"}) && std::regex_search(word, kSecondWord)) {
    flag.fail("holds several words", R"(Give each its own string, as in ["-I", "include", "-DA=1"].)");
  }
}

/// Joins each include option to its folder, as -I/absolute/path, so that the flags hold from any folder.
std::vector<std::string> read_flags(const std::vector<JsonField>& fields, const Path& folder) {
  std::vector<std::string> flags;
  for (size_t i = 0; i < fields.size(); ++i) {
    require_one_word(fields[i]);
    std::string flag = fields[i].string();
    if ((flag == "-I" || flag == "--include-path") && i + 1 < fields.size()) flag = "-I" + fields[++i].string();
    if (flag.starts_with("-I=") || flag.starts_with("--include-path=")) flag = "-I" + flag.substr(flag.find('=') + 1);
    if (flag.starts_with("-I")) flag = "-I" + (folder / flag.substr(2)).lexically_normal().string();
    flags.push_back(flag);
  }
  return flags;
}

/// Compact JSON, with a space after each separator.
std::string spaced(const std::string& json) {
  std::string text;
  for (const char letter : json) {
    text += letter;
    if (letter == ',' || letter == ':') text += ' ';
  }
  return text;
}

std::string format_view(const std::string& name, const BufferView& view) {
  std::string text = fmt::format(R"({{"name": {}, "view_of": {})", json_string(name), json_string(view.of));
  if (view.texel_bytes > 0) text += fmt::format(R"(, "texel_bytes": {})", view.texel_bytes);
  if (view.row > 0) text += fmt::format(R"(, "row": {})", view.row);
  return text + "}";
}

std::string format_fill(const Fill& fill, const Path& folder) {
  if (!fill.spec().starts_with(R"({"kind":"file")")) return spaced(fill.spec());
  nlohmann::ordered_json spec = nlohmann::ordered_json::parse(fill.spec());
  spec["path"] = std::filesystem::proximate(spec["path"].get<std::string>(), folder).string();
  return spec.dump();
}

std::string format_argument(const Argument& argument, const Path& folder) {
  if (argument.view) return format_view(argument.name, *argument.view);
  if (!argument.raw.empty()) {
    const std::vector<uint8_t> bytes(argument.raw.begin(), argument.raw.end());
    return fmt::format(R"({{"name": {}, "bytes": "{:02x}"}})", json_string(argument.name), fmt::join(bytes, ""));
  }
  std::string text =
      fmt::format(R"({{"name": {}, "type": "{}", )", json_string(argument.name), to_string(argument.type));
  if (!argument.is_buffer) {
    std::string value = format_bits(argument.type, argument.bits);
    // JSON has no infinity or NaN, and reads -0 as an integer.
    if (value.ends_with("inf") || value == "nan") value = json_string(value);
    return text + fmt::format(R"("value": {}}})", value == "-0" ? "-0.0" : value);
  }
  text += fmt::format(R"("count": {})", argument.count);
  if (!argument.fill.is_zero()) text += R"(, "fill": )" + format_fill(argument.fill, folder);
  if (argument.output) text += R"(, "output": true)";
  if (argument.texture) text += R"(, "texture": true)";
  return text + "}";
}

std::string format_arguments(const char* key, const std::vector<Argument>& arguments, const Path& folder) {
  std::vector<std::string> lines;
  std::ranges::transform(arguments, std::back_inserter(lines),
                         [&](const Argument& each) { return format_argument(each, folder); });
  return fmt::format("\"{}\": [\n    {}\n  ]", key, fmt::join(lines, ",\n    "));
}

}  // namespace

std::vector<const Argument*> LaunchFile::outputs() const {
  std::vector<const Argument*> marked;
  for (const std::vector<Argument>* list : {&args, &globals}) {
    for (const Argument& argument : *list) {
      if (argument.output) marked.push_back(&argument);
    }
  }
  return marked;
}

std::string LaunchFile::where(const std::string& key) const {
  const auto location = key_locations.find(key);
  return location == key_locations.end() ? display_path(path) : location->second;
}

LaunchFile read_launch_file(const Path& path) {
  if (path.extension() == ".cu") {
    throw BadInput(path.string() + " is CUDA source, not a launch file",
                   "`warpwright init " + path.string() + "` writes one.");
  }
  if (std::error_code absent; std::filesystem::is_directory(path / "launches", absent)) {
    throw BadInput(
        path.string() + " is a folder, not a launch file",
        "Name a file in its `launches`. `predict`, `explain` and `tune` take a whole capture, with its capture.json.");
  }
  return launch_file_from(JsonField::parse(read_document(path), display_path(path)), path);
}

LaunchFile launch_file_from(const JsonField& root, const Path& path) {
  if (const auto version = root.find("version"); version && version->integer(1) > kLaunchFileVersion) {
    throw Unsupported(fmt::format("{}: this is version {} of the launch file", version->where(), version->dump()),
                      "Use a later Warpwright.");
  }
  root.allow_keys({"version", "source", "kernel", "defines", "flags", "grid", "block", "shared_bytes", "args",
                   "globals", "cooperative", "cubin", "source_digest", "memory"});

  LaunchFile launch;
  std::error_code is_pipe;
  launch.path = std::filesystem::canonical(path, is_pipe);
  if (is_pipe) launch.path = absolute_path(path);
  const Path folder = launch.path.parent_path();
  if (const auto cubin = root.find("cubin")) launch.cubin = find_file(*cubin, folder);
  if (launch.cubin.empty() || root.find("source")) launch.source = find_file(root.at("source"), folder);
  const std::optional<JsonField> compiled = root.find("source_digest");
  if (compiled && !launch.source.empty() && compiled->string() != digest({read_file(launch.source)}))
    launch.cubin.clear();
  if (const auto memory = root.find("memory")) {
    launch.image_path = find_file(*memory, folder);
    launch.image = std::make_shared<const MemoryImage>(read_image(launch.image_path));
  }
  launch.cooperative = flag_of(root, "cooperative");
  launch.kernel = root.at("kernel").string();
  if (const auto defines = root.find("defines")) read_defines(*defines, launch);
  launch.flags = read_flags(elements_of(root, "flags"), folder);
  launch.grid = read_extent(root.at("grid"));
  launch.block = read_extent(root.at("block"));
  if (const auto bytes = root.find("shared_bytes")) {
    launch.shared_bytes = static_cast<uint32_t>(bytes->integer(0, INT32_MAX));
  }
  read_arguments(root, launch);
  for (const std::string& key : root.keys()) {
    launch.key_locations[key] = root.at(key).where();
  }
  return launch;
}

std::string format_launch_file(const LaunchFile& launch, const Path& folder) {
  const auto relative = [&](const Path& path) { return std::filesystem::proximate(path, folder).string(); };
  std::vector<std::string> lines = {fmt::format(R"("version": {})", kLaunchFileVersion)};
  if (!launch.source.empty()) lines.push_back(R"("source": )" + json_string(relative(launch.source)));
  if (!launch.cubin.empty()) lines.push_back(R"("cubin": )" + json_string(relative(launch.cubin)));
  if (!launch.cubin.empty() && !launch.source.empty()) {
    lines.push_back(R"("source_digest": )" + json_string(digest({read_file(launch.source)})));
  }
  lines.push_back(R"("kernel": )" + json_string(launch.kernel));
  std::vector<std::string> defines;
  defines.reserve(launch.defines.size());
  for (const auto& [name, value] : launch.defines) {
    defines.push_back(json_string(name) + ": " + json_string(value));
  }
  if (!defines.empty()) lines.push_back(fmt::format(R"("defines": {{{}}})", fmt::join(defines, ", ")));
  std::vector<std::string> flags;
  flags.reserve(launch.flags.size());
  for (const std::string& flag : launch.flags) {
    flags.push_back(json_string(flag.starts_with("-I") ? "-I" + relative(flag.substr(2)) : flag));
  }
  if (!flags.empty()) lines.push_back(fmt::format(R"("flags": [{}])", fmt::join(flags, ", ")));
  lines.push_back(fmt::format(R"("grid": [{}, {}, {}])", launch.grid.x, launch.grid.y, launch.grid.z));
  lines.push_back(fmt::format(R"("block": [{}, {}, {}])", launch.block.x, launch.block.y, launch.block.z));
  if (launch.shared_bytes > 0) lines.push_back(fmt::format(R"("shared_bytes": {})", launch.shared_bytes));
  if (launch.cooperative) lines.emplace_back(R"("cooperative": true)");
  if (launch.image) lines.push_back(R"("memory": )" + json_string(relative(launch.image_path)));
  if (!launch.args.empty()) lines.push_back(format_arguments("args", launch.args, folder));
  if (!launch.globals.empty()) lines.push_back(format_arguments("globals", launch.globals, folder));
  return fmt::format("{{\n  {}\n}}\n", fmt::join(lines, ",\n  "));
}

}  // namespace ww
