#include "launch/nvcc.hpp"

#include <elf.h>
#include <fmt/format.h>

#include "base/absolute_path.hpp"
#include "base/cache.hpp"
#include "base/derived_cache.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/toolkit.hpp"
#include "launch/make_rule.hpp"
#include "sass/elf.hpp"

namespace ww {
namespace {

/// nvcc writes file(line), where editors expect file:line.
std::string messages_of(const ProcessResult& result) {
  std::string text(trim(result.err + result.out));
  for (size_t close = text.find("): "); close != std::string::npos; close = text.find("): ", close + 1)) {
    const size_t open = close == 0 ? std::string::npos : text.find_last_not_of("0123456789", close - 1);
    if (open == std::string::npos || open + 1 == close || text[open] != '(') continue;
    text[open] = ':';
    text.erase(close, 1);
  }
  return text;
}

Compilation failure(const Path& source, const ProcessResult& result) {
  const std::string messages = messages_of(result);
  const std::string message = fmt::format("{} does not compile:\n{}", display_path(source), messages);
  for (const char* sign : {"Failed to preprocess host compiler", "unsupported GNU version", "cannot execute"}) {
    if (messages.find(sign) == std::string::npos) continue;
    throw Fault(message, "nvcc needs a g++ that it supports on PATH; `warpwright doctor` checks that.");
  }
  constexpr int kStatusOfFailedPtxas = 255;
  if (result.status >= 128 && result.status != kStatusOfFailedPtxas)
    throw Fault(message, "nvcc crashed or was killed.");
  return {.failed = true, .product = "", .messages = messages};
}

std::string cache_key(const std::vector<std::string>& command, const std::vector<std::string_view>& inputs) {
  const std::string setting = tool_identity(command[0]) + nvcc_variables();
  std::vector<std::string_view> parts = {setting};
  parts.insert(parts.end(), inputs.begin(), inputs.end());
  parts.insert(parts.end(), command.begin(), command.end());
  return digest(parts);
}

}  // namespace

void refuse_shell_syntax(const std::string& text, const std::string& where) {
  const size_t at = text.find_first_of("$`\"\\\n");
  if (at == std::string::npos) return;
  throw BadInput(fmt::format("{}: nvcc would pass the {:?} in {:?} to a shell", where, text[at], text),
                 "Rename the file or folder, or move the option into the source.");
}

std::vector<std::string> nvcc_alone() {
  std::vector<std::string> command = {cuda_tool("nvcc")};
  if (const std::optional<Path> host = bundled_host_compiler()) command.push_back("-ccbin=" + host->string());
  return command;
}

std::vector<std::string> nvcc_for(int arch) {
  std::vector<std::string> command = nvcc_alone();
  command.insert(command.begin() + 1, fmt::format("-arch=sm_{}", arch));
  return command;
}

std::string nvcc_variables() {
  std::string values;
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH", "CPLUS_INCLUDE_PATH"}) {
    values += '\n' + environment(name).value_or("");
  }
  return values;
}

Compilation compile_cached(std::string_view kind, std::vector<std::string> command, const Path& source,
                           const std::string& defines) {
  const std::string key = cache_key(command, {defines, read_file(source)});
  if (std::optional<Derived> cached = read_derived(kind, key)) {
    return {.product = std::move(cached->product), .messages = "", .inputs = std::move(cached->inputs)};
  }

  const TemporaryFolder scratch;
  const Path header = scratch.path() / "launch_defines.h";
  const Path output = scratch.path() / "product";
  const Path rule = scratch.path() / "product.d";
  write_file(header, defines);
  command.insert(command.end(), {"-include", header, "-MD", "-MF", rule, "-o", output});
  const ProcessResult result = run_process(command);
  if (result.status != 0) return failure(source, result);

  Compilation compilation;
  compilation.product = try_read_file(output).value_or("");
  if (!compilation.product.starts_with(ELFMAG)) return compilation;
  for (const std::string& file : files_in_rule(read_file(rule))) {
    if (!file.starts_with(scratch.path().string())) compilation.inputs.push_back(absolute_path(file));
  }
  write_derived(kind, key, {compilation.inputs, compilation.product}, std::filesystem::last_write_time(header));
  return compilation;
}

bool is_relocatable(std::string_view cubin) {
  return sass::read_at<Elf64_Ehdr>(cubin, 0).e_type == ET_REL;
}

std::string link_cubins(const std::vector<std::string>& cubins, int arch, const std::string& what) {
  std::vector<std::string> command = nvcc_for(arch);
  const std::string key = cache_key(command, {cubins.begin(), cubins.end()});
  if (std::optional<std::string> linked = cache_read("linked", key)) return std::move(*linked);

  const TemporaryFolder scratch;
  const Path output = scratch.path() / "linked.cubin";
  command.insert(command.end(), {"-dlink", "-cubin", "-o", output});
  for (size_t i = 0; i < cubins.size(); ++i) {
    command.push_back(scratch.path() / fmt::format("part{}.cubin", i));
    write_file(command.back(), cubins[i]);
  }
  const ProcessResult result = run_process(command);
  if (result.status != 0) {
    throw BadInput(fmt::format("{} does not link:\n{}", what, messages_of(result)),
                   "Include the files that define what is missing, or build the program with `warpwright build`.");
  }
  std::string linked = read_file(output);
  cache_write("linked", key, linked);
  return linked;
}

}  // namespace ww
