#include "base/text.hpp"

#include <gtest/gtest.h>

#include "base/number.hpp"
#include "base/spelling.hpp"

namespace ww::test {
namespace {

TEST(Text, SplitKeepsEmptyPieces) {
  EXPECT_EQ(split(",a,,b,", ','), (std::vector<std::string_view>{"", "a", "", "b", ""}));
}

TEST(Text, TrimTakesWindowsLineEnds) {
  EXPECT_EQ(trim("\t a b\r\n"), "a b");
  EXPECT_EQ(trim(" \n"), "");
}

TEST(Text, OnlyACloseNameIsSuggested) {
  EXPECT_EQ(suggest("BLOK", {"grid", "block"}), "Did you mean `block`?");
  EXPECT_EQ(suggest("threads", {"grid", "block"}), "Choose from: grid, block.");
  EXPECT_EQ(suggest("x", {}), "There are none to choose from.");
}

TEST(Text, AKeywordIsKnownHoweverItIsTyped) {
  EXPECT_EQ(as_ascii("！０９Ａｚ～\u00a0é\uff00\uff5f"), "!09Az~ é\uff00\uff5f");
  EXPECT_EQ(known_spelling(" ｂinaryRAW.", {"Random", "BinaryRaw"}), "BinaryRaw");
  EXPECT_EQ(known_spelling("Binary", {"Random", "BinaryRaw"}), "Binary");
}

TEST(Text, ANumberIsAllOfItsTextAndFits) {
  EXPECT_EQ(number_in<double>("-1.5e3"), -1500);
  EXPECT_EQ(number_in<uint8_t>("ff", 16), 255);
  EXPECT_FALSE(number_in<uint8_t>("256"));
  for (const char* text : {"", "1x", " 1", "inf", "nan", "1e999"}) {
    EXPECT_FALSE(number_in<double>(text)) << text;
  }
}

}  // namespace
}  // namespace ww::test
