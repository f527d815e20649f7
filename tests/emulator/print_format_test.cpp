#include "emulator/services/print_format.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"

namespace ww::emulator {
namespace {

/// Every number is the same, and every string is "word".
class Repeated : public PrintedValues {
 public:
  explicit Repeated(int32_t value) : value_(value) {}

  int32_t next_word() override { return value_; }
  uint64_t next_pair() override { return value_; }
  std::string string_at(uint64_t /*address*/, size_t longest) const override { return {"word", 0, longest}; }

 private:
  int32_t value_;
};

std::string printed(std::string_view format, int32_t value) {
  Repeated values(value);
  return printed_text(format, values);
}

TEST(PrintFormat, AFieldMayBeWideButNotGigabytes) {
  EXPECT_EQ(printed("%*d|%.*d", -4), "-4  |-4");
  EXPECT_EQ(printed("%*d", 1'000'000).size(), 1'000'000);
  EXPECT_EQ(printed("%.*s", INT32_MAX), "word");
  EXPECT_THROW(printed("%*d", INT32_MIN), Unsupported);
  EXPECT_THROW(printed("%.*f", INT32_MAX), Unsupported);
  EXPECT_THROW(printed("%99999999999999999999999s", 1), Unsupported);
}

}  // namespace
}  // namespace ww::emulator
