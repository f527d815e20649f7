#include "project/nvcc_command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/absolute_path.hpp"
#include "base/error.hpp"
#include "launch/nvcc.hpp"
#include "project/support_files.hpp"

namespace ww::project {
namespace {

constexpr int kMaxOptionFileDepth = 16;

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// nvcc splits a value at each comma that has no backslash and is not within double quotes.
std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> values(1);
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') quoted = !quoted;
    if (text.substr(i).starts_with("\\,")) {
      values.back() += text[++i];
    } else if (text[i] == ',' && !quoted) {
      values.emplace_back();
    } else {
      values.back() += text[i];
    }
  }
  std::erase(values, "");
  return values;
}

Path resolved(const Path& folder, std::string text) {
  std::erase(text, '"');
  const Path path = absolute_path(folder / text);
  // Such as a name that is too long, which the compiler passes over.
  std::error_code unresolved;
  const Path resolved = std::filesystem::weakly_canonical(path, unresolved);
  return unresolved ? path.lexically_normal() : resolved;
}

/// Whether the toolkit's or the system's headers may test it. They come before a launch file's `defines`.
bool is_system_macro(std::string_view name) {
  return name.starts_with('_') || name.starts_with("CUDA_") || name.starts_with("WARPWRIGHT_") || name == "NDEBUG";
}

}  // namespace

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '\\' && quote != '\'' && i + 1 < text.size() && text[i + 1] != ',') {
      words.back() += text[++i];
    } else if (quote != 0 ? letter == quote : letter == '"' || letter == '\'') {
      quote = quote != 0 ? '\0' : letter;
    } else if (quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  std::erase(words, "");
  return words;
}

struct NvccCommand::Option {
  std::string_view name;
  std::string_view long_name;
  Role role;
  bool takes_value = true;
};

/// The options that take a value, and the others that do not simply pass to a launch file's flags.
const NvccCommand::Option* NvccCommand::find_option(std::string_view name) {
  using enum Role;
  static constexpr Option kOptions[] = {
      {"-arch", "--gpu-architecture", architecture},
      {"-code", "--gpu-code", architecture},
      {"-gencode", "--generate-code", architecture},
      {"-dlto", "--dlink-time-opt", architecture, false},
      {"-lto", "--lto", architecture, false},
      {"-I", "--include-path", include},
      {"-isystem", "--system-include", include},
      {"-include", "--pre-include", include},
      {"-D", "--define-macro", macro},
      {"-U", "--undefine-macro", macro},
      {"-O", "--optimize", code},
      {"-Ofc", "--Ofast-compile", code},
      {"-G", "--device-debug", code, false},
      {"-dopt", "--dopt", code},
      {"-std", "--std", code},
      {"-rdc", "--relocatable-device-code", code},
      {"-maxrregcount", "--maxrregcount", code},
      {"-ftz", "--ftz", code},
      {"-prec-div", "--prec-div", code},
      {"-prec-sqrt", "--prec-sqrt", code},
      {"-fmad", "--fmad", code},
      {"-jtd", "--jump-table-density", code},
      {"-default-stream", "--default-stream", code},
      {"-ftemplate-depth", "--ftemplate-depth", code},
      {"-frandom-seed", "--frandom-seed", code},
      {"-split-compile", "--split-compile", code},
      {"-static-global-template-stub", "--static-global-template-stub", code},
      {"-device-entity-has-hidden-visibility", "--device-entity-has-hidden-visibility", code},
      {"-device-stack-protector", "--device-stack-protector", code},
      {"-diag-suppress", "--diag-suppress", code},
      {"-diag-warn", "--diag-warn", code},
      {"-Xcompiler", "--compiler-options", code},
      {"-Xptxas", "--ptxas-options", code},
      {"-Xcudafe", "--cudafe-options", code},
      {"-Xcicc", "--cicc-options", code},
      {"-o", "--output-file", other_phase},
      {"-odir", "--output-directory", other_phase},
      {"-optf", "--options-file", other_phase},
      {"-x", "--x", other_phase},
      {"-l", "--library", other_phase},
      {"-L", "--library-path", other_phase},
      {"-t", "--threads", other_phase},
      {"-m", "--machine", code},
      {"-ccbin", "--compiler-bindir", other_phase},
      {"-arbin", "--archiver-binary", other_phase},
      {"-ldir", "--libdevice-directory", other_phase},
      {"-target-dir", "--target-directory", other_phase},
      {"-cudart", "--cudart", other_phase},
      {"-cudadevrt", "--cudadevrt", other_phase},
      {"-Xlinker", "--linker-options", other_phase},
      {"-Xnvlink", "--nvlink-options", other_phase},
      {"-Xarchive", "--archive-options", other_phase},
      {"-Xfatbin", "--fatbin-options", other_phase},
      {"-MF", "--dependency-output", other_phase},
      {"-MT", "--dependency-target-name", other_phase},
      {"-Werror", "--Werror", other_phase},
      {"-diag-error", "--diag-error", other_phase},
      {"-opt-info", "--optimization-info", other_phase},
      {"-keep-dir", "--keep-dir", other_phase},
      {"-time", "--time", other_phase},
      {"-run-args", "--run-args", other_phase},
      {"-hls", "--host-linker-script", other_phase},
      {"-compress-mode", "--compress-mode", other_phase},
      {"-c", "--compile", other_phase, false},
      {"-dc", "--device-c", other_phase, false},
      {"-dw", "--device-w", other_phase, false},
      {"-dlink", "--device-link", other_phase, false},
      {"-link", "--link", other_phase, false},
      {"-lib", "--lib", other_phase, false},
      {"-shared", "--shared", other_phase, false},
      {"-run", "--run", other_phase, false},
      {"-cuda", "--cuda", other_phase, false},
      {"-cubin", "--cubin", other_phase, false},
      {"-fatbin", "--fatbin", other_phase, false},
      {"-ptx", "--ptx", other_phase, false},
      {"-optix-ir", "--optix-ir", other_phase, false},
      {"-E", "--preprocess", other_phase, false},
      {"-M", "--generate-dependencies", other_phase, false},
      {"-MM", "--generate-nonsystem-dependencies", other_phase, false},
      {"-MD", "--generate-dependencies-with-compile", other_phase, false},
      {"-MMD", "--generate-nonsystem-dependencies-with-compile", other_phase, false},
      {"-MP", "--generate-dependency-targets", other_phase, false},
      {"-lineinfo", "--generate-line-info", other_phase, false},
      {"-objtemp", "--objdir-as-tempdir", other_phase, false},
      {"-keep", "--keep", other_phase, false},
      {"-save-temps", "--save-temps", other_phase, false},
      {"-dryrun", "--dryrun", other_phase, false},
      {"-v", "--verbose", other_phase, false},
  };
  for (const Option& option : kOptions) {
    if (option.name == name || option.long_name == name) return &option;
  }
  return nullptr;
}

NvccCommand::Item NvccCommand::read_item(const std::vector<std::string>& words, size_t& at) {
  const std::string& word = words[at++];
  if (!word.starts_with('-')) return {"", word, Role::other_phase, {word}};
  const size_t equals = word.find('=');
  if (const Option* option = find_option(word.substr(0, equals))) {
    const std::string name(option->name);
    if (equals != std::string::npos) return {name, word.substr(equals + 1), option->role, {word}};
    if (!option->takes_value || at == words.size()) return {name, "", option->role, {word}};
    const std::string& value = words[at++];
    return {name, value, option->role, {word, value}};
  }
  // An option of one letter may be joined to its value.
  const Option* letter = find_option(word.substr(0, 2));
  if (letter != nullptr && letter->takes_value) return {word.substr(0, 2), word.substr(2), letter->role, {word}};
  return {word, "", Role::code, {word}};
}

NvccCommand::NvccCommand(const std::vector<std::string>& words, Path folder) : folder_(std::move(folder)) {
  add(words);
}

void NvccCommand::add(const std::vector<std::string>& words) {
  add(words, 0);
}

void NvccCommand::add(const std::vector<std::string>& words, int depth) {
  if (depth > kMaxOptionFileDepth) throw BadInput("nvcc's files of options include one another", "Break the circle.");
  for (size_t at = 0; at < words.size();) {
    Item item = read_item(words, at);
    if (item.name != "-optf") {
      items_.push_back(std::move(item));
      continue;
    }
    for (const std::string& file : split_list(item.value)) {
      add(split_words(read_file(folder_ / file)), depth + 1);
    }
  }
}

std::optional<std::string> NvccCommand::value_of(std::string_view name) const {
  std::optional<std::string> last;
  for (const Item& item : items_) {
    if (item.name == name) last = item.value;
  }
  return last;
}

bool NvccCommand::has(std::string_view name) const {
  return value_of(name).has_value();
}

/// A build that asks for sm_90a may use what only that has.
std::string NvccCommand::suffix_for(int arch) const {
  for (const char* suffix : {"a", "f"}) {
    for (const Item& item : items_) {
      if (item.role == Role::architecture && contains(item.value, fmt::format("_{}{}", arch, suffix))) return suffix;
    }
  }
  return "";
}

void NvccCommand::fit(int arch) {
  const std::string target = fmt::format("-arch=sm_{}{}", arch, suffix_for(arch));
  const bool links_runtime = value_of("-cudart") != "none";
  std::erase_if(items_, [&](const Item& item) {
    return item.role == Role::architecture || (item.name == "-cudart" && links_runtime);
  });
  const Path header = compatibility_header();
  refuse_shell_syntax(header, "Warpwright's own folder");
  add({target, "-include", header});
  if (links_runtime) add({"-cudart=shared"});
  if (!has("-G") && !has("-lineinfo")) add({"-lineinfo"});
}

bool NvccCommand::adapt_to(std::string_view messages) {
  const std::string textures = "-DWARPWRIGHT_TEXTURE_REFERENCES";
  const std::vector<std::string> before = words();
  if (contains(messages, "texture is not a template") && std::ranges::count(before, textures) == 0) add({textures});
  // Thrust, CUB and libcu++ once took older dialects.
  if (contains(messages, "requires at least C++")) {
    std::erase_if(items_, [](const Item& item) { return item.name == "-std"; });
  }
  return words() != before;
}

std::vector<std::string> NvccCommand::words() const {
  std::vector<std::string> all;
  for (const Item& item : items_) {
    all.insert(all.end(), item.words.begin(), item.words.end());
  }
  return all;
}

std::vector<std::string> NvccCommand::sources() const {
  std::vector<std::string> files;
  if (has("-E") || has("-M") || has("-MM") || has("-cuda") || has("-dryrun")) return files;
  for (const Item& item : items_) {
    const std::string type = Path(item.value).extension();
    const bool is_source = type == ".cu" || type == ".c" || type == ".cc" || type == ".cpp" || type == ".cxx";
    if (item.name.empty() && (is_source || has("-x"))) files.push_back(item.value);
  }
  return files;
}

Path NvccCommand::output_for(const Path& source) const {
  if (const std::optional<std::string> named = value_of("-o")) return *named;
  const Path folder = value_of("-odir").value_or("");
  if (has("-c") || has("-dc") || has("-dw")) return folder / source.filename().replace_extension(".o");
  for (const std::string_view kind : {"-ptx", "-cubin", "-fatbin"}) {
    if (has(kind)) return folder / source.filename().replace_extension(kind.substr(1));
  }
  return folder / (has("-lib") ? "a.a" : "a.out");
}

void NvccCommand::add_macros(const Item& item, SourceBuild& build) const {
  // A header of the build's own that is included first would not see `defines` either.
  const bool has_first_header = std::ranges::count(items_, "-include", &Item::name) > 1;
  for (const std::string& macro : split_list(item.value)) {
    const size_t equals = macro.find('=');
    const std::string name = macro.substr(0, equals);
    const bool is_plain = macro.find_first_of("$`\"\\\n,") == std::string::npos;
    const bool must_be_early = has_first_header || is_system_macro(name) || contains(name, "(");
    std::erase_if(build.defines, [&](const auto& define) { return define.first == name; });
    if (item.name == "-U" || (is_plain && must_be_early)) {
      build.flags.push_back(item.name + macro);
    } else {
      build.defines.emplace_back(name, equals == std::string::npos ? "1" : macro.substr(equals + 1));
    }
  }
}

SourceBuild NvccCommand::source_build(const Path& source) const {
  SourceBuild build;
  build.source = resolved(folder_, source);
  for (const Item& item : items_) {
    if (item.role == Role::macro) add_macros(item, build);
    if (item.role == Role::code) {
      const bool is_joined = item.words.size() == 1;
      build.flags.push_back(is_joined ? item.words[0] : item.name + "=" + item.value);
    }
    if (item.role != Role::include) continue;
    for (const std::string& value : split_list(item.value)) {
      const Path path = resolved(folder_, value);
      // A first header that is not in this folder is found along the include path.
      std::error_code absent;
      const bool is_searched = item.name == "-include" && !std::filesystem::exists(path, absent);
      if (item.name != "-I") build.flags.push_back(item.name);
      build.flags.push_back((item.name == "-I" ? "-I" : "") + (is_searched ? value : path.string()));
    }
  }
  if (has("-dc")) build.flags.emplace_back("-rdc=true");
  return build;
}

}  // namespace ww::project
