// The graph examples. The program checks itself against its own references, and these check it against ours.

#include <algorithm>
#include <limits>
#include <random>
#include <sstream>

#include "support/tool.hpp"
#include "support/workspace.hpp"

namespace ww::test {
namespace {

using Words = std::vector<std::string>;
using Numbers = std::vector<double>;

constexpr double kUnreached = std::numeric_limits<double>::infinity();

Words split(const std::string& text, char separator) {
  Words parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) {
    parts.push_back(part);
  }
  return parts;
}

bool has(const std::string& text, const std::string& phrase) {
  return text.find(phrase) != std::string::npos;
}

class GraphExamples : public testing::Test {
 protected:
  Words command(Words arguments) const {
    arguments.insert(arguments.begin(), {"run", repository("examples/graphs/graphs.cu"), "--"});
    arguments.insert(arguments.end(), {"--output", workspace.path()});
    return arguments;
  }

  std::string written(const std::string& name) const { return read_file(workspace.path() / name); }

  /// A column of a CSV file that the last run wrote, in the rows that start with `prefix`.
  Numbers column(const std::string& name, const std::string& title, const std::string& prefix = "") const {
    const Words lines = split(written(name), '\n');
    const Words titles = split(lines.at(0), ',');
    const size_t index = std::ranges::find(titles, title) - titles.begin();
    Numbers values;
    for (size_t i = 1; i < lines.size(); ++i) {
      if (lines[i].starts_with(prefix)) values.push_back(std::stod(split(lines[i], ',').at(index)));
    }
    return values;
  }

  double total(const std::string& title, const std::string& form) const {
    return column("totals.csv", title, form).at(0);
  }

  Numbers answers(const Words& arguments) const {
    EXPECT_TRUE(exits(command(arguments), 0, {"Every form equals"}));
    return column("answers.csv", "answer");
  }

  Path cache() const { return workspace.path() / "cache"; }

  /// The answers of a search from vertex 1 that uses the cache, and says `news` of it.
  Numbers cached_levels(const Path& file, const std::string& news, const Words& options = {}) const {
    Words arguments = {"bfs", file, "--source", "1", "--cache", cache()};
    arguments.insert(arguments.end(), options.begin(), options.end());
    EXPECT_TRUE(exits(command(arguments), 0, {news, "through the cached graph's pointers"}));
    return column("answers.csv", "answer");
  }

  Workspace workspace;
};

TEST_F(GraphExamples, SeededGraphsEqualTheReferences) {
  for (const char* shape : {"1,0,1", "300,280,2", "150,900,3"}) {
    for (const char* problem : {"components", "bfs", "paths"}) {
      EXPECT_TRUE(exits(command({problem, "--random", shape}), 0, {"Every form equals"})) << problem << " " << shape;
    }
  }
}

TEST_F(GraphExamples, DistancesEqualThoseOfRelaxingEveryEdgeAgainAndAgain) {
  constexpr size_t kVertices = 200;
  struct Arc {
    size_t from;
    size_t to;
    double weight;
  };
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): the graph must be the same each time.
  std::vector<Arc> arcs(800);
  std::ostringstream text;
  text << "p sp " << kVertices << " " << arcs.size() << "\n";
  for (Arc& arc : arcs) {
    // Tenths are rounded as they are added, and some weights are 0.
    arc = {random() % kVertices, random() % kVertices, static_cast<double>(random() % 50) / 10};
    text << "a " << arc.from + 1 << " " << arc.to + 1 << " " << arc.weight << "\n";
  }
  Numbers expected(kVertices, kUnreached);
  expected[arcs[0].from] = 0;
  for (size_t round = 0; round < kVertices; ++round) {
    for (const Arc& arc : arcs) {
      expected[arc.to] = std::min(expected[arc.to], expected[arc.from] + arc.weight);
    }
  }
  const Path file = workspace.write("random.gr", text.str());
  EXPECT_EQ(answers({"paths", file, "--source", std::to_string(arcs[0].from + 1), "--delta", "1e-300,1,1e300"}),
            expected);
}

TEST_F(GraphExamples, EachFormatGivesTheKnownDistances) {
  // The way from 1 to 3 is shorter through 2. The edge between 4 and 1 leads to 1, if it has a direction.
  const Numbers directed = {0, 2, 5, kUnreached, kUnreached, kUnreached};
  const Numbers undirected = {0, 2, 5, 1, kUnreached, kUnreached};
  const std::string edges = "1 2 2\n2 3 3\n1 3 9\n4 1 1\n5 6 4\n";
  const auto distances = [&](const std::string& name, const std::string& text) {
    return answers({"paths", workspace.write(name, text), "--source", "1", "--parallelism", "2"});
  };
  EXPECT_EQ(distances("a.mtx", "%%MatrixMarket matrix coordinate real general\n% note\n6 6 5\n" + edges), directed);
  EXPECT_EQ(distances("b.mtx", "%%MatrixMarket matrix coordinate integer symmetric\n6 6 5\n" + edges), undirected);
  EXPECT_EQ(distances("pasted.gr", "```\rp sp 6 5\ra 1 2 2\ra 2 3 3\ra 1 3 9\ra 4 1 1\ra 5 6 4\r```\r"), directed);
  EXPECT_EQ(distances("c.gr", "c note\r\np sp 6 5\r\na 1 2 2\r\na 2 3 3\r\na 1 3 9\r\na 4 1 1\r\na 5 6 4"), directed);
  EXPECT_EQ(distances("sheet.csv", "\"1\";2.0;2\n2;3e0;3\n1,\t3,\t9\n4,1,1\t\n5\t6.00E+00\t4\n"), directed);
  EXPECT_EQ(distances("d.graph", "6 5 1\r\r\n2 2 3 9 4 1\r\r\n1 2 3 3\n1 9 2 3\n1 1\n6 4\n5 4\n"), undirected);
  EXPECT_EQ(distances("e.txt", "\xEF\xBB\xBF# Undirected graph: e\n# Nodes: 6 Edges: 5\n" + edges), undirected);
}

TEST_F(GraphExamples, ComponentsAndLevelsKeepTheFilesIds) {
  const Path sparse = workspace.write("sparse.txt", "# note\n70\t0\n0\t9000000000\n30\t70\n8\t5\n");
  EXPECT_EQ(answers({"components", sparse}), Numbers({0, 5, 5, 0, 0, 0}));
  EXPECT_EQ(column("answers.csv", "vertex"), Numbers({0, 5, 8, 30, 70, 9e9}));
  EXPECT_EQ(answers({"bfs", sparse, "--source", "70"}), Numbers({1, kUnreached, kUnreached, kUnreached, 0, 2}));

  const Path star = workspace.write("star.col", "p edge 5 3\ne 2 1\ne 2 3\ne 4 2\n");
  EXPECT_EQ(answers({"bfs", star, "--source", "1"}), Numbers({0, 1, 2, 2, kUnreached}));
  EXPECT_EQ(column("iterations.csv", "vertices", "GPU branch-avoiding"), Numbers({1, 1, 2}));
  EXPECT_EQ(column("iterations.csv", "edges", "CPU branch-based"), Numbers({1, 3, 2}));
}

TEST_F(GraphExamples, TheControllerHoldsParallelismNearItsTarget) {
  answers({"paths", "--random", "3000,12000,1", "--parallelism", "600,1500"});
  for (const int target : {600, 1500}) {
    const std::string form = "steered to " + std::to_string(target) + ",";
    EXPECT_NEAR(total("median_parallelism", form), target, 0.15 * target);
    EXPECT_LT(std::ranges::max(column("iterations.csv", "edges", form)), 2 * target);
    EXPECT_LT(total("edges", form), total("edges", "Bellman-Ford"));
  }
}

TEST_F(GraphExamples, FiguresSayWhereTheyComeFromAndNamesStayText) {
  const Path file = workspace.write("<b>&é\xFF%s.txt", "1 2\n2 3\n");
  ASSERT_TRUE(exits(command({"bfs", file, "--energy", "50,1000"}), 0, {"predicted by Warpwright", "is estimated"}));
  for (const std::string& line : split(written("totals.csv"), '\n')) {
    EXPECT_EQ(line.starts_with("CPU"), has(line, "measured")) << line;
    EXPECT_EQ(line.starts_with("GPU"), has(line, "predicted") && has(line, "estimated")) << line;
  }
  EXPECT_NEAR(total("energy_mj", "GPU"), 0.05 * total("time_us", "GPU") + 0.001 * total("edges", "GPU"), 1e-4);
  EXPECT_TRUE(has(written("energy.svg"), "predicted)") && has(written("energy.svg"), "estimated)"));
  EXPECT_TRUE(has(written("parallelism.svg"), ">&#60;b&#62;&#38;é?%s.txt</text>"));
}

TEST_F(GraphExamples, BadFilesAreNamedWithTheirLine) {
  const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "bad:1: the file is empty"},
      {"\x1F\x8B\x08", "bad:1: unknown format"},
      {banner + "3 3 2\n1 2 1\n", "bad:3: the file ends after 1 of its 2 edges"},
      {banner + "3 3 2\n1 2 1\n2 3", "bad:4: expected `ROW COLUMN VALUE`"},
      {banner + "3 4 1\n1 2 1\n", "bad:2: a graph's matrix must be square"},
      {banner + "3 3 1\n1 2 nan\n", "bad:3: the weight `nan` is not a finite number"},
      {"p sp 3 1\na 1 4 1\n", "bad:2: a vertex must be from 1 to 3"},
      {"p sp 3 1\na 1 2 1\na 2 3 1\n", "bad:3: there are more edges"},
      {"p sp 99999999999 1\n", "bad:1: the number of vertices must be"},
      {"p sp 3 1000000000\n", "bad:1: the file ends after 0 of"},
      {"# Nodes: 3 Edges: 2\n1 2\n", "bad:2: the file ends after 1 of its 2 edges"},
      {"1\t2\n2\t3,000\n", "bad:2: a vertex must be"},
      {"1;2\n1;2,000\n", "bad:2: a vertex must be"},
      {"1;2\n1;;5\n", "bad:2: a vertex must be"},
      {"1 1.23457E+11\n", "bad:1: a vertex must be"},
      {"1 2\n2 3.000\n", "bad:2: a vertex must be"},
      {"1 2\n2 3 -1\n", "bad:2: the weight -1 is negative"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_TRUE(exits(command({"paths", workspace.write("bad", text)}), 2, {message}));
  }
  // Only shortest paths mind a negative weight.
  EXPECT_EQ(answers({"components", workspace.path() / "bad"}), Numbers({1, 1, 1}));
}

TEST_F(GraphExamples, AKernelWalksTheCachedGraphWithAndWithoutDirection) {
  const Path file = workspace.write("g.txt", "1 2\n2 3\n4 1\n3 3\n1 2\n");
  EXPECT_EQ(cached_levels(file, "Cache: wrote"), Numbers({0, 1, 2, kUnreached}));
  EXPECT_EQ(cached_levels(file, "Cache: read"), Numbers({0, 1, 2, kUnreached}));
  EXPECT_EQ(cached_levels(file, "Cache: read", {"--undirected"}), Numbers({0, 1, 2, 1}));
}

TEST_F(GraphExamples, AStaleOrDamagedCacheIsRebuilt) {
  const Path file = workspace.write("g.txt", "1 2\n2 3\n");
  EXPECT_EQ(cached_levels(file, "Cache: wrote"), Numbers({0, 1, 2}));
  const auto time = std::filesystem::last_write_time(file);
  workspace.write("g.txt", "1 3\n3 2\n");
  std::filesystem::last_write_time(file, time);
  EXPECT_EQ(cached_levels(file, "is stale"), Numbers({0, 2, 1}));

  const Path entry = std::filesystem::directory_iterator(cache())->path();
  std::string bytes = read_file(entry);
  bytes.at(5200) ^= 1;
  write_file(entry, bytes);
  EXPECT_EQ(cached_levels(file, "corrupt"), Numbers({0, 2, 1}));
  std::filesystem::resize_file(entry, 5000);
  EXPECT_EQ(cached_levels(file, "truncated"), Numbers({0, 2, 1}));
  EXPECT_EQ(cached_levels(file, "Cache: read"), Numbers({0, 2, 1}));
}

TEST_F(GraphExamples, TheCacheChangesNoAnswerAndHidesNoRefusal) {
  const Path file = workspace.write("g.txt", "1 2 -1\n2 3 4\n1 3 2\n3 4 1\n");
  Words arguments = {"paths", file, "--random-weights", "5", "--parallelism", "2"};
  const Numbers uncached = answers(arguments);
  arguments.insert(arguments.end(), {"--cache", cache()});
  EXPECT_EQ(answers(arguments), uncached);
  EXPECT_EQ(answers(arguments), uncached);
  EXPECT_TRUE(exits(command({"paths", file, "--cache", cache()}), 2, {"the weight -1 is negative"}));
  EXPECT_TRUE(exits(command({"bfs", file, "--cache", file}), 0, {"Cache: not written", "Every form equals"}));
}

TEST_F(GraphExamples, BadArgumentsAreRefused) {
  EXPECT_TRUE(exits(command({"bfs", "--random", "5,5,1", "--cache", cache()}), 2, {"--cache is for a graph from a"}));
  EXPECT_TRUE(exits(command({"bfs", workspace.path() / "absent"}), 2, {"absent: No such file"}));
  EXPECT_TRUE(exits(command({"bfs", "--random", "0,1,1"}), 2, {"the vertices of --random"}));
  EXPECT_TRUE(exits(command({"bfs", "--random", "5,5,1", "--source", "6"}), 2, {"has no vertex 6"}));
  EXPECT_TRUE(exits(command({"paths", "--random", "5,5,1", "--delta", "0"}), 2, {"positive numbers"}));
}

}  // namespace
}  // namespace ww::test
