#include "launch/compiler.hpp"

#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "base/cache.hpp"
#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "base/toolkit.hpp"

namespace ww {
namespace {

/// nvcc pastes its arguments, in double quotes, into shell commands, where these would be code rather than text.
void refuse_shell_syntax(const std::string& text, std::string_view forbidden, const std::string& where) {
  const size_t at = text.find_first_of(forbidden);
  if (at == std::string::npos) return;
  throw BadInput(fmt::format("{}: nvcc would pass the {:?} in {:?} to a shell", where, text[at], text),
                 "Rename the file or folder, or move the option into the source.");
}

/// Macros reach nvcc in a header, where any text is safe.
std::string defines_header(const LaunchFile& launch) {
  std::string header;
  for (const auto& [name, value] : launch.defines) {
    if (value.find_first_of("\r\n") != std::string::npos || value.ends_with('\\')) {
      throw BadInput(fmt::format("{}: the value of {} is not a single line", launch.where("defines"), name),
                     "Move the macro into the source.");
    }
    header += fmt::format("#define {} {}\n", name, value);
  }
  return header;
}

std::vector<std::string> nvcc_command(const LaunchFile& launch, int arch) {
  constexpr std::string_view kShellSyntax = "$`\"\\\n";
  std::vector<std::string> command = {cuda_tool("nvcc"), "-cubin", fmt::format("-arch=sm_{}", arch), "-lineinfo"};
  if (const std::optional<Path> host = bundled_host_compiler()) command.push_back("-ccbin=" + host->string());
  for (const std::string& flag : launch.flags) {
    refuse_shell_syntax(flag, kShellSyntax, launch.where("flags"));
    for (const char* option : {"-arch", "--gpu-architecture", "-gencode", "--generate-code"}) {
      if (!flag.starts_with(option)) continue;
      throw BadInput(fmt::format("{}: `{}` chooses the architecture", launch.where("flags"), flag),
                     "Remove it, and use --arch or --gpu.");
    }
    command.push_back(flag);
  }
  refuse_shell_syntax(launch.source, kShellSyntax, launch.where("source"));
  command.insert(command.end(), {"-x", "cu", launch.source});
  return command;
}

/// The prerequisites of a make rule, in which "\ " is a space within a name.
std::vector<std::string> files_in_rule(std::string_view rule) {
  std::vector<std::string> files;
  for (std::string_view line : split(rule.substr(rule.find(" : ") + 3), '\n')) {
    if (line.ends_with('\\')) line.remove_suffix(1);
    std::string file(trim(line));
    for (size_t at = file.find("\\ "); at != std::string::npos; at = file.find("\\ ", at)) {
      file.erase(at, 1);
    }
    if (!file.empty()) files.push_back(file);
  }
  return files;
}

/// A cache entry is a line of "digest path" for each input, an empty line, and the cubin.
std::optional<std::string> cubin_if_current(const std::string& entry) {
  const size_t end = entry.find("\n\n");
  for (const std::string_view line : split(std::string_view(entry).substr(0, end), '\n')) {
    const std::optional<std::string> content = try_read_file(line.substr(line.find(' ') + 1));
    if (!content || !line.starts_with(digest({*content}))) return std::nullopt;
  }
  return entry.substr(end + 2);
}

/// Gives nothing if an input changed while nvcc ran, since the cubin might then come from either version.
std::optional<std::string> list_inputs(const std::vector<std::string>& files, const Path& scratch,
                                       std::filesystem::file_time_type began) {
  std::string list;
  for (const std::string& file : files) {
    if (file.starts_with(scratch.string())) continue;
    const std::optional<std::string> content = try_read_file(file);
    if (!content || std::filesystem::last_write_time(file) > began) return std::nullopt;
    list += fmt::format("{} {}\n", digest({*content}), std::filesystem::absolute(file).string());
  }
  return list;
}

[[noreturn]] void report_failure(const LaunchFile& launch, const ProcessResult& result) {
  // nvcc writes file(line), where editors expect file:line.
  static const std::regex kPosition(R"(\((\d+)\): )");
  const std::string output = std::regex_replace(std::string(trim(result.err + result.out)), kPosition, ":$1: ");
  const std::string message = fmt::format("{} does not compile:\n{}", display_path(launch.source), output);
  for (const char* sign : {"Failed to preprocess host compiler", "unsupported GNU version", "cannot execute"}) {
    if (output.find(sign) == std::string::npos) continue;
    throw Fault(message, "nvcc needs a g++ that it supports on PATH; `warpwright doctor` checks that.");
  }
  if (result.status >= 128) throw Fault(message, "nvcc crashed or was killed.");
  throw BadInput(message,
                 fmt::format("Correct the source, or `defines` and `flags` in {}.", display_path(launch.path)));
}

}  // namespace

std::string compile_cubin(const LaunchFile& launch, int arch) {
  std::vector<std::string> command = nvcc_command(launch, arch);
  const std::string defines = defines_header(launch);
  std::string setting = tool_identity(command[0]);
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH", "CPLUS_INCLUDE_PATH"}) {
    setting += '\n' + environment(name).value_or("");
  }
  const std::string source = read_file(launch.source);
  std::vector<std::string_view> key_parts = {setting, defines, source};
  key_parts.insert(key_parts.end(), command.begin(), command.end());
  const std::string key = digest(key_parts);
  if (const std::optional<std::string> entry = cache_read("cubin", key)) {
    if (std::optional<std::string> cubin = cubin_if_current(*entry)) return std::move(*cubin);
  }

  const TemporaryFolder scratch;
  const Path header = scratch.path() / "launch_defines.h";
  const Path output = scratch.path() / "kernel.cubin";
  const Path rule = scratch.path() / "kernel.d";
  write_file(header, defines);
  command.insert(command.end(), {"-include", header, "-MD", "-MF", rule, "-o", output});
  const ProcessResult result = run_process(command);
  if (result.status != 0) report_failure(launch, result);

  std::string cubin = try_read_file(output).value_or("");
  if (!cubin.starts_with(ELFMAG)) {
    throw BadInput(fmt::format("{}: with these flags, nvcc makes no cubin", launch.where("flags")),
                   "Remove those that choose what it makes, such as -ptx.");
  }
  const auto began = std::filesystem::last_write_time(header);
  if (const auto inputs = list_inputs(files_in_rule(read_file(rule)), scratch.path(), began)) {
    cache_write("cubin", key, *inputs + '\n' + cubin);
  }
  return cubin;
}

LaunchFile with_source_text(const LaunchFile& launch, std::string_view text) {
  const Path path = cache_folder() / "sources" / digest({text}) / launch.source.filename();
  if (try_read_file(path) != text) write_file(path, text);
  return with_source_at(launch, path, text);
}

LaunchFile with_source_at(const LaunchFile& launch, const Path& path, std::string_view text) {
  LaunchFile changed = launch;
  changed.source = path;
  static const std::regex kOwnInclude(R"(#\s*include\s*[^<\s])");
  if (std::regex_search(text.begin(), text.end(), kOwnInclude)) {
    changed.flags.insert(changed.flags.begin(), "-I" + launch.source.parent_path().string());
  }
  return changed;
}

}  // namespace ww
