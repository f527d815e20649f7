#include "python/calls.hpp"

#include <algorithm>

#include "base/cache_limit.hpp"
#include "cli/failures.hpp"
#include "cli/launch_model.hpp"
#include "cli/run_launch.hpp"
#include "cli/target.hpp"
#include "report/explanation.hpp"

namespace ww::python {
namespace {

Fill fill_from(std::span<const std::byte> array, const Argument& buffer) {
  if (array.size() != buffer.bytes()) throw Fault("the array for `" + buffer.name + "` is not of its buffer's size");
  return Fill([array, size = size_of(buffer.type)](uint64_t first, size_t count, std::byte* out) {
    const std::span<const std::byte> rest = array.subspan(std::min(first * size, array.size()));
    const size_t copied = std::min(count * size, rest.size());
    std::fill(std::copy_n(rest.data(), copied, out), out + count * size, std::byte());
  });
}

LaunchFile launch_of(const Request& request) {
  LaunchFile file = read_launch_file(request.launch_file);
  for (std::vector<Argument>* arguments : {&file.args, &file.globals}) {
    for (Argument& argument : *arguments) {
      if (argument.is_buffer) argument.fill = fill_from(request.arrays.at(argument.name), argument);
    }
  }
  return file;
}

}  // namespace

Reply run(const Request& request) {
  Reply reply;
  const auto keep_printed = [&](std::string_view text) { reply.printed += text; };
  const auto keep_output = [&](const Argument& buffer, std::span<const std::byte> contents) {
    reply.outputs[buffer.name].assign(contents.begin(), contents.end());
  };
  reply.outcome = cli::execute_launch(launch_of(request), request.options, {keep_printed, keep_output});
  return reply;
}

Reply predict(const Request& request) {
  const report::Target target = cli::choose_target(request.options);
  return {{report::prediction_views({cli::predict_launch(launch_of(request), target, request.options)}, target)}};
}

Reply explain(const Request& request) {
  const report::Target target = cli::choose_target(request.options);
  const model::Model model = cli::model_of(launch_of(request), target.machine, request.options);
  return {{report::explanation_views({model.launch(), model::explain(model, {.pairs = true}), std::nullopt}, target)}};
}

Reply reply_to(Call call, const Request& request) {
  try {
    keep_cache_small();
    return call(request);
  } catch (...) {
    const Error error = cli::current_error();
    return {{report::error_views(error), error.status()}};
  }
}

}  // namespace ww::python
