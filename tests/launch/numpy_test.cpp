// Fills and .npy files, with NumPy as the independent answer.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/process.hpp"
#include "launch/fill.hpp"
#include "launch/json_field.hpp"
#include "launch/npy.hpp"
#include "support/workspace.hpp"

namespace ww::test {
namespace {

constexpr size_t kCount = 3000;

/// These suit every type. A float beyond an integer type's range has no defined conversion, so none goes there.
const std::vector<std::string> kFillsForAll = {
    R"({"kind": "constant", "value": 7})",
    R"({"kind": "values", "values": [3, 0, 127]})",
    R"({"kind": "ramp"})",
    R"({"kind": "ramp", "start": 5, "step": -3, "repeat": 7})",
    R"({"kind": "ramp", "start": -50, "step": 1000003, "modulo": 101})",
    R"({"kind": "ramp", "start": -20.5, "step": 0.37, "modulo": 9.25})",
    R"({"kind": "uniform", "low": 0, "high": 100})",
    R"({"kind": "uniform", "low": 0.5, "high": 120.25, "seed": 77, "power": 3})",
    R"({"kind": "near", "spread": 40, "high": 900, "repeat": 3, "seed": 2})",
    R"({"kind": "near", "spread": 0, "high": 1})",
    R"({"kind": "bits", "seed": 9})",
    R"({"kind": "offsets", "of": {"kind": "uniform", "low": 0, "high": 9, "seed": 4}})",
    R"({"kind": "offsets", "of": {"kind": "offsets", "of": {"kind": "constant", "value": 1}}})",
};
const std::vector<std::string> kFillsForSigned = {
    R"({"kind": "constant", "value": -128})",
    R"({"kind": "uniform", "low": -100, "high": 100, "seed": 1})",
    R"({"kind": "ramp", "start": 1.5, "step": -0.03})",
};
const std::vector<std::string> kFillsForFloats = {
    R"({"kind": "values", "values": [0.1, -0.0, 1e-7, 1e-42, 1e300, 2049.0000001]})",
    R"({"kind": "uniform", "low": -1e-5, "high": 1e-5, "seed": 3})",
};

std::vector<std::string> fills_for(ScalarType type) {
  std::vector<std::string> fills = kFillsForAll;
  if (is_signed(type)) fills.insert(fills.end(), kFillsForSigned.begin(), kFillsForSigned.end());
  if (is_float(type)) fills.insert(fills.end(), kFillsForFloats.begin(), kFillsForFloats.end());
  return fills;
}

std::string generate(const Fill& fill, ScalarType type, size_t first, size_t count) {
  std::string bytes(count * size_of(type), '\0');
  fill.generate(first, count, reinterpret_cast<std::byte*>(bytes.data()));
  return bytes;
}

std::string python(const std::string& script, const std::vector<std::string>& arguments) {
  std::vector<std::string> command = {WARPWRIGHT_PYTHON, "-B", "-c", script};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const ProcessResult result = run_process(command);
  EXPECT_EQ(result.status, 0) << result.err;
  return result.out;
}

/// What fills.py makes of each fill, one after another.
std::string reference_bytes(const std::string& type, const std::vector<std::string>& fills) {
  return python(R"(
import json, sys
corpus, type_name, count, specs = sys.argv[1:]
sys.path.insert(0, corpus)
import fills
for spec in json.loads(specs):
    sys.stdout.buffer.write(fills.fill(type_name, int(count), spec).tobytes())
)",
                {repository("bench/corpus"), type, std::to_string(kCount), fmt::format("[{}]", fmt::join(fills, ","))});
}

class EachType : public testing::TestWithParam<std::string> {};

TEST_P(EachType, AnyPartOfAFillMatchesTheCorpussDefinition) {
  const ScalarType type = scalar_type_named(GetParam()).value();
  const size_t size = size_of(type);
  const std::vector<std::string> fills = fills_for(type);
  const std::string expected = reference_bytes(GetParam(), fills);
  ASSERT_EQ(expected.size(), fills.size() * kCount * size);
  // The end comes first, so that a running sum is asked for before its beginning was.
  const std::vector<std::pair<size_t, size_t>> parts = {{kCount - 1, 1}, {1023, 1027}, {1024, 5}, {0, kCount}};
  for (size_t i = 0; i < fills.size(); ++i) {
    const Fill fill(JsonField::parse(fills[i], "fill"), type);
    for (const auto& [first, count] : parts) {
      EXPECT_TRUE(generate(fill, type, first, count) == expected.substr((i * kCount + first) * size, count * size))
          << fills[i] << " from element " << first;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Fills, EachType, testing::ValuesIn(scalar_type_names()),
                         [](const auto& instance) { return instance.param; });

TEST(Npy, NumPyReadsEveryType) {
  const Workspace workspace;
  std::vector<std::string> files;
  for (const std::string& name : scalar_type_names()) {
    const ScalarType type = scalar_type_named(name).value();
    const std::string bytes = generate(Fill(JsonField::parse(R"({"kind": "ramp"})", "fill"), type), type, 1, 2);
    files.push_back(workspace.path() / (name + ".npy"));
    write_npy(files.back(), type, std::as_bytes(std::span(bytes)));
  }
  files.push_back(workspace.path() / "empty.npy");
  write_npy(files.back(), ScalarType::f32, {});

  EXPECT_EQ(python("import numpy, sys\nfor a in map(numpy.load, sys.argv[1:]): print(a.dtype, a.tolist())", files),
            "int8 [1, 2]\nuint8 [1, 2]\nint16 [1, 2]\nuint16 [1, 2]\nint32 [1, 2]\nuint32 [1, 2]\nint64 [1, 2]\n"
            "uint64 [1, 2]\nfloat16 [1.0, 2.0]\nfloat32 [1.0, 2.0]\nfloat64 [1.0, 2.0]\nfloat32 []\n");
}

}  // namespace
}  // namespace ww::test
