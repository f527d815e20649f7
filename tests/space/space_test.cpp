// Python is the independent answer for expressions, and brute force for spaces.

#include "space/space.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <set>

#include "base/process.hpp"
#include "base/text.hpp"
#include "compare/measurements.hpp"
#include "support/workspace.hpp"

namespace ww::test {
namespace {

std::string random_expression(std::mt19937& random, int depth) {
  static const std::vector<std::string> kOperators = {"+", "-", "*", "//", "%", "<", "<=", "==", "!=", "and", "or"};
  if (depth == 0) return std::to_string(static_cast<int>(random() % 19) - 6);
  const std::string left = random_expression(random, depth - 1);
  const std::string right = random_expression(random, static_cast<int>(random() % depth));
  const std::string text = fmt::format("{} {} {}", left, kOperators[random() % kOperators.size()], right);
  return random() % 2 == 0 ? "(" + text + ")" : text;
}

std::string our_answer(const std::string& text) {
  try {
    return space::Expression("float(" + text + ")", "test", {}).evaluate().text();
  } catch (const BadInput&) {
    return "refused";
  }
}

TEST(Expression, AgreesWithPython) {
  std::vector<std::string> texts = {"2 ** -1",
                                    "-2 ** 2",
                                    "7 / 2 % 2",
                                    "1 << 4 | 3 & 6 ^ 1",
                                    "3 if 1 < 2 < 2 else 4",
                                    "not 3 in [1, 2]",
                                    "round(2.5) + int(-1.5)",
                                    "len([2 ** i for i in range(1, 9, 2) if i != 3])",
                                    "max(list(range(16, 257, 16)) + [1]) - min(3, 2)",
                                    "[4, 5, 6][-1]"};
  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed)
  for (int i = 0; i < 400; ++i) {
    texts.push_back(random_expression(random, 3));
  }
  std::string script;
  for (const std::string& text : texts) {
    script += fmt::format("try: print(float({}))\nexcept ZeroDivisionError: print('refused')\n", text);
  }
  const Workspace workspace;
  const ProcessResult python = run_process({WARPWRIGHT_PYTHON, workspace.write("answers.py", script)});
  const std::vector<std::string_view> answers = split(python.out, '\n');
  ASSERT_GE(answers.size(), texts.size()) << python.err;
  for (size_t i = 0; i < texts.size(); ++i) {
    EXPECT_EQ(our_answer(texts[i]), answers[i]) << texts[i];
  }
}

TEST(Expression, CanOnlyComputeAValue) {
  for (const std::string& text :
       std::vector<std::string>{"__import__('os').system('true')", "open('x')", "(1).__class__", "lambda: 1",
                                "len(range(10 ** 12))", "9 ** 9 ** 9", "1 +", std::string(100000, '(')}) {
    EXPECT_EQ(our_answer(text), "refused") << text.substr(0, 40);
  }
}

space::Space space_of(const std::string& conditions) {
  return space::read_space(JsonField::parse(R"json({"ConfigurationSpace": {"TuningParameters": [
    {"Name": "a", "Type": "int", "Values": "list(range(12))"}, {"Name": "b", "Type": "int", "Values": [0, 1, 2, 3, 4]}],
    "Conditions": )json" + conditions + "}}",
                                            "space.json"));
}

std::set<std::pair<int64_t, int64_t>> pairs_of(const space::Selection& selection) {
  std::set<std::pair<int64_t, int64_t>> pairs;
  for (const space::Configuration& configuration : selection.configurations) {
    pairs.emplace(configuration[0].integer(), configuration[1].integer());
  }
  return pairs;
}

TEST(Space, HoldsWhatBruteForceFindsAndALargerSampleHoldsASmaller) {
  const space::Space space = space_of(R"([{"Expression": "a % b == 0"}, {"Expression": "b != 0"}])");
  std::set<std::pair<int64_t, int64_t>> expected;
  for (int a = 0; a < 12; ++a) {
    for (int b = 1; b <= 4; ++b) {
      if (a % b == 0) expected.emplace(a, b);
    }
  }
  EXPECT_EQ(pairs_of(select_configurations(space, 1000, 1)), expected);
  const space::Selection few = select_configurations(space, 5, 1);
  EXPECT_EQ(few.configurations.size(), 5);
  EXPECT_EQ(few.valid, expected.size());
  EXPECT_TRUE(std::ranges::includes(pairs_of(select_configurations(space, 9, 1)), pairs_of(few)));
  EXPECT_NE(pairs_of(select_configurations(space, 5, 2)), pairs_of(few));
}

TEST(Space, AMistakeInAConditionGivesItsPlace) {
  EXPECT_TRUE(fails_with([] { space_of(R"(["c > 1"])"); }, ExitStatus::bad_input, {"space.json:3", "`c`"}));
  EXPECT_TRUE(fails_with([] { select_configurations(space_of(R"(["a % b == 0"])"), 9, 1); }, ExitStatus::bad_input,
                         {"space.json:3", "zero"}));
}

TEST(Measurements, EveryFormatGivesTheSameTimes) {
  const Workspace workspace;
  const std::string cache = R"({"device_name": "NVIDIA H200", "tune_params_keys": ["a"], "cache": {
"1": {"a": 1, "time": 0.25},
"2": {"a": 2, "time": "RuntimeFailedConfig"},
"3": {"a": 3, "time": 1.5})";
  for (const std::string& text : std::vector<std::string>{cache + "}}", cache + ",\n", "a,time_us\n1,250\n2,\n3,1500\n",
                                                          "Time (ms);a\r\n0,25;1\r\nn/a;2\r\n1,5;3\r\n",
                                                          R"({"metadata": {"timeunit": "milliseconds"}, "results": [
             {"configuration": {"a": 1}, "invalidity": "Correct ", "measurements": [{"name": "time", "value": 0.25}]},
             {"configuration": {"a": 2}, "invalidity": "compile"},
             {"configuration": {"a": 3}, "times": {"runtimes": [1.4, 1.5, 9]}}]})"}) {
    const compare::Measurements read = compare::read_measurements(workspace.write("times", text), {"a"}, "");
    ASSERT_EQ(read.rows.size(), 3) << text;
    EXPECT_EQ(read.rows[0].time_us, 250) << text;
    EXPECT_EQ(read.rows[1].time_us, std::nullopt) << text;
    EXPECT_EQ(read.rows[2].time_us, 1500) << text;
    EXPECT_EQ(read.rows[2].settings.at("a").number, 3) << text;
  }
}

TEST(Measurements, ACommentAndNumbersAsTextChangeNothing) {
  const Workspace workspace;
  const Path file = workspace.write("cache.json", R"(// Exported.
      /* By hand. */ {"tune_params_keys": ["a"], "cache": {"3": {"a": "3", "time": "0.25"}}})");
  const compare::Measurement row = compare::read_measurements(file, {"a"}, "").rows.at(0);
  EXPECT_EQ(row.time_us, 250);
  EXPECT_EQ(row.settings.at("a").number, 3);
}

TEST(Measurements, FullWidthDigitsAreNotTakenForAFailure) {
  const Workspace workspace;
  const Path file = workspace.write("times.csv", "a,time_us\n1,\uff13.\uff15\n");
  EXPECT_EQ(compare::read_measurements(file, {"a"}, "").rows.at(0).time_us, 3.5);
  workspace.write("times.csv", "a,time_us\n1,about \uff13\n");
  EXPECT_TRUE(
      fails_with([&] { compare::read_measurements(file, {"a"}, ""); }, ExitStatus::bad_input, {"not a number"}));
}

TEST(Measurements, AUnitIsNeverGuessed) {
  const Workspace workspace;
  const Path file = workspace.write("times.csv", "a,time\n1,2\n");
  EXPECT_TRUE(fails_with([&] { compare::read_measurements(file, {"a"}, ""); }, ExitStatus::bad_input, {"--time-unit"}));
  EXPECT_EQ(compare::read_measurements(file, {"a"}, "ms").rows.at(0).time_us, 2000);
}

}  // namespace
}  // namespace ww::test
