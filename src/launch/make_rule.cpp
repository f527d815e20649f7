#include "launch/make_rule.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace ww {

std::vector<std::string> files_in_rule(std::string_view rule) {
  const size_t colon = rule.find(" : ");
  if (colon == std::string_view::npos) throw Fault("nvcc did not list the files that it read", "Is the disk full?");
  std::vector<std::string> files;
  for (std::string_view line : split(rule.substr(colon + 3), '\n')) {
    if (line.ends_with('\\')) line.remove_suffix(1);
    std::string file(trim(line));
    for (size_t at = file.find("\\ "); at != std::string::npos; at = file.find("\\ ", at)) {
      file.erase(at, 1);
    }
    if (!file.empty()) files.push_back(file);
  }
  return files;
}

}  // namespace ww
