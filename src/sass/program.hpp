#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sass/cubin.hpp"

namespace ww::sass {

constexpr int kWarpSize = 32;
constexpr int kInstructionBytes = 16;
constexpr int kZeroRegister = 255;  ///< RZ and URZ.
constexpr int kTruePredicate = 7;   ///< PT and UPT.
constexpr int kNoScoreboard = 7;

struct Operand {
  enum class Kind {
    reg,        ///< R5, UR5
    predicate,  ///< P0, UP0
    integer,    ///< 0x10
    real,       ///< 0.5; `value` holds the instruction's 32-bit immediate field
    constant,   ///< c[bank][register + value]
    address,    ///< [register + uniform_register + value]
    label,      ///< `value` is an instruction's index, or -1 outside the kernel
    name,       ///< SR_TID.X, B0, SB0, 2D
  };

  Kind kind = Kind::name;
  int index = kZeroRegister;  ///< Of the register or predicate.
  bool uniform = false;
  int uniform_register = kZeroRegister;
  int bank = 0;
  int64_t value = 0;
  bool negated = false;    ///< -R0
  bool absolute = false;   ///< |R0|
  bool inverted = false;   ///< ~R0, !P0
  bool described = false;  ///< desc[UR4][...], whose register is 64 bits wide.
  std::string suffix;      ///< What follows a register: H0_H0, 64, X4, ROW. For a name or label, the text.
};

/// The scheduling fields that the compiler sets in every instruction.
struct Control {
  uint8_t stall = 0;  ///< Cycles before this warp's next instruction may issue.
  bool yield = false;
  uint8_t write_scoreboard = kNoScoreboard;
  uint8_t read_scoreboard = kNoScoreboard;
  uint8_t wait_mask = 0;
  uint8_t reuse_mask = 0;
};

struct SourceLine {
  std::string file;
  int line = 0;  ///< 0 if unknown.
  auto operator<=>(const SourceLine&) const = default;
};

struct Instruction {
  std::string opcode;
  std::vector<std::string> modifiers;
  Operand guard;
  std::vector<Operand> operands;
  Control control;
  SourceLine source;  ///< The innermost line that is not in a header of the toolkit or the system.
  std::string text;

  bool has(std::string_view modifier) const;
  bool is_guarded() const { return guard.index != kTruePredicate || guard.inverted; }
};

/// One kernel's machine code, with the functions that it calls. Instruction i is at byte 16 i.
struct Program {
  std::vector<Instruction> instructions;
};

/// Runs nvdisasm, through the cache.
Program disassemble(const Cubin& cubin, const Kernel& kernel);

/// Parses the output of `nvdisasm -hex -gi -c`.
Program parse_listing(std::string_view listing, const std::string& symbol);

/// "file:line", with the path relative to the current folder if it is below it.
std::string to_string(const SourceLine& source);

}  // namespace ww::sass
