#include <algorithm>

#include "base/text.hpp"
#include "support/workspace.hpp"

namespace ww::test {
namespace {

/// The includes under `sources` that reach a later layer, and the folders that are not layers.
std::vector<std::string> violations(const Path& sources, const std::vector<std::string_view>& layers) {
  std::vector<std::string> found;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(sources)) {
    if (!entry.is_regular_file()) continue;
    const Path file = entry.path().lexically_relative(sources);
    const auto own_layer = std::ranges::find(layers, file.begin()->string());
    if (own_layer == layers.end()) {
      found.push_back(file.string() + " is in no layer");
      continue;
    }
    const std::string text = read_file(entry.path());
    for (const std::string_view line : split(text, '\n')) {
      if (!trim(line).starts_with("#include")) continue;
      const std::string_view header = line.substr(line.find_first_of("\"<") + 1);
      const std::string_view folder = header.substr(0, header.find('/'));
      if (folder == ".." || std::find(own_layer + 1, layers.end(), folder) != layers.end()) {
        found.push_back(file.string() + ": " + std::string(line));
      }
    }
  }
  std::ranges::sort(found);
  return found;
}

TEST(Layering, AFolderUsesOnlyThoseBeforeIt) {
  EXPECT_EQ(violations(repository("src"), split(WARPWRIGHT_LAYERS, ' ')), std::vector<std::string>());
}

TEST(Layering, ViolationsAreNoticed) {
  const Workspace sources;
  sources.write("low/a.cpp", "#include \"low/a.hpp\"\n#include <high/b.hpp>\n#include \"../high/b.hpp\"\n");
  sources.write("high/b.hpp", "#include <vector>\n#include \"low/a.hpp\"\n");
  sources.write("stray/c.cpp", "");
  EXPECT_EQ(violations(sources.path(), {"low", "high"}),
            (std::vector<std::string>{"low/a.cpp: #include \"../high/b.hpp\"", "low/a.cpp: #include <high/b.hpp>",
                                      "stray/c.cpp is in no layer"}));
}

}  // namespace
}  // namespace ww::test
