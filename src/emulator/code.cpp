#include "emulator/code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "emulator/context.hpp"
#include "emulator/decoder.hpp"
#include "emulator/plan.hpp"
#include "emulator/services/services.hpp"
#include "emulator/wait_loops.hpp"

namespace ww::emulator {
namespace {

bool always_leaves(const Step& step) {
  const auto is_true = [](PredicateSource source) { return source.index == kAlwaysTrue && !source.inverted; };
  const bool leaves = step.flow == Flow::branch || step.flow == Flow::branch_indirect ||
                      step.flow == Flow::branch_absolute || step.flow == Flow::exit;
  return leaves && is_true(step.guard) && is_true(step.predicates[0]);
}

void run_past_end(const Step& step, Context& context, Mask lanes) {
  throw KernelFault(context.describe(step, std::countr_zero(lanes)) + " runs past the end of the code",
                    "The compiled code is damaged. Compile it again.");
}

}  // namespace

Code::Code(const Launch& launch, const sass::Program& program, DeviceMemory& memory)
    : launch_(&launch), program_(program), memory_(&memory), literals_(kWidestOperand, Row{}) {
  literal_rows_[0] = 0;
  count_rows();
  const OpcodeTable table = opcode_table();
  for (const sass::Instruction& instruction : program.instructions) {
    decode(instruction, table);
  }
  // Only damaged code reaches the padding that ends a kernel.
  if (!always_leaves(steps_.back())) {
    steps_.back() = {};
    steps_.back().run = run_past_end;
  }
  blocks_may_wait_ = mark_wait_loops(program, steps_);
  const bool calls_out = std::ranges::count(steps_, Flow::branch_absolute, &Step::flow) > 0;
  block_order_matters_ = block_order_matters_ || (calls_out && launch.cubin->uses_heap);
  uses_local_memory_ = uses_local_memory_ || calls_out;
  plan_ = std::make_shared<Plan>(*this);
}

void Code::count_rows() {
  std::array<int, 2> highest = {0, 0};  // of registers, and of uniform registers
  int saved_pc_rows = 0;
  for (const sass::Instruction& instruction : program_.instructions) {
    if (instruction.opcode == "CALL") highest[0] = std::max(highest[0], kReturnAddressRegister);
    if (instruction.opcode == "RPCMOV") saved_pc_rows = 2;
    const int beyond = instruction.opcode == "DMMA" ? kWidestMatrix - kWidestOperand : 0;
    for (const sass::Operand& operand : instruction.operands) {
      int& of_kind = highest[operand.uniform ? 1 : 0];
      if (operand.index != sass::kZeroRegister) of_kind = std::max(of_kind, operand.index + beyond);
      if (operand.uniform_register != sass::kZeroRegister) highest[1] = std::max(highest[1], operand.uniform_register);
    }
  }
  discard_row_ = static_cast<uint16_t>(highest[0] + kWidestOperand + saved_pc_rows);
  row_count_ = static_cast<uint16_t>(first_uniform_row() + highest[1] + kWidestOperand);
}

void Code::decode(const sass::Instruction& instruction, const OpcodeTable& table) {
  Decoder decoder(*this, instruction);
  try {
    const auto entry = table.find(instruction.opcode);
    if (entry == table.end()) Decoder::refuse(describe_missing(instruction.opcode));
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

void Code::rebind(const Launch& launch, DeviceMemory& memory) {
  launch_ = &launch;
  memory_ = &memory;
  for (const auto& [binding, row] : bound_rows_) {
    literals_[row].fill(value_of(binding));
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
                    "docs/instructions.md lists what it runs. `warpwright measure` runs any kernel, on a GPU.");
}

uint16_t Code::add_literal_row(uint32_t value) {
  if (literals_.size() > UINT16_MAX) Decoder::refuse("more than 65,536 different literals");
  literals_.emplace_back().fill(value);
  return static_cast<uint16_t>(literals_.size() - 1);
}

Source Code::literal(uint32_t value) {
  if (!literal_rows_.contains(value)) literal_rows_.emplace(value, add_literal_row(value));
  return {.row = literal_rows_.at(value)};
}

Source Code::bound_literal(const Binding& binding) {
  if (!bound_rows_.contains(binding)) bound_rows_.emplace(binding, add_literal_row(value_of(binding)));
  return {.row = bound_rows_.at(binding)};
}

uint32_t Code::value_of(const Binding& binding) const {
  if (!binding.variable.empty()) {
    const uint64_t address = memory_->module().address_of_symbol(binding.variable);
    if (address == 0) Decoder::refuse(fmt::format("`{}`, which the module does not define", binding.variable));
    return static_cast<uint32_t>((address + binding.offset) >> (32 * binding.bank));
  }
  const auto start = static_cast<uint64_t>(binding.offset);
  const bool known = binding.bank < DeviceMemory::kConstantBanks && binding.offset >= 0 &&
                     start + sizeof(uint32_t) <= memory_->constant_bank(binding.bank).size() &&
                     (binding.bank != 0 || memory_->is_known_launch_constant(start));
  if (!known) Decoder::refuse(fmt::format("the constant c[{:#x}][{:#x}]", binding.bank, binding.offset));
  uint32_t word = 0;
  std::memcpy(&word, memory_->constant_bank(binding.bank).data() + start, sizeof word);
  return word;
}

}  // namespace ww::emulator
