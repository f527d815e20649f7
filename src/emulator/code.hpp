#pragma once

#include <map>
#include <string>
#include <vector>

#include "emulator/step.hpp"
#include "launch/device_memory.hpp"
#include "launch/launch.hpp"
#include "sass/program.hpp"

namespace ww::emulator {

/// A kernel decoded for one launch and its memory, all of which must outlive it. Step i is instruction i.
/// An instruction that is not understood becomes a step that refuses, by name and line, if a lane reaches it.
class Code {
 public:
  Code(const Launch& launch, const sass::Program& program, DeviceMemory& memory);

  const Launch& launch() const { return launch_; }
  const sass::Program& program() const { return program_; }
  DeviceMemory& memory() const { return memory_; }
  const std::vector<Step>& steps() const { return steps_; }
  const std::vector<Row>& literals() const { return literals_; }
  const sass::Instruction& instruction_of(const Step& step) const {
    return program_.instructions[&step - steps_.data()];
  }

  /// A warp's rows are its registers, rows that take discarded results, and its uniform registers.
  uint16_t discard_row() const { return discard_row_; }
  uint16_t first_uniform_row() const { return discard_row_ + kWidestOperand; }
  uint16_t row_count() const { return row_count_; }
  uint16_t row_of(int index, bool uniform) const;

  bool uses_local_memory() const { return uses_local_memory_; }
  /// Whether it has global atomics whose effect depends on the order in which blocks run.
  bool block_order_matters() const { return block_order_matters_; }
  /// Whether it uses approximate functions or tensor cores, whose last bits may differ from a GPU's.
  bool is_approximate() const { return approximate_; }

 private:
  friend class Decoder;
  static constexpr uint16_t kWidestOperand = 4;

  static void refuse(const Step& step, Context& context, Mask lanes);
  Source literal(uint32_t value);

  const Launch& launch_;
  const sass::Program& program_;
  DeviceMemory& memory_;
  std::vector<Step> steps_;
  std::vector<Row> literals_;
  std::map<uint32_t, uint16_t> literal_rows_;
  std::map<size_t, std::string> refusals_;
  uint16_t discard_row_ = 0;
  uint16_t row_count_ = 0;
  bool uses_local_memory_ = false;
  bool block_order_matters_ = false;
  bool approximate_ = false;
};

}  // namespace ww::emulator
