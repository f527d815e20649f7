#include "capture/folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "base/absolute_path.hpp"
#include "base/cache.hpp"
#include "base/document.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "launch/image_file.hpp"
#include "launch/json_field.hpp"
#include "launch/snapshot.hpp"
#include "launch/sources.hpp"
#include "project/compile_records.hpp"

namespace ww::capture {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr const char* kIndex = "capture.json";
constexpr std::array<std::string_view, 5> kParts = {kIndex, "memory.pack", "launches", "modules", "sources"};

/// Such as `12-scale`.
std::string file_stem(const Sample& sample) {
  constexpr size_t kLongest = 60;
  const std::string& name = sample.launch.kernel->name;
  std::string plain = name.substr(0, name.find('<'));
  plain = plain.substr(plain.rfind(':') + 1, kLongest);
  std::ranges::replace_if(plain, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return fmt::format("{}-{}", sample.number, plain);
}

Json kernel_json(const KernelProfile& kernel) {
  Json samples = Json::array();
  for (const Sample& sample : kernel.samples) {
    samples.push_back({{"launch", "launches/" + sample.launch.file.path.filename().string()},
                       {"number", sample.number},
                       {"occurrence", sample.occurrence},
                       {"launches", sample.launches},
                       {"weight", sample.weight}});
    if (sample.steered_by) samples.back()["steered_by"] = *sample.steered_by;
  }
  return {{"name", kernel.name},
          {"symbol", kernel.symbol},
          {"launches", kernel.launches},
          {"executed", kernel.executed},
          {"steered_by_stale_data", kernel.steered_by_stale_data},
          {"roughly_timed", kernel.roughly_timed},
          {"samples", samples}};
}

uint64_t count_at(const JsonField& field, const char* key, int64_t lowest = 0) {
  return static_cast<uint64_t>(field.at(key).integer(lowest));
}

std::vector<std::string> strings_at(const JsonField& field, const char* key) {
  std::vector<std::string> strings;
  for (const JsonField& element : field.at(key).elements()) {
    strings.push_back(element.string());
  }
  return strings;
}

KernelProfile read_kernel(const JsonField& field, const Path& folder) {
  KernelProfile kernel = {.name = field.at("name").string(),
                          .symbol = field.at("symbol").string(),
                          .launches = count_at(field, "launches", 1),
                          .executed = count_at(field, "executed"),
                          .steered_by_stale_data = count_at(field, "steered_by_stale_data"),
                          .roughly_timed = count_at(field, "roughly_timed"),
                          .samples = {}};
  uint64_t sampled = 0;
  for (const JsonField& entry : field.at("samples").elements()) {
    Sample& sample = kernel.samples.emplace_back();
    sample.launch.file.path = folder / entry.at("launch").string();
    sample.number = count_at(entry, "number", 1);
    sample.occurrence = kernel.samples.size() == 1 ? 1 : 0;
    if (entry.find("occurrence")) sample.occurrence = count_at(entry, "occurrence", 1);
    if (sample.occurrence > sample.number) entry.at("occurrence").fail("exceeds `number`");
    sample.launches = count_at(entry, "launches", 1);
    sample.weight = entry.at("weight").real();
    if (sample.weight <= 0) entry.at("weight").fail("must be above 0");
    sampled += sample.launches;
    if (const auto buffer = entry.find("steered_by")) sample.steered_by = buffer->string();
  }
  if (sampled != kernel.launches)
    field.at("launches").fail("is not the sum over `samples`", "Capture the program again.");
  return kernel;
}

Profile read_index(const Path& index) {
  const JsonField root = JsonField::parse(read_document(index), display_path(index), "docs/captures.md");
  if (root.at("version").integer(1) > kCaptureVersion) {
    throw Unsupported(fmt::format("{}: this is version {} of the capture", root.where(), root.at("version").dump()),
                      "Use a later Warpwright.");
  }
  Profile profile;
  profile.command = strings_at(root, "command");
  profile.launches = count_at(root, "launches");
  profile.executed = count_at(root, "executed");
  if (root.find("stale_on_host_after")) profile.stale_on_host_after = count_at(root, "stale_on_host_after");
  profile.stopped = root.at("stopped").boolean();
  if (profile.executed + (profile.stopped ? 1 : 0) > profile.launches) root.at("executed").fail("exceeds `launches`");
  profile.exit_status = static_cast<int>(root.at("exit_status").integer(0, UINT8_MAX));
  profile.warnings = strings_at(root, "warnings");
  for (const JsonField& kernel : root.at("kernels").elements()) {
    profile.kernels.push_back(read_kernel(kernel, index.parent_path()));
  }
  return profile;
}

/// Whether capturing wrote `entry`, or may have: `sources` holds files of any name.
bool is_part_of(const Profile& capture, const Path& folder, const Path& entry) {
  const Path relative = entry.lexically_relative(folder);
  const std::string top = *relative.begin();
  if (relative == top || top == "sources") return std::ranges::count(kParts, top) > 0;
  if (top == "modules") return entry.extension() == ".cubin";
  return std::ranges::any_of(capture.kernels, [&](const KernelProfile& kernel) {
    return std::ranges::any_of(kernel.samples, [&](const Sample& sample) {
      return entry == sample.launch.file.path ||
             entry == Path(sample.launch.file.path).replace_extension(".memory.json");
    });
  });
}

Path replaceable(const Path& given) {
  Path folder = fs::weakly_canonical(absolute_path(given));
  if (!folder.has_filename()) folder = folder.parent_path();
  if (!fs::exists(folder)) return folder;
  const char* const fix = "Name another folder with -o.";
  if (!fs::is_directory(folder)) throw BadInput(display_path(folder) + " is not a folder", fix);
  const std::optional<Profile> old = is_capture(folder) ? std::optional(read_index(folder / kIndex)) : std::nullopt;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (old && is_part_of(*old, folder, entry.path())) continue;
    throw BadInput(fmt::format("the capture would replace {}, which is not part of one", display_path(entry.path())),
                   fix);
  }
  return folder;
}

/// Names this process's draft, and removes those that interrupted captures left.
Path draft_beside(const Path& folder) {
  const std::string prefix = folder.filename().string() + ".partial-";
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.parent_path(), unreadable)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(prefix) || name.find_first_not_of("0123456789", prefix.size()) != std::string::npos) continue;
    const bool is_abandoned = !fs::exists(Path("/proc") / name.substr(prefix.size()));
    if (is_abandoned && fs::exists(entry.path() / "memory.pack")) fs::remove_all(entry.path(), unreadable);
  }
  return folder.parent_path() / (prefix + std::to_string(getpid()));
}

}  // namespace

bool is_capture(const Path& path) {
  std::error_code absent;
  if (fs::is_regular_file(path / kIndex, absent)) return true;
  return path.filename() == kIndex && fs::exists(path.parent_path() / "memory.pack", absent);
}

FolderWriter::FolderWriter(const Path& folder, bool keeps_sources)
    : folder_(replaceable(folder)),
      draft_(draft_beside(folder_)),
      keeps_sources_(keeps_sources),
      pack_(draft_ / "memory.pack") {}

FolderWriter::~FolderWriter() {
  std::error_code gone;
  fs::remove_all(draft_, gone);
}

Path FolderWriter::save_cubin(const sass::Cubin& cubin) {
  Path path = draft_ / "modules" / (digest({cubin.image}) + ".cubin");
  if (!fs::exists(path)) write_file(path, cubin.image);
  return path;
}

void FolderWriter::add_source(LaunchFile& file, const Launch& launch) {
  const std::optional<project::SourceBuild> build = project::source_of(*launch.cubin, *launch.kernel);
  if (!build) return;
  LaunchFile built;
  built.path = folder_;
  built.source = build->source;
  built.defines = build->defines;
  built.flags = build->flags;
  if (keeps_sources_) {
    try {
      if (!copied_sources_.contains(build->source)) {
        copied_sources_[build->source] = with_sources_at(built, read_sources(built, launch.arch()), draft_ / "sources");
      }
    } catch (const Error&) {
      // A guessed source may be only a part of one, or need options. The cubin is enough to predict from.
      if (build->recorded) throw;
      copied_sources_[build->source] = {};
    }
    built = copied_sources_.at(build->source);
  }
  file.source = built.source;
  file.defines = built.defines;
  file.flags = built.flags;
}

void FolderWriter::add(Sample& sample, const Module& module) {
  const Path launches = draft_ / "launches";
  const std::string stem = file_stem(sample);
  LaunchFile file = with_reachable_image(sample.launch, module).file;
  const sass::Kernel& kernel = *sample.launch.kernel;
  if (sample.launch.cubin->kernels_named(kernel.name).size() == 1) file.kernel = kernel.name;
  file.cubin = save_cubin(*sample.launch.cubin);
  add_source(file, sample.launch);
  file.image_path = launches / (stem + ".memory.json");
  write_image(*file.image, file.image_path, pack_);
  write_file(launches / (stem + ".json"), format_launch_file(file, launches));
  sample.launch.file.path = folder_ / "launches" / (stem + ".json");
}

uint64_t FolderWriter::finish(const Profile& profile) {
  Json root = {{"version", kCaptureVersion},   {"command", profile.command}, {"launches", profile.launches},
               {"executed", profile.executed}, {"stopped", profile.stopped}, {"exit_status", profile.exit_status},
               {"warnings", profile.warnings}};
  if (profile.stale_on_host_after) root["stale_on_host_after"] = *profile.stale_on_host_after;
  for (const KernelProfile& kernel : profile.kernels) {
    root["kernels"].push_back(kernel_json(kernel));
  }
  write_file(draft_ / kIndex, root.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
  // Where the file system can swap them, there is no moment without a whole capture. The destructor removes the old.
  if (renameat2(AT_FDCWD, draft_.c_str(), AT_FDCWD, replaceable(folder_).c_str(), RENAME_EXCHANGE) != 0) {
    fs::remove_all(folder_);
    fs::rename(draft_, folder_);
  }

  uint64_t bytes = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder_)) {
    bytes += entry.is_regular_file() ? entry.file_size() : 0;
  }
  return bytes;
}

Profile profile_capture(const Path& path, const std::string& kernel, const Machine& machine,
                        const ModelSettings& settings) {
  Profile profile = read_index(fs::is_directory(path) ? path / kIndex : path);
  std::vector<std::string> names;
  std::ranges::transform(profile.kernels, std::back_inserter(names), &KernelProfile::name);
  std::erase_if(profile.kernels, [&](const KernelProfile& each) { return !is_named(kernel, each.name, each.symbol); });
  if (profile.kernels.empty()) {
    throw BadInput(fmt::format("{} has no kernel `{}`", display_path(path), kernel), suggest(kernel, names));
  }
  std::vector<Sample*> samples;
  for (KernelProfile& each : profile.kernels) {
    for (Sample& sample : each.samples) {
      samples.push_back(&sample);
    }
  }
  parallel_for(samples.size(), [&](size_t i) {
    Sample& sample = *samples[i];
    sample.launch = prepare_launch(read_launch_file(sample.launch.file.path), machine.arch);
    sample.launch.sm_count = static_cast<uint32_t>(machine.sm.count);
    predict(sample, sample.launch, machine, settings);
  });
  profile.sort_by_time(machine);
  return profile;
}

}  // namespace ww::capture
