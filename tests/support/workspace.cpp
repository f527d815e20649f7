#include "support/workspace.hpp"

#include <nlohmann/json.hpp>
#include <stdexcept>

#include "base/text.hpp"

namespace ww::test {

Path repository(const std::string& relative) {
  return Path(WARPWRIGHT_SOURCE_DIR) / relative;
}

Path Workspace::write(const std::string& name, const std::string& content) const {
  write_file(path() / name, content);
  return path() / name;
}

Path Workspace::write_launch(const std::string& source, const std::string& members) const {
  write("kernel.cu", source);
  return write("launch.json", R"({"source": "kernel.cu", "kernel": "kernel", )" + members + "}");
}

LaunchFile Workspace::launch(const std::string& source, const std::string& members) const {
  return read_launch_file(write_launch(source, members));
}

Path Workspace::write_case(const std::string& id, const std::string& set) const {
  nlohmann::ordered_json launch = nlohmann::ordered_json::parse(case_record(id, set))["launch"];
  launch["source"] = (repository("bench/corpus") / set / launch["source"].get<std::string>()).string();
  return write(id + ".json", launch.dump(2));
}

std::string case_record(const std::string& id, const std::string& set) {
  const std::string lines = read_file(repository("bench/corpus") / set / (id.substr(0, id.find('/')) + ".jsonl"));
  for (const std::string_view line : split(lines, '\n')) {
    if (line.starts_with(R"({"id":")" + id + '"')) return std::string(line);
  }
  throw std::invalid_argument("no case " + id);
}

testing::AssertionResult fails_with(const std::function<void()>& action, ExitStatus status,
                                    const std::vector<std::string>& phrases) {
  try {
    action();
  } catch (const Error& error) {
    const std::string text = std::string(error.what()) + "\n" + error.fix();
    if (error.status() != status) {
      return testing::AssertionFailure() << "status " << static_cast<int>(error.status()) << ": " << text;
    }
    for (const std::string& phrase : phrases) {
      if (text.find(phrase) == std::string::npos)
        return testing::AssertionFailure() << "no `" << phrase << "` in: " << text;
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace ww::test
