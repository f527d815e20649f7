#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/dim3.hpp"
#include "base/error.hpp"
#include "emulator/code.hpp"
#include "emulator/step.hpp"

namespace ww::emulator {

/// The kernel did something that would fault or hang on a GPU.
struct KernelFault : BadInput {
  using BadInput::BadInput;
};

/// What an instruction can see: the running warp, its block and the device.
struct Context {
  explicit Context(const Code& kernel_code) : code(kernel_code), memory(kernel_code.memory()) {}

  const Row* rows(Source source) const { return files[static_cast<size_t>(source.file)] + source.row; }
  Row* result_rows(const Step& step) const { return warp->registers.data() + step.result; }
  Mask predicate(PredicateSource source) const {
    return warp->predicates[source.index] ^ (source.inverted ? kAllLanes : 0);
  }
  void set_predicate(uint8_t index, Mask value, Mask lanes) const {
    warp->predicates[index] = (warp->predicates[index] & ~lanes) | (value & lanes);
  }

  /// "file:line: thread (1, 0, 0) of block (2, 0, 0)"
  std::string describe(const Step& step, int lane) const;

  const Code& code;
  DeviceMemory& memory;
  Warp* warp = nullptr;
  std::array<const Row*, 3> files{};
  Dim3 block_index;
  uint64_t instructions = 0;  ///< Warp instructions that the block has executed; it serves as the clock.
  std::vector<std::byte> shared;
  uint32_t shared_start = 0;
  /// Set by an observer that has skipped work, after which addresses may be wrong through no fault of the kernel's.
  bool forgive_addresses = false;
  alignas(16) std::array<std::byte, 16> nowhere{};  ///< Where forgiven accesses go.
  std::vector<Row> scratch = std::vector<Row>(kMostSources);
  std::array<Row, 4> partial_result{};  ///< A result that only some lanes will keep.
};

/// Sees every instruction of the blocks that it is attached to.
class Observer {
 public:
  virtual ~Observer() = default;
  /// Called before instruction `pc` runs for `context.warp`. `lanes` are the active lanes whose guard holds.
  virtual void on_instruction(Context& context, uint32_t pc, Mask lanes) = 0;
};

}  // namespace ww::emulator
