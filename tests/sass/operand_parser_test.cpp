#include "sass/operand_parser.hpp"

#include <gtest/gtest.h>

namespace ww::sass {
namespace {

using Kind = Operand::Kind;

TEST(Operands, Registers) {
  EXPECT_EQ(parse_operand("R254").kind, Kind::reg);
  EXPECT_EQ(parse_operand("R254").index, 254);
  EXPECT_FALSE(parse_operand("R254").uniform);
  EXPECT_EQ(parse_operand("URZ").index, kZeroRegister);
  EXPECT_TRUE(parse_operand("URZ").uniform);
  EXPECT_TRUE(parse_operand("~R3").inverted);

  const Operand decorated = parse_operand("-|R7|.reuse.H0_H0");
  EXPECT_EQ(decorated.index, 7);
  EXPECT_TRUE(decorated.negated);
  EXPECT_TRUE(decorated.absolute);
  EXPECT_EQ(decorated.suffix, "H0_H0");
}

TEST(Operands, Predicates) {
  const Operand predicate = parse_operand("!UP2");
  EXPECT_EQ(predicate.kind, Kind::predicate);
  EXPECT_EQ(predicate.index, 2);
  EXPECT_TRUE(predicate.uniform);
  EXPECT_TRUE(predicate.inverted);
  EXPECT_EQ(parse_operand("PT").index, kTruePredicate);
}

TEST(Operands, Numbers) {
  EXPECT_EQ(parse_operand("0xffffffff").kind, Kind::integer);
  EXPECT_EQ(parse_operand("0xffffffff").value, 0xffffffff);
  EXPECT_EQ(parse_operand("-0x10").value, -16);
  for (const char* real : {"1", "-0.5", "1.175494350822287508e-38", "+INF", "-QNAN"}) {
    EXPECT_EQ(parse_operand(real).kind, Kind::real) << real;
  }
}

TEST(Operands, Constants) {
  const Operand indexed = parse_operand("-c[0x3][R4+0x20]");
  EXPECT_EQ(indexed.kind, Kind::constant);
  EXPECT_EQ(indexed.bank, 3);
  EXPECT_EQ(indexed.index, 4);
  EXPECT_EQ(indexed.value, 0x20);
  EXPECT_TRUE(indexed.negated);

  const Operand half = parse_operand("c[0x0] [0x160].H1_H1");
  EXPECT_EQ(half.value, 0x160);
  EXPECT_EQ(half.index, kZeroRegister);
  EXPECT_EQ(half.suffix, "H1_H1");
}

TEST(Operands, Addresses) {
  const Operand global = parse_operand("desc[UR4][R2.64+-0x10]");
  EXPECT_EQ(global.kind, Kind::address);
  EXPECT_TRUE(global.described);
  EXPECT_EQ(global.index, 2);
  EXPECT_EQ(global.uniform_register, kZeroRegister) << "the descriptor is not part of the sum";
  EXPECT_EQ(global.value, -16);

  const Operand shared = parse_operand("[R5.X4+UR6+0x400]");
  EXPECT_FALSE(shared.described);
  EXPECT_EQ(shared.suffix, "X4");
  EXPECT_EQ(shared.uniform_register, 6);
  EXPECT_EQ(shared.value, 0x400);
}

TEST(Operands, AnythingElseIsANameWithItsText) {
  for (const char* text : {"SR_TID.X", "B0", "2D", "PR", "R256", "P8", "[R2+what]", "[R2", "c[0x0]", "0xg", ""}) {
    const Operand operand = parse_operand(text);
    EXPECT_EQ(operand.kind, Kind::name) << text;
    EXPECT_EQ(operand.suffix, text);
  }
}

}  // namespace
}  // namespace ww::sass
