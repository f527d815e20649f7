#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ww {

enum class ScalarType { i8, u8, i16, u16, i32, u32, i64, u64, f16, f32, f64 };

size_t size_of(ScalarType type);
bool is_float(ScalarType type);
bool is_signed(ScalarType type);
std::string to_string(ScalarType type);
/// NumPy's name, such as `<f4`.
std::string numpy_code(ScalarType type);

/// Takes `f32`, and also C's and NumPy's names for it.
std::optional<ScalarType> scalar_type_named(const std::string& name);
std::vector<std::string> scalar_type_names();

/// The bits of a value after conversion to `type`, as a C cast gives them. Only the low `size_of(type)` bytes count.
uint64_t bits_from_integer(ScalarType type, int64_t value);
uint64_t bits_from_real(ScalarType type, double value);
/// The shortest text that reads back as the same value.
std::string format_bits(ScalarType type, uint64_t bits);
/// Exact, except for 64-bit integers above 2^53.
double real_from_bits(ScalarType type, uint64_t bits);

}  // namespace ww
