#include "launch/sources.hpp"

#include "base/absolute_path.hpp"
#include "base/cache.hpp"
#include "base/cache_limit.hpp"
#include "launch/compiler.hpp"

namespace ww {

Path mirrored(const Path& path, const Path& root) {
  return root / std::filesystem::weakly_canonical(absolute_path(path)).relative_path();
}

FileTexts read_sources(const LaunchFile& launch, int arch) {
  FileTexts files = {{std::filesystem::weakly_canonical(launch.source), read_file(launch.source)}};
  for (const Path& file : included_files(launch, arch)) {
    files[file] = read_file(file);
  }
  return files;
}

LaunchFile with_sources_at(const LaunchFile& launch, const FileTexts& files, const Path& root) {
  for (const auto& [path, text] : files) {
    if (try_read_file(mirrored(path, root)) != text) write_file(mirrored(path, root), text);
  }
  LaunchFile copy = launch;
  copy.source = mirrored(launch.source, root);
  copy.flags.clear();
  for (auto flag = launch.flags.begin(); flag != launch.flags.end(); ++flag) {
    const bool includes_file = (*flag == "-include" || *flag == "--pre-include") && flag + 1 != launch.flags.end();
    if (includes_file && std::filesystem::exists(mirrored(flag[1], root))) {
      // Only include paths are kept relative to a launch file.
      const Path header = mirrored(*++flag, root);
      copy.flags.insert(copy.flags.end(), {"-I" + header.parent_path().string(), "-include", header.filename()});
    } else if (flag->starts_with("-I") && std::filesystem::exists(mirrored(flag->substr(2), root))) {
      copy.flags.push_back("-I" + mirrored(flag->substr(2), root).string());
    } else {
      copy.flags.push_back(*flag);
    }
  }
  return copy;
}

LaunchFile with_sources(const LaunchFile& launch, const FileTexts& files) {
  std::string hashes;
  for (const auto& [path, text] : files) {
    hashes += digest({path.string(), text});
  }
  const Path root = cache_folder() / "sources" / digest({hashes});
  note_use_of(root);
  return with_sources_at(launch, files, root);
}

}  // namespace ww
