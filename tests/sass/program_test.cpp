#include "sass/program.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "launch/compiler.hpp"
#include "support/workspace.hpp"

namespace ww::sass {
namespace {

/// The two lines that nvdisasm prints for an instruction.
std::string listed(const std::string& text, uint64_t low_word = 0, uint64_t high_word = 0) {
  return fmt::format("  /*0000*/  {} ;  /* {:#018x} */\n    /* {:#018x} */\n", text, low_word, high_word);
}

std::string section(const std::string& symbol) {
  return "\t.section\t.text." + symbol + ",\"ax\",@progbits\n\t.sectioninfo\t@\"SHI_REGISTERS=8\"\n";
}

std::vector<Instruction> parse(const std::string& body) {
  return parse_listing(section("f") + body, "f").instructions;
}

/// Places a field by its first bit in the 128-bit instruction.
uint64_t at_bit(int bit, uint64_t value) {
  return value << (bit - 64);
}

TEST(Listing, AnInstructionIsTakenApart) {
  const Instruction instruction = parse(listed("@!P1 ISETP.GE.AND P0, PT, R4, c[0x0][0x210], PT")).at(0);
  EXPECT_EQ(instruction.opcode, "ISETP");
  EXPECT_EQ(instruction.modifiers, (std::vector<std::string>{"GE", "AND"}));
  EXPECT_TRUE(instruction.is_guarded());
  EXPECT_TRUE(instruction.guard.inverted);
  EXPECT_EQ(instruction.guard.index, 1);
  ASSERT_EQ(instruction.operands.size(), 5);
  EXPECT_EQ(instruction.operands[3].value, 0x210);
  EXPECT_FALSE(parse(listed("EXIT")).at(0).is_guarded());
}

TEST(Listing, ControlFieldsAreAtTheirDocumentedBits) {
  const uint64_t fields =
      at_bit(105, 13) | at_bit(110, 5) | at_bit(113, 3) | at_bit(116, 0b100001) | at_bit(122, 0b1001);
  const Control control = parse(listed("NOP", ~0ULL, fields | at_bit(104, 1) | at_bit(126, 1))).at(0).control;
  EXPECT_EQ(control.stall, 13);
  EXPECT_TRUE(control.yield);
  EXPECT_EQ(control.write_scoreboard, 5);
  EXPECT_EQ(control.read_scoreboard, 3);
  EXPECT_EQ(control.wait_mask, 0b100001);
  EXPECT_EQ(control.reuse_mask, 0b1001);
  EXPECT_FALSE(parse(listed("NOP", 0, at_bit(109, 1))).at(0).control.yield);
}

TEST(Listing, ARealsBitsComeFromTheEncoding) {
  EXPECT_EQ(parse(listed("FSEL R0, R0, +QNAN , P0", 0x7fc0123400007808)).at(0).operands.at(2).value, 0x7fc01234);
}

TEST(Listing, LabelsBecomeInstructionIndices) {
  const std::vector<Instruction> code =
      parse("f:\n" + listed("BRA `(.L_x_1)") + listed("CALL.ABS.NOINC `(vprintf)") + ".L_x_1:\n" +
            listed("RET.REL.NODEC R4 `(f)") + listed(R"(BRX R2 -0x40 (*"BRANCH_TARGETS .L_x_1,.L_x_2"*))"));
  EXPECT_EQ(code.at(0).operands.at(0).value, 2);
  EXPECT_EQ(code.at(1).operands.at(0).value, -1);
  EXPECT_EQ(code.at(2).operands.at(0).index, 4);
  EXPECT_EQ(code.at(2).operands.at(1).value, 0);
  ASSERT_EQ(code.at(3).operands.size(), 2);
  EXPECT_EQ(code.at(3).operands[1].value, -0x40);
}

TEST(Listing, OnlyTheNamedKernelIsRead) {
  const std::vector<Instruction> code = parse(listed("EXIT") + section("f2") + listed("NOP"));
  ASSERT_EQ(code.size(), 1);
  EXPECT_EQ(code[0].opcode, "EXIT");
}

TEST(Listing, ALineInALibraryHeaderGivesWayToItsCaller) {
  const std::vector<Instruction> code = parse(R"(
    //## File "/cuda/bin/../include/intrinsics.hpp", line 400 inlined at "/my/helper.h", line 5
    //## File "/my/helper.h", line 5 inlined at "/my/a.cu", line 20
    //## File "/my/a.cu", line 20
  )" + listed("NOP") + listed("NOP") + "//## File \"/my/a.cu\", line 21\n" +
                                              listed("EXIT"));
  EXPECT_EQ(to_string(code.at(0).source), "/my/helper.h:5");
  EXPECT_EQ(to_string(code.at(1).source), "/my/helper.h:5");
  EXPECT_EQ(to_string(code.at(2).source), "/my/a.cu:21");
}

TEST(Disassembly, ALoadsConsumerWaitsOnItsScoreboard) {
  const test::Workspace workspace;
  const LaunchFile file =
      workspace.launch("__global__ void kernel(float* x) {\n  x[threadIdx.x] *= 3;\n}", R"("grid": 1, "block": 1)");
  for (const int arch : {80, 90}) {
    const Cubin cubin(compile_cubin(file, arch));
    const std::vector<Instruction> code = disassemble(cubin, cubin.kernels.at(0)).instructions;
    const auto load = std::ranges::find(code, "LDG", &Instruction::opcode);
    const auto multiply = std::ranges::find(code, "FMUL", &Instruction::opcode);
    ASSERT_TRUE(load != code.end() && multiply != code.end());
    EXPECT_EQ(multiply->control.wait_mask, 1 << load->control.write_scoreboard);
    EXPECT_EQ(multiply->control.write_scoreboard, kNoScoreboard);
    EXPECT_EQ(multiply->operands.at(2).value, 0x40400000);
    EXPECT_EQ(multiply->source.line, 2);
  }
}

}  // namespace
}  // namespace ww::sass
