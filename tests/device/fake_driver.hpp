#pragma once

#include <cuda.h>

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace ww::test {

struct FakeLaunch {
  std::string symbol;
  std::vector<unsigned> grid;
  std::vector<unsigned> block;
  unsigned shared_bytes = 0;
  void** parameters = nullptr;

  template <typename T>
  T parameter(size_t index) const {
    return *static_cast<const T*>(parameters[index]);
  }
};

/// The state of the stand-in libcuda. Device memory is host memory, and a kernel is a C++ function.
struct FakeDriver {
  // What a test sets.
  std::function<void(const FakeLaunch&)> kernel;
  std::map<std::string, CUresult> failures;  ///< By the function's name, without _v2.
  std::map<std::string, std::vector<float>> globals;
  std::deque<float> milliseconds;  ///< The times that events give, in turn.
  size_t free_bytes = size_t{1} << 30;
  bool kernel_never_ends = false;

  // What the driver has seen.
  std::string queue;  ///< A letter each: c a copy, f a flush, k the kernel, e an event, w a wait.
  std::string ptx;
  size_t flushed_bytes = 0;
  std::vector<std::pair<CUDA_RESOURCE_DESC, CUDA_TEXTURE_DESC>> textures;  ///< A handle is its index plus one.
  int dynamic_shared_limit = 48 << 10;
  int live_objects = 0;
  bool has_context = false;
  bool hung = false;
  bool blocked = false;  ///< A call was made that would have waited for a hung kernel.
};

FakeDriver& fake_driver();

}  // namespace ww::test
