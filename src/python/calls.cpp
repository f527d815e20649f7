#include "python/calls.hpp"

#include <functional>

#include "base/cache_limit.hpp"
#include "cli/failures.hpp"
#include "cli/launch_model.hpp"
#include "cli/run_launch.hpp"
#include "cli/target.hpp"
#include "launch/array_fill.hpp"

namespace ww::python {
namespace {

Fill fill_from(std::span<const std::byte> array, const Argument& buffer) {
  if (array.size() != buffer.bytes()) throw Fault("the array for `" + buffer.name + "` is not of its buffer's size");
  return Fill(std::bind_front(copy_elements, array, buffer.type));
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

void run(const Request& request, Reply& reply) {
  const auto keep_printed = [&](std::string_view text) { reply.printed += text; };
  const auto keep_output = [&](const Argument& buffer, std::span<const std::byte> contents) {
    reply.outputs[buffer.name].assign(contents.begin(), contents.end());
  };
  reply.outcome = cli::execute_launch(launch_of(request), request.options, {keep_printed, keep_output});
}

void predict(const Request& request, Reply& reply) {
  const report::Target target = cli::choose_target(request.options);
  const report::PredictedLaunch predicted = cli::predict_launch(launch_of(request), target, request.options);
  reply.outcome = {report::prediction_views({predicted}, target)};
}

void explain(const Request& request, Reply& reply) {
  const report::Target target = cli::choose_target(request.options);
  const model::Model model = cli::model_of(launch_of(request), target.machine, request.options);
  reply.outcome = {report::explanation_views(cli::explain_model(model), target)};
}

Reply reply_to(Call call, const Request& request) {
  Reply reply;
  try {
    keep_cache_small();
    call(request, reply);
  } catch (...) {
    const Error error = cli::current_error();
    reply.outcome = {report::error_views(error), error.status()};
  }
  return reply;
}

}  // namespace ww::python
