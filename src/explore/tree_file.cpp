#include "explore/tree_file.hpp"

#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/absolute_path.hpp"
#include "base/cache.hpp"
#include "base/document.hpp"
#include "base/error.hpp"
#include "explore/tree_json.hpp"

namespace ww::explore {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr const char* kFormat = "warpwright trees";
constexpr const char* kFix = "It was not changed. Name another file with --tree.";

/// The file itself is replaced at every change, so it cannot hold a lock.
std::FILE* open_lock_of(const Path& path) {
  const Path lock = cache_folder() / "locks" / digest({path.string()});
  std::error_code ignored;
  fs::create_directories(lock.parent_path(), ignored);
  return std::fopen(lock.c_str(), "we");
}

std::vector<Tree> trees_in(const JsonField& root) {
  if (root.at("format").keyword() != kFormat) root.at("format").fail(fmt::format("is not `{}`", kFormat));
  if (const int64_t version = root.at("version").integer(1); version > kTreeFileVersion) {
    root.fail(fmt::format("is of version {}, and this Warpwright reads up to version {}", version, kTreeFileVersion));
  }
  root.allow_keys({"format", "version", "trees"});
  std::vector<Tree> trees;
  std::ranges::transform(root.at("trees").elements(), std::back_inserter(trees), tree_of);
  return trees;
}

std::vector<Tree> read_trees(const Path& path) {
  const std::string text = read_document(path);
  try {
    return trees_in(JsonField::parse(text, display_path(path), "docs/browser.md"));
  } catch (const BadInput& error) {
    const std::string advice = error.fix().empty() ? "" : error.fix() + " ";
    throw BadInput(std::string("not a file of saved trees that can be read: ") + error.what(), advice + kFix);
  }
}

}  // namespace

TreeFile::TreeFile(const Path& path)
    : path_(fs::weakly_canonical(absolute_path(path))), lock_(open_lock_of(path_), &std::fclose) {
  if (lock_ && flock(fileno(lock_.get()), LOCK_EX | LOCK_NB) != 0) {
    throw BadInput(fmt::format("another `warpwright ui` is using {}", display_path(path_)),
                   "Stop it, or name another file with --tree.");
  }
  if (fs::exists(path_)) trees_ = read_trees(path_);
}

std::optional<Tree> TreeFile::find(const std::string& kernel, const std::string& original) const {
  const std::scoped_lock lock(mutex_);
  for (const Tree& tree : trees_) {
    if (tree.kernel == kernel && tree.original == original) return tree;
  }
  return std::nullopt;
}

bool TreeFile::has_other(const std::string& kernel, const std::string& original) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(trees_, [&](const Tree& tree) {
    return tree.kernel == kernel && tree.original != original && tree.nodes.size() > 1;
  });
}

void TreeFile::save(const Tree& tree) {
  const std::scoped_lock lock(mutex_);
  const auto old = std::ranges::find_if(
      trees_, [&](const Tree& each) { return each.kernel == tree.kernel && each.original == tree.original; });
  (old == trees_.end() ? trees_.emplace_back() : *old) = tree;
  const Json json = {{"format", kFormat}, {"version", kTreeFileVersion}, {"trees", trees_}};
  write_file(path_, json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace ww::explore
