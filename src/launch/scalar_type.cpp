#include "launch/scalar_type.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

#include "base/half.hpp"

namespace ww {
namespace {

struct TypeInfo {
  std::array<std::string_view, 5> names;
  size_t size;
};

constexpr std::array<TypeInfo, 11> kTypes = {{
    {{"i8", "int8", "int8_t", "char"}, 1},
    {{"u8", "uint8", "uint8_t", "unsigned char", "bool"}, 1},
    {{"i16", "int16", "int16_t", "short"}, 2},
    {{"u16", "uint16", "uint16_t", "unsigned short"}, 2},
    {{"i32", "int32", "int32_t", "int"}, 4},
    {{"u32", "uint32", "uint32_t", "unsigned", "unsigned int"}, 4},
    {{"i64", "int64", "int64_t", "long", "long long"}, 8},
    {{"u64", "uint64", "uint64_t", "size_t", "unsigned long long"}, 8},
    {{"f16", "float16", "half"}, 2},
    {{"f32", "float32", "float"}, 4},
    {{"f64", "float64", "double"}, 8},
}};

const TypeInfo& info(ScalarType type) {
  return kTypes[static_cast<size_t>(type)];
}

char kind_letter(ScalarType type) {
  return info(type).names[0][0];
}

int64_t sign_extended(ScalarType type, uint64_t bits) {
  const size_t unused = 64 - 8 * size_of(type);
  return static_cast<int64_t>(bits << unused) >> unused;
}

uint64_t zero_extended(ScalarType type, uint64_t bits) {
  const size_t unused = 64 - 8 * size_of(type);
  return bits << unused >> unused;
}

}  // namespace

size_t size_of(ScalarType type) {
  return info(type).size;
}

bool is_float(ScalarType type) {
  return kind_letter(type) == 'f';
}

bool is_signed(ScalarType type) {
  return kind_letter(type) != 'u';
}

std::string to_string(ScalarType type) {
  return std::string(info(type).names[0]);
}

std::string numpy_code(ScalarType type) {
  return fmt::format("{}{}{}", size_of(type) == 1 ? '|' : '<', kind_letter(type), size_of(type));
}

std::optional<ScalarType> scalar_type_named(const std::string& name) {
  for (size_t i = 0; i < kTypes.size() && !name.empty(); ++i) {
    if (std::ranges::count(kTypes[i].names, name) > 0) return static_cast<ScalarType>(i);
  }
  return std::nullopt;
}

std::vector<std::string> scalar_type_names() {
  std::vector<std::string> names;
  names.reserve(kTypes.size());
  for (const TypeInfo& type : kTypes) {
    names.emplace_back(type.names[0]);
  }
  return names;
}

uint64_t bits_from_integer(ScalarType type, int64_t value) {
  if (type == ScalarType::f32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  return is_float(type) ? bits_from_real(type, static_cast<double>(value)) : static_cast<uint64_t>(value);
}

uint64_t bits_from_real(ScalarType type, double value) {
  switch (type) {
    case ScalarType::f16:
      return to_half(value);
    case ScalarType::f32:
      return std::bit_cast<uint32_t>(static_cast<float>(value));
    case ScalarType::f64:
      return std::bit_cast<uint64_t>(value);
    default:
      if (value >= 0x1p63) return value >= 0x1p64 ? UINT64_MAX : static_cast<uint64_t>(value);
      return static_cast<uint64_t>(static_cast<int64_t>(std::max(value, -0x1p63)));
  }
}

double real_from_bits(ScalarType type, uint64_t bits) {
  if (type == ScalarType::f16) return half_to_float(static_cast<uint16_t>(bits));
  if (type == ScalarType::f32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (type == ScalarType::f64) return std::bit_cast<double>(bits);
  if (is_signed(type)) return static_cast<double>(sign_extended(type, bits));
  return static_cast<double>(zero_extended(type, bits));
}

std::string format_bits(ScalarType type, uint64_t bits) {
  if (type == ScalarType::f64) return fmt::format("{}", real_from_bits(type, bits));
  if (is_float(type)) return fmt::format("{}", static_cast<float>(real_from_bits(type, bits)));
  return is_signed(type) ? std::to_string(sign_extended(type, bits)) : std::to_string(zero_extended(type, bits));
}

}  // namespace ww
