#include "rewrite/clang/command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "base/toolkit.hpp"
#include "launch/compiler.hpp"

namespace ww::rewrite {
namespace {

constexpr std::string_view kVirtualFolder = "/warpwright-virtual";

/// Clang's headers replace the toolkit's sm_32_intrinsics.h, but lack these of its functions.
constexpr const char* kCacheHints = R"(#pragma clang system_header
template <class T> __device__ T __ldca(const T*);
template <class T> __device__ T __ldlu(const T*);
template <class T> __device__ void __stcg(T*, __remove_cv(T));
template <class T> __device__ void __stcs(T*, __remove_cv(T));
template <class T> __device__ void __stwb(T*, __remove_cv(T));
)";

/// From CUDA 13.2, math_functions.hpp needs this macro of math_functions.h, which Clang's wrapper leaves out.
constexpr const char* kBeforeWrapper = R"(#include <features.h>
#if __GLIBC_PREREQ(2, 42)
#define _NV_RSQRT_SPECIFIER noexcept(true)
#else
#define _NV_RSQRT_SPECIFIER
#endif
)";

Path clang_headers() {
  Path folder = program_folder() / "clang-include";
  if (!std::filesystem::exists(folder / "__clang_cuda_runtime_wrapper.h")) {
    throw Fault(fmt::format("Clang's headers are not in {}", folder.string()),
                "Keep the program beside the clang-include folder that came with it.");
  }
  return folder;
}

Path cuda_headers() {
  const Path nvcc = cuda_tool("nvcc");
  for (const Path& program : {nvcc, std::filesystem::canonical(nvcc)}) {
    for (const char* relative : {"targets/x86_64-linux/include", "include"}) {
      Path folder = program.parent_path().parent_path() / relative;
      if (std::filesystem::exists(folder / "cuda_runtime.h")) return folder;
    }
  }
  throw Fault(fmt::format("the toolkit of {} has no cuda_runtime.h", nvcc.string()),
              "Install the CUDA runtime's headers (conda-forge's cuda-cudart-dev).");
}

/// Where the host compiler looks for <...>, in its order.
std::vector<Path> host_headers(const std::string& language) {
  std::optional<Path> compiler = bundled_host_compiler();
  if (!compiler) compiler = find_on_path("g++");
  if (!compiler) throw Fault("g++ was not found", "nvcc needs it too. Install it, and put it on PATH.");
  const ProcessResult result = run_process({"env", "LC_ALL=C", *compiler, "-E", "-v", "-x" + language, "/dev/null"});
  std::vector<Path> folders;
  bool in_list = false;
  for (const std::string_view line : split(result.err, '\n')) {
    if (in_list && line.starts_with(" /")) folders.emplace_back(trim(line));
    in_list |= line.starts_with("#include <...>");
  }
  if (folders.empty()) throw Fault(fmt::format("{} lists no header folders:\n{}", compiler->string(), result.err));
  return folders;
}

/// Clang's own headers go after the C++ library's and before the C library's, in place of GCC's.
std::vector<Path> system_headers(const std::string& language) {
  std::vector<Path> folders;
  for (const Path& folder : host_headers(language)) {
    folders.push_back(std::filesystem::exists(folder / "xmmintrin.h") ? clang_headers() : folder);
  }
  folders.push_back(clang_headers());
  return folders;
}

std::vector<Path> system_headers_of_cuda() {
  const Path cuda = cuda_headers();
  std::vector<Path> folders = system_headers("c++");
  folders.insert(folders.begin(), {clang_headers() / "cuda_wrappers", cuda, cuda / "cccl"});
  folders.emplace_back(kVirtualFolder);
  return folders;
}

/// Passes on the options of nvcc that change what the source means.
void add_user_flags(const std::vector<std::string>& flags, std::vector<std::string>& arguments) {
  struct Option {
    std::string_view nvcc;
    std::string_view clang;
  };
  static constexpr std::array<Option, 12> kOptions = {{{"--include-path", "-I"},
                                                       {"--define-macro", "-D"},
                                                       {"--undefine-macro", "-U"},
                                                       {"--pre-include", "-include"},
                                                       {"--system-include", "-isystem"},
                                                       {"-isystem", "-isystem"},
                                                       {"-include", "-include"},
                                                       {"--std", "-std="},
                                                       {"-std", "-std="},
                                                       {"-I", "-I"},
                                                       {"-D", "-D"},
                                                       {"-U", "-U"}}};
  for (size_t i = 0; i < flags.size(); ++i) {
    const auto* const option =
        std::ranges::find_if(kOptions, [&](const Option& each) { return flags[i].starts_with(each.nvcc); });
    if (option == kOptions.end()) continue;
    std::string_view values = std::string_view(flags[i]).substr(option->nvcc.size());
    if (values.empty() && i + 1 < flags.size()) values = flags[++i];
    if (values.starts_with('=')) values.remove_prefix(1);
    for (const std::string_view value : split(values, ',')) {
      arguments.push_back(fmt::format("{}{}", option->clang, value));
    }
  }
}

}  // namespace

ClangCommand clang_command(const LaunchFile& launch) {
  static const std::vector<Path> kSystemHeaders = system_headers_of_cuda();
  ClangCommand command;
  const std::string first_path = fmt::format("{}/before_wrapper.h", kVirtualFolder);
  command.virtual_files[first_path] = kBeforeWrapper;
  command.arguments = {
      "clang++", "-fsyntax-only", "-xcuda", "--cuda-device-only", "--cuda-gpu-arch=sm_90", "--cuda-feature=+ptx87",
      "-std=c++17", "-w", "-Wno-c++11-narrowing", "-fno-caret-diagnostics", "-ferror-limit=0",
      // Clang is told where everything is, rather than left to find some other toolkit.
      "--no-default-config", "-nostdinc", "-nocudainc", "-nocudalib", fmt::format("--cuda-path={}", kVirtualFolder),
      "-Xclang", "-target-sdk-version=13.0", "-include", first_path, "-include", "__clang_cuda_runtime_wrapper.h"};
  add_user_flags(launch.flags, command.arguments);
  if (std::ranges::any_of(launch.flags, is_relocatable_flag)) command.arguments.emplace_back("-fgpu-rdc");
  for (const Path& folder : kSystemHeaders) {
    command.arguments.push_back("-isystem" + folder.string());
  }

  std::string defines;
  for (const auto& [name, value] : launch.defines) {
    defines += fmt::format("#define {} {}\n", name, value);
  }
  const std::string defines_path = fmt::format("{}/launch_defines.h", kVirtualFolder);
  command.virtual_files[defines_path] = defines;
  // Clang's wrapper includes this header of cuRAND, which a toolkit need not have.
  command.virtual_files[fmt::format("{}/curand_mtgp32_kernel.h", kVirtualFolder)] = "";
  const std::string hints_path = fmt::format("{}/cache_hints.h", kVirtualFolder);
  command.virtual_files[hints_path] = kCacheHints;
  command.arguments.insert(command.arguments.end(), {"-include", hints_path, "-include", defines_path, launch.source});
  return command;
}

ClangCommand host_clang_command(const LaunchFile& unit) {
  const bool is_c = unit.source.extension() == ".c";
  const std::string language = is_c ? "c" : "c++";
  ClangCommand command;
  command.arguments = {"clang", "-fsyntax-only", "-x" + language, is_c ? "-std=gnu17" : "-std=gnu++17", "-w",
                       "-fno-caret-diagnostics", "--no-default-config", "-nostdinc",
                       // Older code has these, which GCC takes.
                       "-Wno-c++11-narrowing", "-Wno-register", "-Wno-implicit-function-declaration",
                       "-Wno-implicit-int", "-Wno-int-conversion", "-Wno-incompatible-pointer-types",
                       "-Wno-return-mismatch"};
  add_user_flags(unit.flags, command.arguments);
  for (const Path& folder : system_headers(language)) {
    command.arguments.push_back("-isystem" + folder.string());
  }
  command.arguments.push_back(unit.source);
  return command;
}

}  // namespace ww::rewrite
