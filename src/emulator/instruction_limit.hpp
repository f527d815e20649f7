#pragma once

#include <cstdint>

namespace ww::emulator {

/// A block that executes more warp instructions than this is taken to be in an endless loop.
constexpr uint64_t kDefaultInstructionLimit = 300'000'000;

/// Which loops a limit below the default ends. The second also spares those that jump back through a register.
enum class LimitedLoops : uint8_t { all, those_without_barriers };

}  // namespace ww::emulator
