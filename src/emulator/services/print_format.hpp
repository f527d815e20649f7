#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ww::emulator {

/// The arguments of one call of printf.
class PrintedValues {
 public:
  virtual ~PrintedValues() = default;

  virtual int32_t next_word() = 0;
  virtual uint64_t next_pair() = 0;
  virtual std::string string_at(uint64_t address, size_t longest) const = 0;
};

/// As a GPU prints it. Throws Unsupported for a field of more than a million letters.
std::string printed_text(std::string_view format, PrintedValues& values);

}  // namespace ww::emulator
