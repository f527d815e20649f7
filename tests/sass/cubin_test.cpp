#include "sass/cubin.hpp"

#include <elf.h>

#include "launch/compiler.hpp"
#include "sass/elf.hpp"
#include "sass/program.hpp"
#include "support/workspace.hpp"

namespace ww::sass {
namespace {

const std::string kSource = R"(
struct Pair { double a, b; };
__constant__ char primes[3] = {2, 3, 5};
__device__ int counts[8];
__device__ int* third = &counts[2];
namespace blas {
template <int N> __global__ void scale(float* x) { *x *= N; }
template __global__ void scale<2>(float*);
template __global__ void scale<4>(float*);
}
__global__ void __launch_bounds__(96) kernel(char c, Pair pair, float f) {
  __shared__ int tile[100];
  tile[threadIdx.x] = pair.a * f;
  __syncthreads();
  *third = tile[c] + primes[c] + counts[c];
}
)";

std::string image_for(int arch) {
  static const test::Workspace kWorkspace;
  return compile_cubin(kWorkspace.launch(kSource, R"("grid": 1, "block": 1)"), arch);
}

TEST(Cubin, AKernelsResourcesAndParameters) {
  for (const int arch : {80, 90}) {
    const Cubin cubin(image_for(arch));
    const Kernel& kernel = *cubin.kernels_named("kernel").at(0);
    EXPECT_EQ(kernel.static_shared_bytes, 400) << "the part that the system keeps is left out";
    EXPECT_EQ(kernel.max_threads, 96);
    EXPECT_GT(kernel.registers, 0);
    ASSERT_EQ(kernel.parameters.size(), 3);
    EXPECT_EQ(kernel.parameters[0].size, 1);
    EXPECT_EQ(kernel.parameters[1].offset, 8);
    EXPECT_EQ(kernel.parameters[1].kind, Parameter::Kind::aggregate);
    EXPECT_EQ(kernel.parameters[2].kind, Parameter::Kind::floating);
  }
}

TEST(Cubin, AnIllegalInstructionIsBlamedOnTheCode) {
  std::string image = image_for(90);
  const std::string section = ".text." + Cubin(image).kernels_named("kernel").at(0)->symbol;
  image.replace(Elf(image).find(section)->bytes.data() - image.data(), 16, 16, '\xff');
  const Cubin cubin(image);
  const auto read = [&] { disassemble(cubin, *cubin.kernels_named("kernel").at(0)); };
  EXPECT_TRUE(test::fails_with(read, ExitStatus::bad_input, {"an instruction that nvdisasm does not know", "damaged"}));
}

TEST(Cubin, KernelsAreFoundByAnyOfTheirNames) {
  const Cubin cubin(image_for(90));
  EXPECT_EQ(cubin.kernels_named("blas::scale").size(), 2);
  EXPECT_EQ(cubin.kernels_named("blas::scale< 4 >").at(0)->symbol, "_ZN4blas5scaleILi4EEEvPf");
  EXPECT_EQ(cubin.kernels_named("_ZN4blas5scaleILi2EEEvPf").at(0)->name, "blas::scale<2>");
  EXPECT_TRUE(cubin.kernels_named("kern").empty());
}

TEST(Cubin, VariablesHaveTheirInitialValues) {
  const Cubin cubin(image_for(90));
  const Variable& primes = *cubin.variable_named("primes");
  EXPECT_TRUE(primes.constant);
  EXPECT_EQ(cubin.constants.substr(primes.offset, primes.size), "\2\3\5");
  EXPECT_EQ(cubin.variable_named("counts")->size, 32);
  const AddressFixup& fixup = cubin.variable_named("third")->fixups.at(0);
  EXPECT_EQ(fixup.variable, "counts");
  EXPECT_EQ(fixup.addend, 8);
}

TEST(Cubin, AnythingElseIsRefused) {
  const std::string image = image_for(90);
  for (const std::string& bytes : {std::string(), std::string(100, 'x'), image.substr(0, image.size() / 2)}) {
    EXPECT_TRUE(test::fails_with([&] { const Cubin cubin(bytes); }, ExitStatus::bad_input, {"cubin"}));
  }
}

TEST(Cubin, AWildNumberAnywhereInItsHeadersIsRefusedOrHarmless) {
  const std::string image = image_for(90);
  const uint64_t headers = read_at<Elf64_Ehdr>(image, 0).e_shoff;
  int refused = 0;
  for (size_t at = headers; at + 4 <= image.size(); at += 4) {
    try {
      const Cubin cubin(std::string(image).replace(at, 4, "\xf0\xff\xff\x7f"));
    } catch (const BadInput&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace ww::sass
