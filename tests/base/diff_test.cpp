#include "base/diff.hpp"

#include <random>

#include "base/process.hpp"
#include "support/workspace.hpp"

namespace ww::test {
namespace {

TEST(Diff, GitTurnsOneTextIntoTheOtherWithIt) {
  if (!find_on_path("git")) GTEST_SKIP() << "git is not installed";
  std::seed_seq seed = {1};
  std::mt19937 random(seed);
  const Workspace workspace;
  for (int trial = 0; trial < 60; ++trial) {
    std::string before = "first\n";
    std::string after = "first\n";
    for (int line = 0; line < 40; ++line) {
      const std::string text = std::to_string(random() % 9) + "\n";
      if (random() % 12 != 0) before += text;
      if (random() % 12 != 0) after += text;
    }
    if (trial % 3 == 0) before.pop_back();
    if (trial % 4 == 0) after.pop_back();
    if (before == after) {
      EXPECT_EQ(unified_diff(before, after, "text"), "");
      continue;
    }
    const Path file = workspace.write("text", before);
    const Path patch = workspace.write("patch", unified_diff(before, after, "text"));
    ASSERT_EQ(run_process({"git", "-C", workspace.path(), "apply", patch}).err, "");
    ASSERT_EQ(read_file(file), after);
  }
}

}  // namespace
}  // namespace ww::test
