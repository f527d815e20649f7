#include <random>

#include "explore/page_text.hpp"
#include "explore/tree_file.hpp"
#include "support/workspace.hpp"

namespace ww::explore {
namespace {

using test::fails_with;

/// As the first release wrote it.
const std::string kFirstVersion = R"json({"format": "warpwright trees", "version": 1, "trees": [
  {"kernel": "k", "original": "aa", "conditions": "bb", "nodes": [
    {"code": "0", "base": 0, "recipe": "none", "ways": [], "results": {"h100": {"time_us": 8.5, "bottleneck": "issue"}}},
    {"code": "1", "base": 0, "recipe": "restrict", "ways": [{"from": 0, "by": "step", "change": "restrict"}],
     "results": {"h100": {"check": {"verdict": "failed", "lines": ["differs"], "warnings": [], "remedy": "pin_fma(left)"}}}},
    {"code": "2", "base": 2, "recipe": "none", "edit": {"file": "k.cu", "text": "µ"}, "results": {},
     "ways": [{"from": 1, "by": "edit", "change": "edit of k.cu"}, {"from": 0, "by": "tune", "change": "unroll(2)"}]}]}]})json";

std::string with(std::string text, const std::string& old_part, const std::string& new_part) {
  return text.replace(text.find(old_part), old_part.size(), new_part);
}

TEST(TreeFile, TheFirstVersionOpensWholeAndOutlivesAnotherTree) {
  const test::Workspace workspace;
  const Path path = workspace.write("t.json", kFirstVersion);
  TreeFile(path).save({"k", "another text", "", {{"0"}}});
  const TreeFile file(path);
  EXPECT_TRUE(file.has_other("k", "another text"));
  const std::vector<Node> nodes = file.find("k", "aa").value().nodes;
  ASSERT_EQ(nodes.size(), 3);
  EXPECT_EQ(nodes[0].results.at("h100").time_us, 8.5);
  EXPECT_EQ(nodes[0].results.at("h100").bottleneck, "issue");
  EXPECT_EQ(nodes[1].recipe, "restrict");
  EXPECT_EQ(nodes[1].results.at("h100").check->verdict, Check::Verdict::failed);
  EXPECT_EQ(nodes[1].results.at("h100").check->remedy, "pin_fma(left)");
  EXPECT_EQ(nodes[2].edit->text, "µ");
  EXPECT_EQ(nodes[2].ways.at(1).by, Way::By::tune);
}

TEST(TreeFile, MayHaveCommentsTrailingCommasAndQuotedNumbers) {
  const test::Workspace workspace;
  const Path path =
      workspace.write("t.json", with(kFirstVersion, R"(8.5, "bottleneck": "issue")", R"("8.5", /* us */)"));
  EXPECT_EQ(TreeFile(path).find("k", "aa").value().nodes[0].results.at("h100").time_us, 8.5);
}

TEST(TreeFile, AnythingElseIsRefusedAndLeftAlone) {
  const test::Workspace workspace;
  const std::vector<std::pair<std::string, std::string>> cases = {
      {kFirstVersion.substr(0, 200), "not a file of saved trees"},
      {R"({"source": "k.cu"})", "not a file of saved trees"},
      {with(kFirstVersion, R"("version": 1)", R"("version": 2)"), "is of version 2"},
      {with(kFirstVersion, R"({"from": 1,)", R"({"from": 2,)"), "node 2 of `k`"},
      {with(kFirstVersion, R"("base": 0, "recipe": "restrict")", R"("base": -1, "recipe": "restrict")"),
       "nodes[1].base` is -1"},
      {with(kFirstVersion, R"({"from": 1,)", R"({"from": 0.5,)"), "must be a whole number"},
      {with(kFirstVersion, R"("time_us")", R"("time_su")"), "`time_us`"},
      {with(kFirstVersion, R"("by": "step")", R"("by": "leap")"), "leap"}};
  for (const auto& [text, cause] : cases) {
    const Path path = workspace.write("t.json", text);
    EXPECT_TRUE(fails_with([&] { const TreeFile file(path); }, ExitStatus::bad_input, {cause, "--tree"}));
    EXPECT_EQ(read_file(path), text);
  }
}

TEST(PageText, AnEditChangesOnlyItsOwnLines) {
  const std::string file = "\xef\xbb\xbf// caf\xe9\r\nint a;\r\n// \xc2\xb5s\r\n";
  EXPECT_EQ(as_shown(file), "// café\nint a;\n// µs\n");
  EXPECT_EQ(as_saved("// café\nint b;\n\n// µs\n", file), "\xef\xbb\xbf// caf\xe9\r\nint b;\r\n\r\n// \xc2\xb5s\r\n");
}

TEST(PageText, TextThatIsNotEditedKeepsEveryByte) {
  const std::vector<std::string> pieces = {"a", " ", "\n", "\n", "\r\n", "\xe9", "\xc3\xa9", "\xf0"};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int trial = 0; trial < 2000; ++trial) {
    std::string file;
    for (size_t length = random() % 12; length > 0; --length) {
      file += pieces[random() % pieces.size()];
    }
    ASSERT_EQ(as_saved(as_shown(file), file), file);
  }
}

}  // namespace
}  // namespace ww::explore
