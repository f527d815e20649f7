#include "remote/parcel.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "base/cache.hpp"

namespace ww::remote {
namespace {

/// With a true size and digest, so that only what is within can be at fault.
std::string with_first_line(const std::string& contents) {
  return fmt::format("warpwright-parcel {} {} {}\n{}", kFormatVersion, contents.size(), digest({contents}), contents);
}

std::string with_index(const std::string& files, const Json& index) {
  std::string cbor;
  Json::to_cbor(index, cbor);
  return with_first_line(fmt::format("{}{}{:016}", files, cbor, cbor.size()));
}

TEST(Parcel, IsReadOnlyIfItsIndexFitsIt) {
  const std::optional<Parcel> whole = unseal(with_index("abc", {{"body", 7}, {"sizes", {{"x", 3}}}}));
  ASSERT_TRUE(whole);
  EXPECT_EQ(whole->files.at("x"), "abc");

  EXPECT_FALSE(unseal(with_index("abc", {{"body", 7}, {"sizes", {{"x", 4}}}})));
  EXPECT_FALSE(unseal(with_index("abc", {{"sizes", {{"x", 3}}}})));
  for (const char* contents : {"", "short", "0000000000000099", "no size at the end", "xx0000000000000002"}) {
    EXPECT_FALSE(unseal(with_first_line(contents))) << contents;
  }
}

}  // namespace
}  // namespace ww::remote
