#include "cli/hardware.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/absolute_path.hpp"
#include "calibrate/calibration.hpp"
#include "cli/site.hpp"
#include "cli/target.hpp"
#include "device/modelled.hpp"

namespace ww::cli {

report::Target target_for(const device::GpuInfo& gpu, Options options) {
  if (options.gpus.size() > 1) throw BadInput("only one GPU can be measured", "Give one --gpu, or none.");
  if (!options.gpus.empty()) options.gpu = options.gpus.front();
  if (options.gpu.empty()) options.gpu = builtin_machine_for(gpu.name);
  if (options.gpu.empty()) {
    if (!options.what_if.empty())
      throw BadInput("--what-if needs --gpu, since there is no description of the " + gpu.name);
    calibrate::Start start = calibrate::start_for(gpu, std::nullopt);
    start.machine.evidence = Machine::Evidence::none;
    start.machine.validation = fmt::format("Modelled after the {}. `calibrate` makes a file of its own.", start.base);
    return {start.machine, ""};
  }
  report::Target target = choose_target(options);
  if (target.machine.arch != gpu.arch) {
    throw BadInput(fmt::format("the {} is sm_{}, and {} {} is sm_{}", target.machine.name, target.machine.arch,
                               options.on.empty() ? "this computer's" : "the remote", gpu.name, gpu.arch),
                   "Leave --gpu out, or give a file that `calibrate` wrote for this GPU.");
  }
  return target;
}

TimeSource open_time_source(const Options& options) {
  if (options.measure || !options.on.empty() || (options.gpu.empty() && device::find_gpu())) {
    std::unique_ptr<device::Gpu> gpu = open_gpu(open_site(options, "experiments"), options);
    report::Target target = target_for(gpu->info(), options);
    return {std::move(gpu), std::move(target)};
  }
  report::Target target = choose_target(options);
  std::unique_ptr<device::Device> model = device::open_model(target.machine);
  return {std::move(model), std::move(target)};
}

Path output_path(const std::string& given, const std::string& otherwise, const std::vector<std::string>& inputs) {
  namespace fs = std::filesystem;
  Path path = given.empty() ? otherwise : given;
  if (given.empty() && fs::exists(fs::symlink_status(path))) {
    throw BadInput(otherwise + " exists already",
                   fmt::format("Name another file with -o, or replace it with `-o {}`.", otherwise));
  }
  for (const std::string& input : inputs) {
    if (std::error_code absent; fs::equivalent(path, input, absent))
      throw BadInput(input + " is both read and to be written", "Name another file.");
  }
  Path folder = absolute_path(path).parent_path();
  while (!fs::exists(folder)) {
    folder = folder.parent_path();
  }
  if (fs::is_directory(path) || !fs::is_directory(folder) || access(folder.c_str(), W_OK) != 0) {
    throw BadInput(display_path(path) + " cannot be written", "Name a file in a folder that you may write to.");
  }
  return path;
}

}  // namespace ww::cli
