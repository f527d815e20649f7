#include "base/text.hpp"

#include <gtest/gtest.h>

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

}  // namespace
}  // namespace ww::test
