#include "launch/npy.hpp"

#include <fmt/format.h>

#include "base/arithmetic.hpp"

namespace ww {

void write_npy(const Path& path, ScalarType type, std::span<const std::byte> data) {
  constexpr size_t kPrefixBytes = 10;
  constexpr size_t kAlignment = 64;
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({},), }}", numpy_code(type),
                                   data.size() / size_of(type));
  header.resize(round_up(kPrefixBytes + header.size() + 1, kAlignment) - kPrefixBytes, ' ');
  header.back() = '\n';

  std::string prefix = "\x93NUMPY";
  prefix += {1, 0, static_cast<char>(header.size() & 0xff), static_cast<char>(header.size() >> 8)};
  write_file_parts(path, {prefix, header, {reinterpret_cast<const char*>(data.data()), data.size()}});
}

}  // namespace ww
