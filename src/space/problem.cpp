#include "space/problem.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/absolute_path.hpp"
#include "base/arithmetic.hpp"
#include "base/document.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "compare/csv.hpp"
#include "launch/compiler.hpp"
#include "space/syntax.hpp"

namespace ww::space {
namespace {

using Macros = std::vector<std::pair<std::string, std::string>>;

/// The first name in `text`, or an empty view at its end.
std::string_view first_word(std::string_view text) {
  const auto* const begin = std::ranges::find_if(text, is_name_letter);
  return {begin, std::find_if_not(begin, text.end(), is_name_letter)};
}

std::string with_macros_expanded(std::string_view text, const Macros& macros) {
  std::string result;
  while (!text.empty()) {
    const std::string_view word = first_word(text);
    const auto macro = std::ranges::find(macros, word, &Macros::value_type::first);
    result.append(text.begin(), word.begin()).append(macro == macros.end() ? word : macro->second);
    text = {word.end(), text.end()};
  }
  return result;
}

bool mentions(std::string_view text, std::string_view name) {
  for (std::string_view word = first_word(text); !word.empty(); word = first_word({word.end(), text.end()})) {
    if (word == name) return true;
  }
  return false;
}

/// The tuners let a parameter give the count of `#pragma unroll`, where nvcc expands no macros. To Kernel Tuner, a
/// `loop_unroll_factor` of 0 means no pragma.
std::string with_unroll_counts(std::string_view source, const Macros& macros) {
  std::string result;
  for (const std::string_view line : split(source, '\n')) {
    const size_t unroll = line.find("unroll");
    const bool is_pragma = trim(line).starts_with('#') && first_word(line) == "pragma" && unroll != std::string::npos;
    const std::string expanded = is_pragma ? with_macros_expanded(line, macros) : std::string(line);
    const bool is_off = is_pragma && line.find("loop_unroll_factor") != std::string::npos &&
                        first_word(std::string_view(expanded).substr(expanded.find("unroll") + 6)) == "0";
    if (!is_off) result += expanded;
    result += '\n';
  }
  result.pop_back();
  return result;
}

/// The tuners compile with NVRTC, which instantiates a template from its name alone.
std::string instantiation_of(const std::string& kernel, const std::string& where) {
  const auto is_allowed = [](char letter) {
    return is_name_letter(letter) || std::string_view("<>,: -").find(letter) != std::string::npos;
  };
  if (!std::ranges::all_of(kernel, is_allowed)) {
    throw BadInput(fmt::format("{}: {:?} is not a kernel's name", where, kernel),
                   "Write it as in `scale<float, TILE>`.");
  }
  return fmt::format("\nauto* warpwright_instance = &{};\n", kernel);
}

/// Kernel Tuner looks in these folders too.
Path find_source(const JsonField& field, const Path& folder) {
  for (const Path& base : {folder, folder.parent_path(), std::filesystem::current_path()}) {
    std::error_code unreachable;
    const Path source = base / field.string();
    if (std::filesystem::is_regular_file(source, unreachable)) return std::filesystem::canonical(source);
  }
  field.fail(fmt::format("names {}, which is not a file", display_path(folder / field.string())),
             "The path is relative to the T1 file, with `/` between folders.");
}

/// An option may hold several words, as in "-I include". Include folders are relative to the T1 file.
std::vector<std::string> flags_of(const JsonField& kernel, const Path& folder) {
  std::vector<std::string> flags;
  for (const JsonField& field : elements_of(kernel, "CompilerOptions")) {
    const std::string option = field.string();
    for (const std::string_view word : split(option, ' ')) {
      if (!flags.empty() && flags.back() == "-I")
        flags.back() += word;
      else if (!word.empty())
        flags.emplace_back(word);
    }
  }
  for (std::string& flag : flags) {
    if (flag.starts_with("-I")) flag = "-I" + (folder / flag.substr(2)).lexically_normal().string();
  }
  return flags;
}

Expression size_along(const JsonField& sizes, int axis, const Scope& scope) {
  sizes.allow_keys({"X", "Y", "Z"});
  const std::optional<JsonField> size = axis == 0 ? required_member(sizes, "X") : sizes.find({"XYZ"[axis]});
  return size ? expression_of(*size, scope) : Expression("1", sizes.where(), scope);
}

std::vector<JsonField> one_or_many(const std::optional<JsonField>& field) {
  if (!field) return {};
  return field->is_array() ? field->elements() : std::vector{*field};
}

std::vector<Path> data_files_of(const LaunchFile& launch) {
  std::vector<Path> files;
  for (const std::vector<Argument>* list : {&launch.args, &launch.globals}) {
    for (const Argument& argument : *list) {
      if (argument.fill.spec().empty()) continue;
      const JsonField spec = JsonField::parse(argument.fill.spec(), argument.where);
      if (const std::optional<JsonField> path = spec.find("path")) files.emplace_back(path->string());
    }
  }
  if (launch.image_path.empty()) return files;
  const JsonField image = JsonField::parse(read_document(launch.image_path), display_path(launch.image_path));
  files.insert(files.end(), {launch.image_path, launch.image_path.parent_path() / image.at("pack").string()});
  return files;
}

std::vector<Path> data_files_of(const std::vector<JsonField>& arguments, const Path& folder) {
  std::vector<Path> files;
  for (const JsonField& argument : arguments) {
    const std::optional<JsonField> kind = argument.find("FillType");
    const std::optional<JsonField> source = argument.find("DataSource");
    const bool is_file = kind && source && kind->is_string() && source->is_string() && kind->keyword() == "binaryraw";
    if (is_file) files.push_back(folder / source->string());
  }
  return files;
}

}  // namespace

Problem::Problem(const Path& path, std::optional<LaunchFile> input) {
  const JsonField root = JsonField::parse(compare::read_text(path), display_path(path), "docs/spaces.md");
  space_ = read_space(root);
  const JsonField kernel = required_member(root, "KernelSpecification");
  specification_text_ = kernel.dump();

  Scope scope = space_.scope();
  List extents;
  for (const JsonField& extent : one_or_many(kernel.find("ProblemSize"))) {
    const Expression expression = expression_of(extent, scope);
    // One that depends on the configuration has no single value.
    size_.push_back(expression.used().empty() ? static_cast<double>(expression.integer({}, 1, int64_t{1} << 52)) : 0);
    extents.push_back(size_.back() > 0 ? Value{static_cast<int64_t>(size_.back())} : Value{extent.string()});
  }
  if (!extents.empty()) scope.constants["ProblemSize"] = {extents};
  for (int axis = 0; axis < 3; ++axis) {
    axes_.push_back(read_axis(kernel, axis, scope));
  }
  if (const std::optional<JsonField> bytes = kernel.find("SharedMemory")) shared_bytes_ = expression_of(*bytes, scope);

  if (input && input->source.empty()) {
    throw BadInput(display_path(input->path) + " has no `source`, and each configuration must be compiled", "Add it.");
  }
  if (input) common_ = std::move(*input);
  common_.cubin.clear();
  common_.path = absolute_path(path).lexically_normal();
  if (common_.source.empty()) {
    read_code(kernel);
    arguments_ = read_arguments(elements_of(kernel, "Arguments"), scope, common_.path.parent_path());
    files_ = data_files_of(elements_of(kernel, "Arguments"), common_.path.parent_path());
  } else {
    files_ = data_files_of(common_);
  }
  files_.insert(files_.end(), {common_.path, common_.source});
  const std::vector<std::string> flags = flags_of(kernel, common_.path.parent_path());
  if (common_.flags.empty()) common_.flags = flags;
  source_text_ = read_file(common_.source);
  common_.key_locations["block"] = kernel.at("LocalSize").where();
  common_.key_locations["grid"] = kernel.where();
}

void Problem::read_code(const JsonField& kernel) {
  const JsonField language = required_member(kernel, "Language");
  if (language.keyword() != "cuda") {
    throw Unsupported(fmt::format("{}: the kernel is in {}, not CUDA", language.where(), language.string()),
                      "Also give a launch file for a CUDA version of it: docs/spaces.md.");
  }
  common_.source = find_source(required_member(kernel, "KernelFile"), common_.path.parent_path());
  common_.kernel = required_member(kernel, "KernelName").string();
  instantiates_ = common_.kernel.find('<') != std::string::npos;
  const std::map<std::string, std::string> keys = {
      {"source", "KernelFile"}, {"kernel", "KernelName"}, {"flags", "CompilerOptions"}, {"args", "Arguments"}};
  for (const auto& [ours, theirs] : keys) {
    common_.key_locations[ours] = kernel.find(theirs).value_or(kernel).where();
  }
}

Problem::Axis Problem::read_axis(const JsonField& kernel, int axis, const Scope& scope) const {
  const Expression block = size_along(required_member(kernel, "LocalSize"), axis, scope);
  if (size_.empty()) {
    Axis result = {block, size_along(required_member(kernel, "GlobalSize"), axis, scope), {}};
    const std::optional<JsonField> type = kernel.find("GlobalSizeType");
    const std::string name = type ? type->keyword() : "cuda";
    if (name != "opencl" && name != "cuda" && name != "vulkan")
      type->fail("is not known", "Choose from: CUDA, OpenCL.");
    if (name == "opencl") result.divisors.push_back(block);
    return result;
  }
  // Kernel Tuner ignores `GlobalSize`, so its files hold any value there.
  const std::vector<JsonField> extents = one_or_many(kernel.find("ProblemSize"));
  const bool is_given = static_cast<size_t>(axis) < extents.size();
  Axis result = {block, is_given ? expression_of(extents[axis], scope) : Expression("1", kernel.where(), scope), {}};
  const std::optional<JsonField> divisors = kernel.find(std::string("GridDiv") + "XYZ"[axis]);
  for (const JsonField& divisor : one_or_many(divisors)) {
    result.divisors.push_back(expression_of(divisor, scope));
  }
  if (!divisors) result.divisors.push_back(block);
  return result;
}

void Problem::set_macros(const Configuration& configuration, LaunchFile& launch) const {
  const auto define = [&](const std::string& name, const std::string& value) {
    std::erase_if(launch.defines, [&](const auto& macro) { return macro.first == name; });
    launch.defines.emplace_back(name, value);
  };
  for (size_t i = 0; i < configuration.size(); ++i) {
    define(space_.parameters[i].name, configuration[i].text());
  }
  if (size_.empty()) return;
  // Kernel Tuner's own macros. Those that the source does not name would only keep cubins from being shared.
  const auto offer = [&](const std::string& name, uint32_t value) {
    const bool is_parameter = std::ranges::count(space_.parameters, name, &Parameter::name) > 0;
    if (!is_parameter && mentions(source_text_, name)) define(name, std::to_string(value));
  };
  for (int axis = 0; axis < 3; ++axis) {
    offer(std::string("block_size_") + "xyz"[axis], launch.block[axis]);
    offer(std::string("grid_size_") + "xyz"[axis], launch.grid[axis]);
  }
  offer("kernel_tuner", 1);
}

LaunchFile Problem::launch_of(const Configuration& configuration) const {
  LaunchFile launch = common_;
  for (int axis = 0; axis < 3; ++axis) {
    launch.block[axis] = static_cast<uint32_t>(axes_[axis].block.integer(configuration, 1, INT32_MAX));
    int64_t blocks = axes_[axis].extent.integer(configuration, 1, int64_t{1} << 52);
    for (const Expression& divisor : axes_[axis].divisors) {
      blocks = ceil_div(blocks, divisor.integer(configuration, 1, INT32_MAX));
    }
    launch.grid[axis] = static_cast<uint32_t>(std::min<int64_t>(blocks, UINT32_MAX));
  }
  const int64_t shared_bytes = shared_bytes_ ? shared_bytes_->integer(configuration, 0, INT32_MAX) : 0;
  if (shared_bytes > 0) launch.shared_bytes = static_cast<uint32_t>(shared_bytes);
  for (const ArgumentMaker& add : arguments_) {
    add(configuration, launch);
  }
  set_macros(configuration, launch);
  launch.kernel = with_macros_expanded(launch.kernel, launch.defines);
  std::string text = with_unroll_counts(source_text_, launch.defines);
  if (instantiates_) text += instantiation_of(launch.kernel, launch.where("kernel"));
  return text == source_text_ ? launch : with_source_text(launch, text);
}

std::vector<std::string> Problem::idle_parameters(const LaunchFile& launch, int arch) const {
  std::string text = specification_text_ + '\n' + common_.kernel + '\n' + source_text_;
  for (const Path& header : included_files(launch, arch)) {
    text += '\n' + read_file(header);
  }
  for (const auto& [name, value] : launch.defines) {
    text += '\n' + value;
  }
  std::vector<std::string> names;
  for (const Parameter& parameter : space_.parameters) {
    if (parameter.values.size() > 1 && !mentions(text, parameter.name)) names.push_back(parameter.name);
  }
  return names;
}

}  // namespace ww::space
