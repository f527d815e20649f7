// The format of the file, and the refusal of what departs from it.

#include "fixture.hpp"

namespace ww::test {
namespace {

struct Sample {
  uint64_t number;
  OffHolder<Sample> off_holder;
  Riv<Sample> riv;
};

void put_word(std::string& bytes, size_t offset, uint64_t word) {
  std::memcpy(&bytes.at(offset), &word, sizeof word);
}

/// Spelt out from docs/regions.md, with checksums from a separate program. It must stay readable for ever.
std::string version_one() {
  const std::vector<std::pair<size_t, uint64_t>> header = {
      {8, 0x900000001}, {16, 1 << 20}, {24, 4096}, {32, 1}, {40, 0x96b577c9e9338f44}, {64, 0xdccf513ba97b30d6}};
  const std::vector<std::pair<size_t, uint64_t>> contents = {
      {0, 1208},
      {8, 80},
      {16, 1168},
      {24, 16},
      {72, 1096},  // The heap's state.
      {1064, 0xa110000000000020},
      {1072, 42},
      {1080, -9},
      {1088, 0x90000000000430},  // A sample.
      {1096, 64},
      {1152, 64},  // A free block.
      {1160, 0xa110000000000031},
      {1176, 1072},
      {1184, 24},
      {1192, 4},
      {1200, 0x666c6573},  // The root.
  };
  std::string bytes = "WWREGION";
  bytes.resize(8192);
  for (const auto& [offset, word] : header) {
    put_word(bytes, offset, word);
  }
  for (const auto& [offset, word] : contents) {
    put_word(bytes, 4096 + offset, word);
  }
  return bytes;
}

/// The same commit, cut short when its page was in the journal alone.
std::string version_one_with_journal() {
  std::string bytes = version_one();
  bytes.insert(4096, 4096 + 8, '\0');
  put_word(bytes, 48, 1);
  put_word(bytes, 56, 0x944ba7eec0dc4f8c);
  put_word(bytes, 64, 0x78e104c5eabc9b46);
  return bytes;
}

class Format : public InFolder {
 protected:
  testing::AssertionResult is_refused(const std::string& bytes, Cause cause, const std::string& phrase) const {
    put_bytes(path, bytes);
    const testing::AssertionResult result = refuses([&] { Region::open(path); }, cause, phrase);
    if (bytes_of(path) != bytes) return testing::AssertionFailure() << "the file was changed";
    return result;
  }
};

TEST_F(Format, VersionOneIsRead) {
  for (const std::string& bytes : {version_one(), version_one_with_journal()}) {
    put_bytes(path, bytes);
    {
      const Region region = Region::open_to_read(path);
      const auto* sample = region.root<Sample>("self");
      EXPECT_EQ(sample->number, 42U);
      EXPECT_EQ(sample->off_holder.get(), sample);
      EXPECT_EQ(sample->riv.get(), sample);
      EXPECT_TRUE(bytes_of(path) == bytes);
    }
    Region region = Region::open(path);
    EXPECT_EQ(region.allocate(56), static_cast<const char*>(region.data()) + 1104);
    EXPECT_TRUE(bytes_of(path) == version_one());
  }
}

TEST_F(Format, VersionOneIsWritten) {
  Region region = Region::create(path, 9, 1 << 20);
  auto* sample = region.make<Sample>();
  *sample = {42, sample, sample};
  void* gap = region.allocate(56);
  region.set_root("self", sample);
  region.deallocate(gap);
  region.commit();
  EXPECT_TRUE(bytes_of(path) == version_one());
}

TEST_F(Format, ATruncatedFileIsRefused) {
  for (const size_t length : {0, 5, 8, 12, 71, 72, 4096, 8191}) {
    EXPECT_TRUE(is_refused(version_one().substr(0, length), Cause::kTruncated, "has " + std::to_string(length)));
  }
  EXPECT_TRUE(is_refused(version_one_with_journal().substr(0, 12000), Cause::kTruncated, "needs 12296"));
}

TEST_F(Format, AForeignOrLaterFileIsRefused) {
  EXPECT_TRUE(refuses([&] { Region::open(path); }, Cause::kMissing, path));
  EXPECT_TRUE(refuses([&] { Region::open(folder); }, Cause::kForeign, "no plain file"));
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  EXPECT_TRUE(refuses([&] { Region::open_to_read(path); }, Cause::kForeign, "no plain file"));
  EXPECT_TRUE(is_refused("1 2\n", Cause::kForeign, "not a region"));
  EXPECT_TRUE(is_refused(std::string(8192, '\0'), Cause::kForeign, "not a region"));
  EXPECT_TRUE(is_refused(version_one().replace(8, 1, "\2"), Cause::kLaterVersion, "version 2"));
}

TEST_F(Format, AFlippedBitIsRefused) {
  const auto flipped = [](std::string bytes, size_t offset) {
    bytes.at(offset) = static_cast<char>(bytes.at(offset) ^ 1 << offset % 8);
    return bytes;
  };
  for (size_t offset = 12; offset < 72; ++offset) {
    EXPECT_TRUE(is_refused(flipped(version_one(), offset), Cause::kCorrupt, "header")) << offset;
  }
  for (size_t offset = 8192; offset < 12296; offset += 41) {
    EXPECT_TRUE(is_refused(flipped(version_one_with_journal(), offset), Cause::kCorrupt, "journal")) << offset;
  }
  for (size_t offset = 4096; offset < 8192; offset += 13) {
    EXPECT_TRUE(is_refused(flipped(version_one(), offset), Cause::kCorrupt, "contents")) << offset;
  }
  // Skipping the check does not make the damage good.
  Region::open(path, Region::Check::kHeaderOnly).commit();
  EXPECT_TRUE(refuses([&] { Region::open(path); }, Cause::kCorrupt, "contents"));
}

TEST_F(Format, RootsThatWereOverwrittenAreRefusedThoughTheChecksumIsRight) {
  // From the sample, at 1072, to the root's `next` and `name_size`.
  constexpr size_t kNext = 12;
  constexpr size_t kNameSize = 15;
  for (const auto& [index, word] : {std::pair<size_t, uint64_t>{kNameSize, 1ULL << 34}, {kNext, 1168}, {kNext, 4090}}) {
    put_bytes(path, version_one());
    {
      Region region = Region::open(path);
      reinterpret_cast<uint64_t*>(region.root<Sample>("self"))[index] = word;
      region.commit();
    }
    EXPECT_TRUE(is_refused(bytes_of(path), Cause::kCorrupt, "list of roots")) << word;
  }
}

}  // namespace
}  // namespace ww::test
