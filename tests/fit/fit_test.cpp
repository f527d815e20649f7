#include <fmt/format.h>

#include <cmath>

#include "base/arithmetic.hpp"
#include "compare/counter_files.hpp"
#include "fit/benchmarks.hpp"
#include "fit/fitting.hpp"
#include "fit/selection.hpp"
#include "fit/symbolic.hpp"
#include "support/workspace.hpp"

namespace ww::test {
namespace {

double draw(uint64_t seed) {
  return unit_interval(split_mix(seed + 1));
}

TEST(Features, AreThoseOfTheSourceAndSymbolicInItsSizes) {
  const Workspace workspace;
  const LaunchFile launch =
      workspace.launch(R"(
__global__ void kernel(int rows, int columns, const float* a, float* out) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int i = 0; i < rows; ++i)
    for (int j = 0; j < columns; ++j) sum = fmaf(a[(i * columns + j) * 32 + t], a[j], sum);
  __syncthreads();
  out[t * 8] = sum;
})",
                       R"("grid": 10, "block": 64, "args": [{"name": "rows", "type": "i32", "value": 32},
      {"name": "columns", "type": "i32", "value": 128}, {"name": "a", "type": "f32", "count": 2e5}, {"name": "out", "type": "f32", "count": 6000}])");
  const model::Model model = fit::model_for(launch, load_machine("h200"));
  const fit::Features features = fit::features_of(model, model.predict());
  constexpr double kWarps = 20;
  EXPECT_NEAR(features.at("global_loads_unit") / (kWarps * 32 * 128), 1, 0.01);
  EXPECT_NEAR(features.at("global_loads_broadcast") / (kWarps * 32 * 128), 1, 0.01);
  EXPECT_NEAR(features.at("global_stores_strided"), kWarps, 0.5);
  EXPECT_NEAR(features.at("barriers"), kWarps, 0.5);

  const fit::SymbolicFeatures symbolic = fit::symbolic_features_of(model, model.predict());
  ASSERT_EQ(symbolic.problem, "");
  EXPECT_EQ(symbolic.features.at("global_loads").text(), "4 * blocks * rows * columns");
  EXPECT_EQ(symbolic.features.at("barriers").text(), "2 * blocks");
}

TEST(Features, AreNotSymbolicWhereALoopIsNotAffine) {
  const Workspace workspace;
  const LaunchFile launch = workspace.launch(
      "__global__ void kernel(int n, float* p) { for (int i = 1; i * i < n; ++i) p[threadIdx.x] *= i; }",
      R"("grid": 2, "block": 32, "args": [{"name": "n", "type": "i32", "value": 1e6}, {"name": "p", "type": "f32", "count": 32}])");
  const model::Model model = fit::model_for(launch, load_machine("h200"));
  EXPECT_NE(fit::symbolic_features_of(model, model.predict()).problem.find("no polynomial"), std::string::npos);
}

TEST(Formula, SaysWhatIsWrongWithIt) {
  const auto is_refused = [](const std::string& text, const std::string& phrase) {
    return fails_with([&] { fit::Formula(text).inputs_from({{"fp32", 1}}, "a launch"); }, ExitStatus::bad_input,
                      {phrase});
  };
  EXPECT_TRUE(is_refused("p_a * fp33", "Did you mean `fp32`"));
  EXPECT_TRUE(is_refused("smoothmax(p_a, 1)", "Did you mean `smooth_max`"));
  EXPECT_TRUE(is_refused("2 * fp32", "nothing to fit"));
  EXPECT_TRUE(is_refused("p_a if fp32 else 1", "more than arithmetic"));
  EXPECT_TRUE(is_refused("p_a * (fp32", "cannot read the formula"));
}

TEST(Fit, RecoversAFormulasParametersThroughItsSavedFiles) {
  fit::Table table = {{}, "=GPU, \"one\"", "measured"};
  for (uint64_t i = 0; i < 60; ++i) {
    const double work = std::pow(10, 3 + 5 * draw(2 * i));
    const double bytes = std::pow(10, 5 + 5 * draw(2 * i + 1));
    const double time_us = 3 + std::cbrt(std::pow(2e-5 * work, 3) + std::pow(bytes / 4e6, 3));
    table.rows.push_back({fmt::format("row {}", i),
                          std::to_string(i / 6),
                          std::to_string(i / 3),
                          {{"work", work}, {"bytes", bytes}, {"never", 0}},
                          time_us});
  }
  const Workspace workspace;
  const fit::FormulaFit result =
      fit_formula(fit::Formula("p_launch + smooth_max(p_op * work, bytes / p_rate) + p_idle * never"),
                  fit::read_table(workspace.write("rows.csv", table_csv(table))).value(), "h200");
  const fit::FittedModel saved = fit::read_model(workspace.write("model.json", model_text(result.model)));
  EXPECT_NEAR(saved.parameters[0], 3, 0.01);
  EXPECT_NEAR(saved.parameters[1], 2e-5, 1e-7);
  EXPECT_NEAR(saved.parameters[2], 4e6, 1e4);
  EXPECT_FALSE(result.uncertainties[3]);
  EXPECT_LT(saved.cross_validated_error_pct, 0.1);
  EXPECT_EQ(result.held_out_pairs.right, result.held_out_pairs.pairs);
  EXPECT_NEAR(saved.time_us({{"work", 1e9}, {"bytes", 0}, {"never", 1e6}}, ""), 20003, 50);
}

TEST(Table, ColumnsOfRemarksAreLeftOutAndCaseDoesNotMatter) {
  const Workspace workspace;
  const fit::Table table =
      fit::read_table(workspace.write("rows.csv", "Time_us,FP32,remark,spare\n5,100,first try,\n7,200,again,\n"))
          .value();
  EXPECT_EQ(table.rows[1].time_us, 7);
  EXPECT_EQ(table.rows[1].features.size(), 1);
  EXPECT_EQ(fit::Formula("p_op * fp32").inputs_from(table.rows[1].features, ""), std::vector<double>{200});
  EXPECT_THROW(fit::read_table(workspace.write("gap.csv", "time_us,fp32\n5,100\n7,lots\n")), BadInput);
}

TEST(Table, ASpreadsheetsUnitsAndTotalAreNoLaunches) {
  const Workspace workspace;
  const auto read = [&](const std::string& last) {
    const std::string text = "name,Dram Bytes,Time Us\n,-,-\na,１００,5\nb,200,7.5\n" + last;
    return fit::read_table(workspace.write("rows.csv", text)).value().rows;
  };
  const std::vector<fit::Row> rows = read("Total,300,12.50\n");
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0].features, (fit::Features{{"dram_bytes", 100}}));
  EXPECT_EQ(read("total,300,11\n").size(), 3);
  EXPECT_EQ(read("total,400,12.5\n").size(), 3);
  EXPECT_EQ(read("sum_300,300,12.5\n").size(), 3);
  const Path alike = workspace.write("alike.csv", "warps,Warps,time_us\n1,2,3\n");
  EXPECT_EQ(fit::read_table(alike).value().rows[0].features, (fit::Features{{"warps", 1}, {"Warps", 2}}));
}

TEST(Counters, PerfsCountsAreReadAsASpreadsheetSavesThem) {
  const Workspace workspace;
  for (const char* text :
       {"1.001,2735,,cycles,1000,100.00,,\n2.002,1275,,cycles,1000,100.00,,\n",
        "1024 rows, float, no padding\n2735;;cycles;1000;100.00;;\n\"warming up\n1275,,cycles,1000,100.00,,\n",
        "1,001;2.735;;cycles;1.000;100,00;;\r2,002;1.275;;CYCLES;1.000;100,00;;\r",
        "1.001,\"2,735\",,cycles,\"1,000\",100.00,,\n2.002,\"1,275\",,cycles,\"1,000\",100.00,,\n"}) {
    const std::vector<compare::CounterSet> sets = compare::read_counter_file(workspace.write("perf.csv", text));
    ASSERT_EQ(sets.size(), 2) << text;
    EXPECT_EQ(sets[0].counters.at("cycles").value, 2735) << text;
    EXPECT_EQ(sets[1].counters.at("cycles").value, 1275) << text;
  }
}

TEST(Fit, AHeldOutGroupDoesNotTeachItsOwnFit) {
  fit::Table table = {{}, "GPU", "measured"};
  for (int i = 0; i < 12; ++i) {
    table.rows.push_back({"row", std::to_string(i / 3), "", {{"rare", i < 3 ? 1 : 0}}, i < 3 ? 100.0 : 10.0});
  }
  const fit::FormulaFit result = fit_formula(fit::Formula("p_a + p_b * rare"), table, "h200");
  EXPECT_NEAR(result.fitted[0].predicted_us, 100, 1);
  EXPECT_NEAR(result.held_out[0].predicted_us, 10, 1);
}

TEST(Benchmarks, ATagPicksKernelsThatExerciseItsFeature) {
  const Workspace workspace;
  const Machine machine = load_machine("h200");
  for (const char* tag : {"fp64", "tensor", "shared_stores", "atomics"}) {
    const model::Model model =
        fit::model_for(fit::generate_benchmarks({tag}, machine, workspace.path()).at(0).launch, machine);
    const fit::Features features = fit::features_of(model, model.predict());
    EXPECT_GT(features.at(tag), 0.03 * features.at("instructions")) << tag;
  }
  EXPECT_TRUE(fails_with([&] { fit::generate_benchmarks({"fp65"}, machine, workspace.path()); }, ExitStatus::bad_input,
                         {"fp64"}));
}

/// Cycles are half the instructions, and 40 for each miss. The other counter has nothing to do with them.
template <typename Format>
fit::Selection selection_from(std::string text, Format format) {
  for (uint64_t i = 0; i < 30; ++i) {
    const double instructions = std::round(1e7 * (1 + draw(3 * i)));
    const double misses = std::round(1e6 * draw(3 * i + 1));
    text += format(i, instructions / 2 + 40 * misses, instructions, misses, std::round(1e6 * draw(3 * i + 2)));
  }
  const Workspace workspace;
  return select_counters(fit::read_counters({workspace.write("counters.csv", text)}));
}

TEST(Lasso, FindsTheCounterInPerfsAndNsightComputesFiles) {
  const fit::Selection perf = selection_from("# started on Monday\n\n", [](uint64_t i, auto... values) {
    return fmt::format(
        "  {0}.5,{1:.0f},,cycles:u,1,100.00,,\n  {0}.5,{2:.0f},,instructions:u,1,100.00,0.5,insn per cycle\n"
        "  {0}.5,{3:.0f},,cache-misses:u,1,100.00,,\n  {0}.5,{4:.0f},,branches:u,1,100.00,,\n"
        "  {0}.5,<not counted>,,faults,0,0.00,,\n  {0}.5,{1:.2f},msec,task-clock,1,100.00,,\n",
        i, values...);
  });
  ASSERT_EQ(perf.counters.size(), 1);
  EXPECT_EQ(perf.counters[0].name, "cache-misses:u");
  EXPECT_NEAR(perf.counters[0].weight, 40, 1);
  EXPECT_GT(perf.r_squared, 0.99);

  const fit::Selection nsight = selection_from(
      "==PROF== Connected\n\"ID\",\"Kernel Name\",\"Metric Name\",\"Metric Unit\",\"Metric Value\"\n",
      [](uint64_t i, double cycles, double instructions, double misses, double other) {
        const bool is_scaled = i % 2 == 0;
        return fmt::format(
            "\"{0}\",\"k(int, int)\",\"sm__cycles_elapsed.sum\",\"cycle\",\"{1:.0f}\"\n"
            "\"{0}\",\"k(int, int)\",\"smsp__inst_executed.sum\",\"inst\",\"{2:.0f}\"\n"
            "\"{0}\",\"k(int, int)\",\"dram__bytes.sum\",\"{3}\",\"{4:.4f}\"\n"
            "\"{0}\",\"k(int, int)\",\"l1tex__t_sectors.sum\",\"sector\",\"{5:.0f}\"\n",
            i, cycles, instructions, is_scaled ? "Kbyte" : "byte", is_scaled ? misses / 1000 : misses, other);
      });
  ASSERT_EQ(nsight.counters.size(), 1);
  EXPECT_EQ(nsight.counters[0].name, "dram__bytes.sum");
}

}  // namespace
}  // namespace ww::test
