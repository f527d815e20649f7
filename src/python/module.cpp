// Binds calls.hpp. python/warpwright/engine.py loads it, and has its types.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <memory>

#include "base/stoppable.hpp"
#include "python/calls.hpp"

namespace ww::python {
namespace {

namespace nb = nanobind;

/// A package of another version leaves this module alone, and runs the program.
constexpr int kInterface = 1;

/// NumPy's, or any that speak DLPack.
using Arrays = std::map<std::string, nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>>;

/// Paths and sources need not be UTF-8.
nb::bytes bytes_of(const std::string& text) {
  return nb::bytes(text.data(), text.size());
}

std::string text_of(const nb::bytes& bytes) {
  return {bytes.c_str(), bytes.size()};
}

nb::object as_array(std::vector<std::byte> bytes) {
  using Bytes = std::vector<std::byte>;
  auto owned = std::make_unique<Bytes>(std::move(bytes));
  const nb::capsule owner(owned.get(), [](void* pointer) noexcept { delete static_cast<Bytes*>(pointer); });
  Bytes& kept = *owned.release();
  return nb::ndarray<nb::numpy, uint8_t, nb::ndim<1>>(kept.data(), {kept.size()}, owner).cast();
}

bool was_interrupted() {
  const nb::gil_scoped_acquire lock;
  return PyErr_CheckSignals() != 0;
}

nb::tuple answer(Call call, const nb::bytes& launch_file, const Arrays& arrays, cli::Options options) {
  options.quiet = true;
  Request request = {text_of(launch_file), {}, std::move(options)};
  for (const auto& [name, array] : arrays) {
    request.arrays[name] = {static_cast<const std::byte*>(array.data()), array.nbytes()};
  }
  Reply reply;
  try {
    const nb::gil_scoped_release unlocked;
    run_stoppably([&] { reply = reply_to(call, request); }, was_interrupted);
  } catch (const Stopped&) {
    throw nb::python_error();
  }
  const nb::dict outputs;
  for (auto& [name, contents] : reply.outputs) {
    outputs[name.c_str()] = as_array(std::move(contents));
  }
  const report::Views& views = reply.outcome.views;
  return nb::make_tuple(static_cast<int>(reply.outcome.status), bytes_of(views.json), bytes_of(views.text),
                        bytes_of(reply.printed), outputs);
}

nb::tuple run_arrays(const nb::bytes& launch_file, const Arrays& arrays, const nb::bytes& arch, bool check) {
  cli::Options options;
  options.arch = text_of(arch);
  options.check = check;
  return answer(run, launch_file, arrays, options);
}

template <Call kCall>
nb::tuple model_arrays(const nb::bytes& launch_file, const Arrays& arrays, const nb::bytes& gpu, bool warm,
                       const std::vector<nb::bytes>& what_if) {
  cli::Options options;
  options.gpu = text_of(gpu);
  options.warm = warm;
  std::ranges::transform(what_if, std::back_inserter(options.what_if), text_of);
  return answer(kCall, launch_file, arrays, options);
}

void define(nb::module_& module) {
  module.attr("INTERFACE") = kInterface;
  module.def("run", run_arrays);
  module.def("predict", model_arrays<predict>);
  module.def("explain", model_arrays<explain>);
}

}  // namespace
}  // namespace ww::python

NB_MODULE(warpwright_engine, module) {
  ww::python::define(module);
}
