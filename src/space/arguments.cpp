#include "space/arguments.hpp"

#include <fmt/format.h>

#include <cstring>

#include "base/error.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"

namespace ww::space {
namespace {

constexpr const char* kUseALaunchFile = "Also give a launch file; its arguments are then used: docs/spaces.md.";

struct ElementType {
  ScalarType scalar = ScalarType::u8;
  int64_t lanes = 1;
};

std::string word_of(const JsonField& field, const std::string& key, const std::string& otherwise) {
  const std::optional<JsonField> word = field.find(key);
  return word ? word->string() : otherwise;
}

/// In T1, `float16` is sixteen floats.
ElementType type_of(const JsonField& field) {
  const std::string name = required_member(field, "Type").keyword();
  if (name == "custom") return {ScalarType::u8, required_member(field, "TypeSize").integer(1, 1 << 20)};
  for (const std::string scalar : {"half", "float", "double"}) {
    for (const int lanes : {2, 4, 8, 16}) {
      if (name == scalar + std::to_string(lanes)) return {*scalar_type_named(scalar), lanes};
    }
  }
  if (const std::optional<ScalarType> scalar = scalar_type_named(name)) return {*scalar, 1};
  field.at("Type").fail("is `" + name + "`, which is not a type", suggest(name, scalar_type_names()));
}

uint64_t bits_of(const Value& value, ScalarType type) {
  return value.as<int64_t>() != nullptr ? bits_from_integer(type, value.integer()) : bits_from_real(type, value.real());
}

/// A fill as a launch file would spell it, with any error on the line of `field`.
Fill standard_fill(const std::string& members, const JsonField& field, ScalarType type) {
  try {
    return {JsonField::parse("{" + members + "}", "its fill"), type};
  } catch (const BadInput& error) {
    field.fail(fmt::format("has a `FillValue` that does not suit its type: {}", error.what()), error.fix());
  }
}

Fill generated_fill(const JsonField& source, ScalarType type) {
  const Expression element = expression_of(source, {.variables = {"i"}});
  return Fill([=](uint64_t first, size_t count, std::byte* out) {
    List index(1);
    for (size_t i = 0; i < count; ++i) {
      index[0].data = static_cast<int64_t>(first + i);
      const uint64_t bits = bits_of(element.evaluate(index), type);
      std::memcpy(out + i * size_of(type), &bits, size_of(type));
    }
  });
}

struct Contents {
  Fill fill;
  uint64_t most_bytes = UINT64_MAX;
};

Contents file_contents(const Path& path, ScalarType type) {
  const auto bytes = std::make_shared<const std::string>(read_file(path));
  const auto copy = [bytes, size = size_of(type)](uint64_t first, size_t count, std::byte* out) {
    std::memcpy(out, bytes->data() + first * size, count * size);
  };
  return {Fill(copy), bytes->size()};
}

Contents contents_of(const JsonField& field, ScalarType type, size_t number, const Path& folder) {
  const std::vector<std::string> kinds = {"Constant", "Random", "Generator", "BinaryRaw"};
  const std::string kind = known_spelling(word_of(field, "FillType", "Constant"), kinds);
  const std::optional<JsonField> value = field.find("FillValue");
  if (kind == "Constant") {
    if (!value || value->bits(type) == 0) return {};
    return {standard_fill(R"("kind": "constant", "value": )" + value->dump(), field, type)};
  }
  if (kind == "Random") {
    const std::optional<JsonField> seed = field.find("RandomSeed");
    const JsonField high = value || !is_float(type) ? required_member(field, "FillValue") : JsonField::parse("1", "");
    return {standard_fill(fmt::format(R"("kind": "uniform", "low": 0, "high": {}, "seed": {})", high.dump(),
                                      seed ? seed->integer(0) : static_cast<int64_t>(number)),
                          field, type)};
  }
  if (kind == "Generator") return {generated_fill(required_member(field, "DataSource"), type)};
  if (kind == "BinaryRaw") return file_contents(folder / required_member(field, "DataSource").string(), type);
  if (kind != "Script" && kind != "BinaryHDF") {
    field.at("FillType").fail("is not a kind of fill", suggest(kind, kinds));
  }
  throw Unsupported(fmt::format("{}: a `FillType` of {} is not supported", field.where(), kind), kUseALaunchFile);
}

ArgumentMaker scalar_maker(const JsonField& field, Argument argument, const Scope& scope) {
  const JsonField value = required_member(field, "FillValue");
  if (!value.is_string()) argument.bits = value.bits(argument.type);
  const std::optional<Expression> computed =
      value.is_string() ? std::optional(expression_of(value, scope)) : std::nullopt;
  return [argument = std::move(argument), computed](const Configuration& configuration, LaunchFile& launch) {
    launch.args.push_back(argument);
    if (computed) launch.args.back().bits = bits_of(computed->evaluate(configuration), argument.type);
  };
}

ArgumentMaker shared_memory_maker(const Expression& size, int64_t element_bytes) {
  return [=](const Configuration& configuration, LaunchFile& launch) {
    const int64_t room = INT32_MAX - int64_t{launch.shared_bytes};
    launch.shared_bytes += static_cast<uint32_t>(size.integer(configuration, 0, room / element_bytes) * element_bytes);
  };
}

ArgumentMaker read_argument(const JsonField& field, size_t number, const Scope& scope, const Path& folder) {
  constexpr int64_t kLargestBufferBytes = int64_t{1} << 38;
  const ElementType type = type_of(field);
  const auto element_bytes = static_cast<int64_t>(size_of(type.scalar)) * type.lanes;
  const std::vector<std::string> memories = {"Scalar", "Vector", "Local", "Symbol"};
  const std::string memory = known_spelling(required_member(field, "MemoryType").string(), memories);
  Argument argument;
  argument.name = word_of(field, "Name", fmt::format("argument{}", number));
  argument.type = type.scalar;
  argument.where = field.where();
  if (memory == "Scalar" && type.lanes == 1) return scalar_maker(field, argument, scope);
  if (memory == "Scalar")
    throw Unsupported(field.where() + ": a scalar of several numbers is not supported", kUseALaunchFile);
  if (memory != "Vector" && memory != "Symbol" && memory != "Local") {
    field.at("MemoryType").fail("is not a kind of memory", suggest(memory, memories));
  }
  const Expression size = expression_of(required_member(field, "Size"), scope);
  if (memory == "Local") return shared_memory_maker(size, element_bytes);

  const Contents contents = contents_of(field, type.scalar, number, folder);
  argument.is_buffer = true;
  argument.fill = contents.fill;
  argument.output = as_keyword(word_of(field, "AccessType", "")) != "readonly";
  const bool is_passed = memory == "Vector";
  // Kernel Tuner both passes such an argument, and copies it to the variable of its name.
  const bool is_global = memory == "Symbol" || as_keyword(word_of(field, "MemType", "")) == "constant";
  return [=](const Configuration& configuration, LaunchFile& launch) {
    Argument buffer = argument;
    buffer.count = size.integer(configuration, 0, kLargestBufferBytes / element_bytes) * type.lanes;
    if (buffer.bytes() > contents.most_bytes) {
      field.fail(fmt::format("needs {} bytes, and its `DataSource` has {}", buffer.bytes(), contents.most_bytes),
                 "Correct its `Size` or `Type`.");
    }
    if (is_global) launch.globals.push_back(buffer);
    if (is_passed) launch.args.push_back(std::move(buffer));
  };
}

}  // namespace

std::vector<ArgumentMaker> read_arguments(const std::vector<JsonField>& fields, const Scope& scope,
                                          const Path& folder) {
  std::vector<ArgumentMaker> makers;
  makers.reserve(fields.size());
  for (const JsonField& field : fields) {
    makers.push_back(read_argument(field, makers.size() + 1, scope, folder));
  }
  return makers;
}

}  // namespace ww::space
