#include "project/signature.hpp"

#include <fmt/format.h>

#include "base/demangle.hpp"
#include "base/text.hpp"
#include "launch/compiler.hpp"
#include "project/parameter_names.hpp"
#include "sass/elf.hpp"

namespace ww::project {
namespace {

/// Follows the user's source. The variable at its end holds a Description of each parameter.
constexpr std::string_view kProbe = R"(
#include <type_traits>
struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;

namespace warpwright_probe {
using namespace std;

template <class U> struct Only {
  template <class V, enable_if_t<is_same_v<U, V>, int> = 0> __host__ __device__ operator V() const;
};
template <class T, class U, int kMore, class... Given> constexpr bool takes(long) { return false; }
template <class T, class U, int kMore, class... Given, enable_if_t<kMore == 0, int> = 0,
          class = decltype(T{Given()...})> constexpr bool takes(int) { return true; }
template <class T, class U, int kMore, class... Given, enable_if_t<(kMore > 0), int> = 0>
constexpr bool takes(int) { return takes<T, U, kMore - 1, Only<U>, Given...>(0); }

template <class T, class = void> constexpr unsigned kBytes = 1;
template <class T> constexpr unsigned kBytes<T, enable_if_t<is_object_v<T>, void_t<decltype(sizeof(T))>>> = sizeof(T);

template <class T, class U> constexpr bool is_made_of() {
  if constexpr (is_class_v<T> && kBytes<T> > 1 && kBytes<T> <= 256 && kBytes<T> % sizeof(U) == 0) {
    return takes<T, U, kBytes<T> / sizeof(U)>(0);
  }
  return is_same_v<T, U>;
}
template <class T, class... U> constexpr bool kIs = (is_made_of<T, U>() || ...);

template <class T> constexpr unsigned kind() {
  if constexpr (is_same_v<T, __half> || is_same_v<T, __half2>) return 'f' + 2 * 256;
  else if constexpr (is_same_v<T, __nv_bfloat16> || is_same_v<T, __nv_bfloat162>) return 'b' + 2 * 256;
  else if constexpr (is_enum_v<T>) return kind<underlying_type_t<T>>();
  else if constexpr (is_array_v<T>) return kind<remove_cv_t<remove_extent_t<T>>>();
  else if constexpr (is_same_v<T, bool>) return '?' + 256;
  else if constexpr (kIs<T, float>) return 'f' + 4 * 256;
  else if constexpr (kIs<T, double>) return 'f' + 8 * 256;
  else if constexpr (kIs<T, int>) return 'i' + 4 * 256;
  else if constexpr (kIs<T, unsigned>) return 'u' + 4 * 256;
  else if constexpr (kIs<T, long, long long>) return 'i' + 8 * 256;
  else if constexpr (kIs<T, unsigned long, unsigned long long>) return 'u' + 8 * 256;
  else if constexpr (kIs<T, short>) return 'i' + 2 * 256;
  else if constexpr (kIs<T, unsigned short>) return 'u' + 2 * 256;
  else if constexpr (kIs<T, char, signed char>) return 'i' + 256;
  else if constexpr (kIs<T, unsigned char>) return 'u' + 256;
  else return 0;
}

struct Description { unsigned kind, bytes, is_pointer, is_const, is_struct; };
template <int kCount> struct Descriptions { Description each[kCount + 1]; };

template <class P> constexpr Description describe() {
  using T = remove_cv_t<remove_pointer_t<P>>;
  return {kind<T>(), kBytes<T>, is_pointer_v<P>, is_const_v<remove_pointer_t<P>>, is_class_v<T>};
}
template <class F> struct Kernel;
template <class... P> struct Kernel<void(P...)> {
  static constexpr Descriptions<sizeof...(P)> kAll = {{describe<P>()..., {}}};
};
template <class... P> struct Kernel<void(P...) noexcept> : Kernel<void(P...)> {};
}

__constant__ auto warpwright_parameters = warpwright_probe::Kernel<WARPWRIGHT_KERNEL>::kAll;
)";

struct Description {
  char letter;
  uint8_t scalar_bytes;
  uint32_t bytes;
  uint32_t is_pointer;
  uint32_t is_const;
  uint32_t is_struct;
};

/// A name may be overloaded, but a mangled symbol spells out the type.
std::string function_type(const sass::Kernel& kernel) {
  const std::string signature = without_anonymous_namespaces(demangle(kernel.symbol).value_or(""));
  const size_t name = signature.find(kernel.name + "(");
  if (name == std::string::npos) return fmt::format("std::remove_pointer_t<decltype(&{})>", kernel.name);
  return "void" + signature.substr(name + kernel.name.size());
}

std::vector<ParameterType> ask_compiler(const LaunchFile& launch, const sass::Cubin& cubin,
                                        const sass::Kernel& kernel) {
  const std::string text = fmt::format("#include \"{}\"\n#define WARPWRIGHT_KERNEL {}\n{}", launch.source.string(),
                                       function_type(kernel), kProbe);
  const sass::Cubin probe(compile_cubin(with_source_text(launch, text), cubin.arch));
  const std::string& table = probe.variable_named("warpwright_parameters")->initial;
  std::vector<ParameterType> types;
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    const auto described = sass::read_at<Description>(table, i * sizeof(Description));
    ParameterType& type = types.emplace_back();
    type.is_pointer = described.is_pointer != 0;
    type.is_const = described.is_const != 0;
    type.is_struct = described.is_struct != 0;
    type.is_bool = described.letter == '?';
    type.is_bfloat16 = described.letter == 'b';
    type.bytes = described.bytes;
    const char letter = type.is_bool || type.is_bfloat16 ? 'u' : described.letter;
    type.scalar = scalar_type_named(fmt::format("{}{}", letter, 8 * described.scalar_bytes));
  }
  return types;
}

}  // namespace

std::vector<ParameterType> read_signature(const LaunchFile& launch, const sass::Cubin& cubin,
                                          const sass::Kernel& kernel) {
  if (kernel.parameters.empty()) return {};
  std::vector<ParameterType> types = ask_compiler(launch, cubin, kernel);
  std::string text = read_file(launch.source);
  for (const Path& header : included_files(launch, cubin.arch)) {
    text += "\n" + read_file(header);
  }
  read_parameter_names(text, kernel.name, types);
  return types;
}

}  // namespace ww::project
