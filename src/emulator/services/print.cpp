// Device-side printf. The compiler packs the arguments into a buffer, each at its own alignment.

#include "base/arithmetic.hpp"
#include "emulator/services/call.hpp"
#include "emulator/services/print_format.hpp"

namespace ww::emulator {
namespace {

class Arguments : public PrintedValues {
 public:
  Arguments(const Call& call, uint64_t address) : call_(call), address_(address) {}

  int32_t next_word() override { return next<int32_t>(); }
  uint64_t next_pair() override { return next<uint64_t>(); }
  std::string string_at(uint64_t address, size_t longest) const override { return call_.string_at(address, longest); }
  uint64_t count() const { return count_; }

 private:
  template <typename T>
  T next() {
    address_ = round_up(address_, sizeof(T)) + sizeof(T);
    ++count_;
    return call_.read<T>(address_ - sizeof(T));
  }

  const Call& call_;
  uint64_t address_;
  uint64_t count_ = 0;
};

}  // namespace

/// Gives the number of arguments, as on a GPU.
uint64_t print_formatted(Call& call) {
  const uint64_t address = call.pair();
  if (address == 0) return UINT32_MAX;
  const std::string format = call.string_at(address);
  Arguments arguments(call, call.pair());
  call.context().effects.printed += printed_text(format, arguments);
  return arguments.count();
}

}  // namespace ww::emulator
