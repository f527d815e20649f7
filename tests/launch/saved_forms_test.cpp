// Files as people and their tools save them.

#include <fmt/format.h>

#include <algorithm>

#include "base/json_text.hpp"
#include "base/process.hpp"
#include "launch/json_field.hpp"
#include "launch/npy.hpp"
#include "support/workspace.hpp"

namespace ww::test {
namespace {

TEST(SavedForms, OnlyCommasThatTrailAValueAreDropped) {
  EXPECT_EQ(without_trailing_commas(R"({"a": [1, 2,], "b": {"c": ",]\",}",}, /* , ] */ })"),
            R"({"a": [1, 2 ], "b": {"c": ",]\",}" }  /* , ] */ })");
  EXPECT_EQ(without_trailing_commas("[1, // \"\r\n]"), "[1  // \"\r\n]");
  for (const std::string broken : {"[,]", "[1,,]", "{,}", ",]", "[1, \"]", "[1, /* ]"}) {
    EXPECT_EQ(without_trailing_commas(broken), broken);
  }
}

TEST(SavedForms, ALaunchFileFromAnyEditorIsTheCleanOne) {
  const Workspace workspace;
  workspace.write("naïve kernel.cu", "");
  const auto read = [&](const std::string& text) {
    return format_launch_file(read_launch_file(workspace.write("mon lancement é.json", text)), workspace.path());
  };
  EXPECT_EQ(
      read(
          "\xef\xbb\xbf{ // caf\xe9\r\n"
          R"("source": "naïve kernel.cu", "kernel": "k", "grid": 4, "block": [32,],)"
          "\r\n"
          R"("args": [{"name": "x", "type": "float32", "count": 1e3,}, {"name": "a", "type": "float", "value": 2},], })"
          "\r\n"),
      read(R"({"source": "naïve kernel.cu", "kernel": "k", "grid": [4, 1, 1], "block": [32, 1, 1],
                     "args": [{"name": "x", "type": "f32", "count": 1000}, {"name": "a", "type": "f32", "value": 2}]})"));
}

TEST(SavedForms, APastedOrRetypedLaunchFileIsTheCleanOne) {
  const Workspace workspace;
  workspace.write("k.cu", "");
  const auto read = [&](const std::string& text) { return read_launch_file(workspace.write("launch.json", text)); };
  const std::string clean = R"({"source": "k.cu", "kernel": "k", "grid": 4, "block": 32, // a remark
    "args": [{"name": "n", "type": "u64", "value": 18446744073709551615}, {"name": "a", "type": "f32", "value": -2.5}]})";
  const std::string retyped = R"({"source": "k.cu", "kernel": "k", "grid": "4", "block": " 3.2e1",
    "args": [{"name": "n", "type": "U64", "value": "18446744073709551615"},
             {"name": "a", "type": "ｆ３２", "value": "-2.5"}]})";
  std::string with_cr = clean;
  std::ranges::replace(with_cr, '\n', '\r');
  std::string utf16 = "\xff\xfe";
  for (const char letter : clean) {
    utf16 += {letter, '\0'};
  }
  const std::string expected = format_launch_file(read(clean), workspace.path());
  for (const std::string& text : {retyped, with_cr, utf16, "```json\n" + clean + "\n```\n"}) {
    EXPECT_EQ(format_launch_file(read(text), workspace.path()), expected) << text;
  }
  EXPECT_TRUE(fails_with([&] { read("```json\n{\"grids\": 1}\n```"); }, ExitStatus::bad_input, {"launch.json:2:"}));
}

TEST(SavedForms, AQuotedWholeNumberKeepsARampExact) {
  const Fill fill(JsonField::parse(R"({"kind": " Ramp", "start": "9007199254740993"})", "fill"), ScalarType::i64);
  int64_t second = 0;
  fill.generate(1, 1, reinterpret_cast<std::byte*>(&second));
  EXPECT_EQ(second, 9007199254740994);
}

constexpr const char* kSaveArrays = R"(
import os, sys, numpy as np
os.chdir(sys.argv[1])
a = np.arange(24, dtype="f4").reshape(2, 3, 4)
np.save("plain", a)
np.save("by columns, é", np.asfortranarray(a))
np.save("big", np.asfortranarray(a.astype(">f4")))
np.lib.format.write_array(open("later.npy", "wb"), a.ravel(), version=(3, 0))
np.save("doubles", a.astype("f8"))
np.save("records", np.zeros(24, dtype=[("x", "f4")]))
open("short.npy", "wb").write(open("plain.npy", "rb").read()[:-4])
)";

class Arrays : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(run_process({WARPWRIGHT_PYTHON, "-c", kSaveArrays, workspace.path()}).err, ""); }

  LaunchFile launch_with(const std::string& name, int count = 24) const {
    return workspace.launch("", fmt::format(R"("grid": 1, "block": 1, "args": [
        {{"name": "x", "type": "f32", "count": {}, "fill": {{"kind": "file", "path": "{}"}}}}])",
                                            count, name));
  }

  Workspace workspace;
};

TEST_F(Arrays, AnyOrderGivesTheSameElementsAndSurvivesSavingElsewhere) {
  for (const char* name : {"plain.npy", "by columns, é.npy", "big.npy", "later.npy"}) {
    const Path moved =
        workspace.write("out/launch.json", format_launch_file(launch_with(name), workspace.path() / "out"));
    std::array<float, 21> values{};
    read_launch_file(moved).args[0].fill.generate(3, values.size(), reinterpret_cast<std::byte*>(values.data()));
    for (size_t index = 0; index < values.size(); ++index) {
      ASSERT_EQ(values[index], index + 3) << name;
    }
  }
}

TEST_F(Arrays, AnOutputIsNotSavedOverItsInput) {
  std::filesystem::copy(workspace.path() / "plain.npy", workspace.path() / "x.npy");
  LaunchFile launch = launch_with("x.npy");
  launch.args[0].output = true;
  EXPECT_TRUE(fails_with([&] { require_inputs_kept(launch, workspace.path()); }, ExitStatus::bad_input, {"x.npy"}));
  EXPECT_NO_THROW(require_inputs_kept(launch, workspace.path() / "out"));
}

TEST_F(Arrays, OffsetsOfAFileAreRefusedAtAnyDepth) {
  std::string fill = R"({"kind": "file", "path": "plain.npy"})";
  for (int depth = 1; depth <= 2; ++depth) {
    fill = fmt::format(R"({{"kind": "offsets", "of": {}}})", fill);
    const std::string members = fmt::format(
        R"("grid": 1, "block": 1, "args": [{{"name": "x", "type": "i32", "count": 24, "fill": {}}}])", fill);
    EXPECT_TRUE(fails_with([&] { workspace.launch("", members); }, ExitStatus::bad_input, {"cannot be a file"}));
  }
}

TEST_F(Arrays, OneThatDoesNotFitIsRefused) {
  const auto refuses = [&](const char* name, int count, const std::string& phrase) {
    return fails_with([&] { launch_with(name, count); }, ExitStatus::bad_input, {"launch.json:", phrase});
  };
  EXPECT_TRUE(refuses("doubles.npy", 24, "24 elements of f64"));
  EXPECT_TRUE(refuses("plain.npy", 25, "the buffer has 25"));
  EXPECT_TRUE(refuses("records.npy", 24, "not plain numbers"));
  EXPECT_TRUE(refuses("short.npy", 23, "as much data"));
  EXPECT_TRUE(refuses("kernel.cu", 24, "not a .npy file"));
  EXPECT_TRUE(refuses("none.npy", 24, "not a file"));
}

}  // namespace
}  // namespace ww::test
