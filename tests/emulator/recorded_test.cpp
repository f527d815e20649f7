// The emulator against what a real GPU gave. bench/corpus/score.py does the same for every case.

#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/parallel.hpp"
#include "emulator/grid.hpp"
#include "support/workspace.hpp"

namespace ww::test {
namespace {

struct Family {
  std::string set;
  std::string name;
  std::vector<std::string> variants;
};

const std::vector<Family> kFamilies = {
    {"isa", "control", {"loop_break_continue", "branch_table", "recursion_tree", "spin_handoff_lanes"}},
    {"isa", "warp", {"shuffle_up", "match_partial_mask", "syncthreads_count", "named_barrier_arrive"}},
    {"isa", "memory", {"shared_load_wide", "local_array", "constant_load_narrow", "generic_store", "texture_f32"}},
    {"isa", "atomics", {"shared_add_u64", "generic_pointer"}},
    {"kernels", "tiled_matmul", {"plain"}},
    {"kernels", "wmma_gemm", {"plain"}},
};

std::string recorded_bytes(const std::string& set, const nlohmann::json& span) {
  std::ifstream file(repository("bench/corpus") / set / "outputs.bin", std::ios::binary);
  std::string bytes(span[1].get<size_t>(), '\0');
  file.seekg(span[0].get<std::streamoff>()).read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  return bytes;
}

/// The corpus's rule: a float may be off by `tolerance` times its own magnitude or the median one.
bool floats_agree(const std::string& got, const std::string& want, double tolerance) {
  const auto floats_of = [](const std::string& bytes) {
    std::vector<float> floats(bytes.size() / sizeof(float));
    std::memcpy(floats.data(), bytes.data(), bytes.size());
    return floats;
  };
  std::vector<float> magnitudes = floats_of(want);
  std::ranges::transform(magnitudes, magnitudes.begin(), [](float value) { return std::abs(value); });
  std::ranges::sort(magnitudes);
  const float typical = magnitudes[magnitudes.size() / 2];
  return std::ranges::equal(floats_of(got), floats_of(want), [&](float value, float wanted) {
    return std::abs(value - wanted) <= tolerance * std::max(std::abs(wanted), typical);
  });
}

class Case {
 public:
  Case(const Family& family, const std::string& variant, int arch) : set_(family.set) {
    const std::string id = family.name + "/small/" + variant;
    record_ = nlohmann::json::parse(case_record(id, set_));
    launch_ = prepare_launch(read_launch_file(Workspace().write_case(id, set_)), arch);
  }

  std::vector<std::string> outputs() const {
    const emulator::RunResult result = emulator::run_launch(launch_);
    std::vector<std::string> outputs;
    for (const Argument* buffer : launch_.file.outputs()) {
      const std::span<const std::byte> bytes = result.memory->contents(*buffer);
      outputs.emplace_back(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    }
    return outputs;
  }

  void expect_recorded(const std::vector<std::string>& outputs) const {
    constexpr double kApproximateTolerance = 2e-5;
    double tolerance = launch_.arch() == kDefaultArch ? 0 : record_.value("tolerance", 0.0);
    if (record_.value("approximate", false)) tolerance = std::max(tolerance, kApproximateTolerance);
    ASSERT_EQ(outputs.size(), record_["outputs"].size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Argument& buffer = *launch_.file.outputs()[i];
      const std::string want = recorded_bytes(set_, record_["outputs"][buffer.name]);
      const bool may_differ = tolerance > 0 && buffer.type == ScalarType::f32;
      EXPECT_TRUE(may_differ ? floats_agree(outputs[i], want, tolerance) : outputs[i] == want)
          << record_["id"] << " differs in " << buffer.name;
    }
  }

 private:
  std::string set_;
  nlohmann::json record_;
  Launch launch_;
};

void expect_recorded_outputs(int arch) {
  parallel_for(kFamilies.size(), [&](size_t index) {
    for (const std::string& variant : kFamilies[index].variants) {
      const Case recorded(kFamilies[index], variant, arch);
      recorded.expect_recorded(recorded.outputs());
    }
  });
}

TEST(Recorded, Sm90GivesTheGpusOutputs) {
  expect_recorded_outputs(90);
}

TEST(Recorded, Sm80GivesTheGpusOutputs) {
  expect_recorded_outputs(80);
}

TEST(Recorded, EveryVectorWidthGivesTheSameBits) {
  const int64_t available = hwy::SupportedTargets();
  for (const Family& family : kFamilies) {
    for (const std::string& variant : family.variants) {
      const Case recorded(family, variant, kDefaultArch);
      const std::vector<std::string> widest = recorded.outputs();
      for (const int64_t target : {HWY_AVX2, HWY_SSE2}) {
        hwy::SetSupportedTargetsForTest(available & target);
        EXPECT_TRUE(recorded.outputs() == widest) << variant << " with " << hwy::TargetName(target);
      }
      hwy::SetSupportedTargetsForTest(0);
    }
  }
}

}  // namespace
}  // namespace ww::test
