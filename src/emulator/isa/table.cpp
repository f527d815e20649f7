#include "emulator/isa/table.hpp"

namespace ww::emulator {

const OpcodeTable& opcode_table() {
  static const OpcodeTable kTable = [] {
    OpcodeTable table;
    for (const auto group : {integer_opcodes, logic_opcodes, floating_opcodes, half_opcodes, conversion_opcodes,
                             memory_opcodes, atomic_opcodes, warp_opcodes, tensor_opcodes, control_opcodes}) {
      table.merge(group());
    }
    return table;
  }();
  return kTable;
}

}  // namespace ww::emulator
