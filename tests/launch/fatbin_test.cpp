#include "launch/fatbin.hpp"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include "launch/compiler.hpp"
#include "launch/nvcc.hpp"
#include "sass/cubin.hpp"
#include "sass/elf.hpp"
#include "sass/fatbin.hpp"
#include "support/workspace.hpp"

namespace ww {
namespace {

using test::fails_with;

constexpr const char* kSource = "extern \"C\" __global__ void kernel(float* x) { x[threadIdx.x] = 1; }\n";

std::string make_fatbin(const std::string& source, const std::vector<std::string>& flags) {
  const test::Workspace space;
  const Path output = space.path() / "k.fatbin";
  std::vector<std::string> command = nvcc_alone();
  command.insert(command.end(), {"-fatbin", "-lineinfo", "-o", output, space.write("k.cu", source)});
  command.insert(command.end(), flags.begin(), flags.end());
  const ProcessResult result = run_process(command);
  EXPECT_EQ(result.status, 0) << result.err;
  return read_file(output);
}

const std::string& mixed_fatbin() {
  static const std::string kFatbin =
      make_fatbin(kSource, {"-gencode=arch=compute_80,code=[sm_80,sm_86,compute_80]",
                            "-gencode=arch=compute_100a,code=sm_100a", "-Xfatbin=-compress-all"});
  return kFatbin;
}

TEST(Fatbin, ChoosesTheCubinThatAGpuWould) {
  for (const auto& [gpu, chosen] : {std::pair(80, 80), {86, 86}, {89, 86}, {100, 100}}) {
    EXPECT_EQ(sass::Cubin(cubin_for(mixed_fatbin(), gpu)).arch, chosen);
  }
}

TEST(Fatbin, CompilesPtxAndKeepsItsLines) {
  const sass::Cubin cubin(cubin_for(mixed_fatbin(), 90));
  EXPECT_EQ(cubin.arch, 90);
  EXPECT_EQ(cubin.kernels_named("kernel").size(), 1U);
  EXPECT_NE(sass::Elf(cubin.image).find(".debug_line"), nullptr);
  EXPECT_EQ(sass::Cubin(cubin_for(mixed_fatbin(), 103)).arch, 103) << "sm_100a is for sm_100 alone";
}

TEST(Fatbin, NamesWhatItHasWhenNothingSuits) {
  EXPECT_TRUE(fails_with([] { cubin_for(mixed_fatbin(), 75); }, ExitStatus::unsupported,
                         {"sm_75", "sm_86", "compute_80", "sm_100a", "warpwright build --arch sm_75"}));
}

TEST(Fatbin, RefusesDamage) {
  const std::string& whole = mixed_fatbin();
  for (size_t size = 0; size < whole.size(); size += 97) {
    EXPECT_TRUE(fails_with([&] { cubin_for(whole.substr(0, size), 80); }, ExitStatus::bad_input, {"damaged"}));
  }
  sass::FatbinEntry entry = sass::read_fatbin(whole).front();
  ASSERT_EQ(entry.compression, sass::FatbinEntry::Compression::zstd);
  entry.stored.remove_suffix(9);
  EXPECT_TRUE(fails_with([&] { entry.content(); }, ExitStatus::bad_input, {"damaged"}));
}

TEST(Fatbin, AWrongSizeTakesNoMemory) {
  const auto peak_kib = [] {
    rusage usage = {};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  };
  sass::FatbinEntry entry = sass::read_fatbin(mixed_fatbin()).front();
  entry.full_size = 2'000'000'000;
  const auto before = peak_kib();
  EXPECT_TRUE(fails_with([&] { entry.content(); }, ExitStatus::bad_input, {"damaged"}));
  EXPECT_LT(peak_kib() - before, 1'000'000);
}

TEST(Fatbin, IsFoundAmongOtherBytes) {
  const std::string file = mixed_fatbin().substr(0, 8) + "not one" + mixed_fatbin() + "more";
  EXPECT_EQ(sass::find_fatbins(file), std::vector<std::string_view>{mixed_fatbin()});
}

TEST(Fatbin, LinksRelocatableCodeCompressedWithLz4) {
  const std::vector<std::string> flags = {"-arch=sm_80", "-rdc=true", "--compress-mode=speed"};
  const std::string caller =
      make_fatbin("__device__ int f(int); __global__ void kernel(int* x) { *x = f(*x); }", flags);
  const std::string callee = make_fatbin("__device__ int f(int x) { return x + 1; }", flags);
  ASSERT_EQ(sass::read_fatbin(caller).front().compression, sass::FatbinEntry::Compression::lz4);

  const std::string linked_for_another = make_fatbin(kSource, {"-gencode=arch=compute_80,code=sm_80"});
  const sass::Cubin cubin(cubin_for(linked_for_another, 90, {caller, callee}));
  EXPECT_EQ(cubin.arch, 90);
  EXPECT_TRUE(cubin.functions.at(cubin.function_named("_Z1fi").value()).has_section);
  EXPECT_TRUE(fails_with([&] { cubin_for(caller, 90); }, ExitStatus::bad_input, {"does not link", "_Z1fi"}));
}

TEST(Compiler, ListsOnlyTheUsersHeaders) {
  const test::Workspace space;
  const Path header = space.write("my header.h", "#include <stdio.h>\n");
  const LaunchFile launch = space.launch("#include \"my header.h\"\n", R"("grid": 1, "block": 1)");
  EXPECT_EQ(included_files(launch, 90), std::vector{std::filesystem::canonical(header)});
  EXPECT_EQ(included_files(launch, 90).size(), 1U) << "from the cache";
}

TEST(Compiler, LinksALaunchWithRelocatableCode) {
  const test::Workspace space;
  const LaunchFile launch = space.launch("__global__ void child() {}\n__global__ void kernel() { child<<<1, 1>>>(); }",
                                         R"("grid": 1, "block": 1, "flags": ["-rdc=true"])");
  const sass::Cubin cubin(compile_cubin(launch, 90));
  EXPECT_FALSE(is_relocatable(cubin.image));
  EXPECT_EQ(cubin.kernels_named("child").size(), 1U);
}

}  // namespace
}  // namespace ww
