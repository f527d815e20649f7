#include "emit/emit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/absolute_path.hpp"
#include "base/text.hpp"
#include "emit/clang/reading.hpp"
#include "emit/layout.hpp"
#include "emit/writers.hpp"
#include "rewrite/variant.hpp"

namespace ww::emit {
namespace {

constexpr std::string_view kSignature = "by Warpwright.";

void describe_argument(const Argument& argument, Parameter& parameter) {
  parameter.source_name = argument.name;
  if (argument.is_buffer) {
    parameter.bytes = argument.bytes();
  } else if (argument.raw.empty() && parameter.kind == Parameter::Kind::value) {
    parameter.value = format_bits(argument.type, argument.bits);
  }
}

Unit translated(const Launch& launch, Language language) {
  Unit unit = read_kernel(launch, language);
  for (size_t i = 0; i < std::min(unit.parameters.size(), launch.file.args.size()); ++i) {
    describe_argument(launch.file.args[i], unit.parameters[i]);
  }
  return unit;
}

Emitted written(const Unit& unit, const LaunchFile& launch, const Path& origin, Language language,
                const std::vector<std::string>& notes) {
  Emitted emitted = language == Language::openmp ? write_openmp(unit, launch) : write_opencl(unit, launch);
  std::string heading = comment(fmt::format("`{}` of {}, translated to {} {}", unit.source_name,
                                            origin.filename().string(), title_of(language), kSignature));
  for (const std::vector<std::string>& sentences : {notes, unit.notes}) {
    for (const std::string& sentence : sentences) {
      heading += wrapped_comment(sentence);
    }
  }
  emitted.source = heading + "//\n" + emitted.source;
  check_compiles(emitted);
  return emitted;
}

Unit translated_after_recipe(const Launch& original, const Launch& rewritten, Language language) {
  try {
    return translated(rewritten, language);
  } catch (const Unsupported& refusal) {
    // If the obstacle was there before, the user knows it best by its original line.
    translated(original, language);
    throw Unsupported(refusal.what(), "The recipe wrote this code. Leave out the step that did.");
  }
}

}  // namespace

std::array<uint64_t, 3> Emitted::global_size() const {
  return {uint64_t{grid.x} * block.x, uint64_t{grid.y} * block.y, uint64_t{grid.z} * block.z};
}

Emitted emit_kernel(const Launch& launch, Language language) {
  return written(translated(launch, language), launch.file, launch.file.source, language, {});
}

Emitted emit_variant(const Launch& original, const rewrite::Variant& variant, Language language) {
  const Launch rewritten = prepare_launch(rewrite::compilable_launch_of(variant), original.arch());
  std::vector<std::string> sentences = {"Recipe: " + to_string(rewrite::recipe_of(variant))};
  for (const std::string& precondition : rewrite::preconditions(variant)) {
    sentences.push_back("Precondition: " + precondition);
  }
  for (const std::string& change : rewrite::host_changes(variant)) {
    sentences.push_back("From the original's launch: " + change);
  }
  return written(translated_after_recipe(original, rewritten, language), rewritten.file, original.file.source, language,
                 sentences);
}

void add_note(Emitted& emitted, const std::string& sentence) {
  emitted.source.insert(emitted.source.find("\n//\n") + 1, wrapped_comment(sentence));
}

Path save(const Emitted& emitted, const Path& folder) {
  const char* const fix = "Name another folder with -o.";
  if (std::filesystem::exists(folder) && !std::filesystem::is_directory(folder))
    throw BadInput(display_path(folder) + " is not a folder", fix);
  Path path = absolute_path(folder / emitted.file_name);
  if (std::filesystem::exists(path) && !split(read_file(path), '\n').front().ends_with(kSignature))
    throw BadInput("the result would overwrite " + display_path(path) + ", which Warpwright did not write", fix);
  write_file(path, emitted.source);
  return path;
}

}  // namespace ww::emit
