#include "emulator/code.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "emulator/context.hpp"
#include "emulator/decoder.hpp"
#include "emulator/isa/table.hpp"

namespace ww::emulator {

Code::Code(const Launch& launch, const sass::Program& program, DeviceMemory& memory)
    : launch_(launch), program_(program), memory_(memory), literals_(kWidestOperand, Row{}) {
  literal_rows_[0] = 0;
  std::array<int, 2> highest = {0, 0};  // of registers, and of uniform registers
  for (const sass::Instruction& instruction : program.instructions) {
    for (const sass::Operand& operand : instruction.operands) {
      int& of_kind = highest[operand.uniform ? 1 : 0];
      if (operand.index != sass::kZeroRegister) of_kind = std::max(of_kind, operand.index);
      if (operand.uniform_register != sass::kZeroRegister) highest[1] = std::max(highest[1], operand.uniform_register);
    }
  }
  discard_row_ = static_cast<uint16_t>(highest[0] + kWidestOperand);
  row_count_ = static_cast<uint16_t>(first_uniform_row() + highest[1] + kWidestOperand);

  const OpcodeTable table = opcode_table();
  for (const sass::Instruction& instruction : program.instructions) {
    Decoder decoder(*this, instruction);
    try {
      const auto entry = table.find(instruction.opcode);
      if (entry == table.end()) Decoder::refuse("the instruction " + instruction.opcode);
      entry->second(decoder);
      steps_.push_back(decoder.finish());
    } catch (const Decoder::Refusal& refusal) {
      refusals_[steps_.size()] = refusal.what();
      Step& step = steps_.emplace_back();
      step.guard = Decoder::predicate_source(instruction.guard);
      step.run = refuse;
    }
    const Space space = steps_.back().access.space;
    uses_local_memory_ = uses_local_memory_ || space == Space::local || space == Space::generic;
  }
}

uint16_t Code::row_of(int index, bool uniform) const {
  if (index == sass::kZeroRegister) return discard_row_;
  return static_cast<uint16_t>(uniform ? first_uniform_row() + index : index);
}

void Code::refuse(const Step& step, Context& context, Mask /*lanes*/) {
  const Code& code = context.code;
  const sass::Instruction& instruction = code.instruction_of(step);
  throw Unsupported(fmt::format("{}: the emulator does not support {}, in `{}`", to_string(instruction.source),
                                code.refusals_.at(&step - code.steps_.data()), instruction.text),
                    "docs/emulator.md lists what it runs. `warpwright measure` runs any kernel, on a GPU.");
}

Source Code::literal(uint32_t value) {
  const auto [entry, added] = literal_rows_.emplace(value, literals_.size());
  if (literals_.size() > UINT16_MAX) Decoder::refuse("more than 65,536 different literals");
  if (added) literals_.emplace_back().fill(value);
  return {.row = entry->second};
}

}  // namespace ww::emulator
