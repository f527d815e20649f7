#include "emulator/context.hpp"

#include <fmt/format.h>

namespace ww::emulator {

std::string Context::describe(const Step& step, int lane) const {
  const Dim3 thread = {warp->thread_index[0][lane], warp->thread_index[1][lane], warp->thread_index[2][lane]};
  return fmt::format("{}: thread {} of block {}", to_string(code.instruction_of(step).source), to_string(thread),
                     to_string(block_index));
}

}  // namespace ww::emulator
