#include "program/kernel_server.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cudart/channel.hpp"
#include "emulator/services/services.hpp"
#include "launch/arch_limits.hpp"
#include "launch/fatbin.hpp"
#include "machine/occupancy.hpp"
#include "program/requests.hpp"
#include "sass/elf.hpp"
#include "sass/fatbin.hpp"

namespace ww::program {
namespace {

using cudart::bytes_of;
using cudart::KernelCall;
using cudart::Status;

constexpr uint32_t kMostThreads = 1024;

/// The first fatbin is the module's, and any others are those that it was linked from.
std::shared_ptr<const sass::Cubin> choose_cubin(std::string_view fatbins, int arch) {
  std::vector<std::string_view> parts;
  for (; !fatbins.empty(); fatbins.remove_prefix(parts.back().size())) {
    parts.push_back(sass::first_fatbin(fatbins));
  }
  require_intact(!parts.empty());
  return std::make_shared<const sass::Cubin>(cubin_for(parts.front(), arch, {parts.begin() + 1, parts.end()}));
}

/// CUB's host code must choose the same tuning as its kernels were compiled with, and learns which from this.
int virtual_arch_of(const sass::Cubin& cubin) {
  constexpr uint64_t kOffsetInNote = 26;
  const sass::Elf elf(cubin.image);
  const sass::Elf::Section* note = elf.find(".note.nv.cuinfo");
  return note != nullptr ? sass::read_at<uint16_t>(note->bytes, kOffsetInNote) : cubin.arch;
}

uint32_t most_threads_of(const sass::Kernel& kernel) {
  return std::min(most_threads_with(kernel.registers), kernel.max_threads != 0 ? kernel.max_threads : kMostThreads);
}

/// A managed variable has its place before its module is loaded, but not its first value.
void initialise_managed(const sass::Variable& variable, const Module& module) {
  std::byte* place = module.contents_of(variable).data();
  std::memcpy(place, variable.initial.data(), variable.initial.size());
  for (const sass::AddressFixup& fixup : variable.fixups) {
    const uint64_t address = sass::read_at<uint64_t>(variable.initial, fixup.offset) +
                             module.address_of_symbol(fixup.variable) + fixup.addend;
    std::memcpy(place + fixup.offset, &address, sizeof address);
  }
}

/// The emulator's advice is written for launch files.
std::string advice_for_programs(const std::string& advice) {
  if (advice.find("launch file") == std::string::npos) return advice;
  if (advice.find("texture") != std::string::npos) return "Check that the object was made, and not yet destroyed.";
  if (advice.find("shared_bytes") != std::string::npos) {
    return "Guard the access, or give the launch more dynamic shared memory.";
  }
  return "Check the index, and that the pointer is to device memory that is large enough and not yet freed. Buffers "
         "are numbered in the order of their allocation.";
}

}  // namespace

uint32_t KernelServer::load_module(std::string_view fatbins, const std::map<std::string, uint64_t>& managed) {
  const std::shared_ptr<const sass::Cubin> cubin = choose_cubin(fatbins, session_.machine.arch);
  MemoryImage image;
  for (const sass::Variable& variable : cubin->variables) {
    if (!managed.contains(variable.symbol)) continue;
    const uint64_t address = managed.at(variable.symbol);
    require_intact(space_.bytes_at(address, variable.size) != nullptr);
    image.variables[variable.name] = address;
  }
  const Module& module = modules_.emplace_back(cubin, space_, image).module;
  for (const sass::Variable& variable : cubin->variables) {
    if (managed.contains(variable.symbol)) initialise_managed(variable, module);
    // Kernels run faster on memory that is complete.
    space_.near(module.address_of(variable))->contents();
  }
  return modules_.size() - 1;
}

cudart::Span KernelServer::find_variable(uint32_t module, std::string_view symbol) const {
  require_intact(module < modules_.size());
  const Module& owner = modules_[module].module;
  const auto variable = std::ranges::find(owner.cubin()->variables, symbol, &sass::Variable::symbol);
  if (variable == owner.cubin()->variables.end()) {
    session_.warn(fmt::format("a call failed: the program's device code has no variable `{}`", symbol));
    throw CallFailed{Status::invalid_symbol};
  }
  return {owner.address_of(*variable), variable->size};
}

std::string KernelServer::find_kernel(uint32_t module, std::string_view symbol) {
  require_intact(module < modules_.size());
  LoadedModule& owner = modules_[module];
  const sass::Cubin& cubin = *owner.module.cubin();
  const auto kernel = std::ranges::find(cubin.kernels, symbol, &sass::Kernel::symbol);
  if (kernel == cubin.kernels.end()) {
    session_.warn(fmt::format("a call failed: the program's sm_{} code has no kernel `{}`", cubin.arch, symbol));
    throw CallFailed{Status::invalid_function};
  }
  std::string reply = bytes_of(cudart::KernelFacts{.number = static_cast<uint32_t>(kernels_.size()),
                                                   .registers = static_cast<int>(kernel->registers),
                                                   .most_threads = static_cast<int>(most_threads_of(*kernel)),
                                                   .arch = cubin.arch,
                                                   .virtual_arch = virtual_arch_of(cubin),
                                                   .static_shared_bytes = kernel->static_shared_bytes,
                                                   .stack_bytes = kernel->stack_bytes,
                                                   .constant_bytes = static_cast<uint32_t>(cubin.constants.size())});
  for (const sass::Parameter& parameter : kernel->parameters) {
    reply += bytes_of(cudart::Span{parameter.offset, parameter.size});
  }
  kernels_.push_back({&owner, &*kernel});
  return reply;
}

int KernelServer::occupancy(const KernelCall& call) const {
  require_intact(call.kernel < kernels_.size());
  const sass::Kernel& kernel = *kernels_[call.kernel].kernel;
  if (call.block.count() > most_threads_of(kernel) || call.shared_bytes > call.allowed_shared_bytes) return 0;
  const BlockNeeds needs = {.threads = static_cast<uint32_t>(call.block.count()),
                            .registers = kernel.registers,
                            .shared_bytes = static_cast<uint32_t>(kernel.static_shared_bytes + call.shared_bytes)};
  return static_cast<int>(occupancy_of(needs, session_.machine).blocks);
}

void KernelServer::refuse(const sass::Kernel& kernel, Status status, const std::string& cause) {
  ++session_.result.refused_launches;
  session_.warn(fmt::format("{}: a GPU would refuse this launch: {}", kernel.name, cause), kernel.symbol);
  throw CallFailed{status};
}

void KernelServer::check(const Launch& launch, const KernelCall& call) {
  const sass::Kernel& kernel = *launch.kernel;
  if (call.shared_bytes > call.allowed_shared_bytes) {
    refuse(kernel, Status::invalid_value,
           fmt::format("it asks for {} bytes of dynamic shared memory, and may have {} until cudaFuncSetAttribute "
                       "allows more",
                       call.shared_bytes, call.allowed_shared_bytes));
  }
  try {
    check_limits(launch);
  } catch (const BadInput& error) {
    const std::string message = error.what();
    const bool lacks_registers =
        call.block.count() <= kMostThreads && call.block.count() > most_threads_with(kernel.registers);
    refuse(kernel, lacks_registers ? Status::out_of_resources : Status::invalid_configuration,
           message.substr(message.rfind(": ") + 2));
  }
  const uint64_t resident = call.cooperative ? uint64_t{launch.sm_count} * occupancy(call) : UINT64_MAX;
  if (call.grid.count() > resident) {
    refuse(kernel, Status::cooperative_launch_too_large,
           fmt::format("it is cooperative and has {} blocks, and only {} fit at once", call.grid.count(), resident));
  }
}

emulator::RunOptions KernelServer::options_for(std::string& printed) {
  const auto warn_of_overrun = [this](const sass::Instruction& /*instruction*/, const emulator::KernelFault& fault) {
    const std::string message = fault.what();
    session_.warn(message + "; a GPU might not notice", message.substr(0, message.find(": ")));
  };
  return {.instruction_limit = session_.settings.instruction_limit,
          .progress = session_.settings.progress,
          .print = [&printed](std::string_view text) { printed += text; },
          .on_overrun = warn_of_overrun};
}

std::string KernelServer::launch(const KernelCall& call, std::string_view parameters, std::string& printed) {
  require_intact(call.kernel < kernels_.size());
  const auto [owner, kernel] = kernels_[call.kernel];
  require_intact(parameters.size() >= parameter_bytes_of(*kernel));
  Launch launch = launch_of(owner->module.cubin(), *kernel, call.grid, call.block,
                            static_cast<uint32_t>(call.shared_bytes), parameters);
  launch.sm_count = static_cast<uint32_t>(session_.machine.sm.count);
  launch.file.cooperative = call.cooperative;
  check(launch, call);
  ++session_.result.launches;
  try {
    const LaunchOutcome outcome =
        session_.watcher.on_launch({launch, owner->module, owner->executor, call.is_timed}, options_for(printed));
    session_.result.stopped = outcome.stop;
    return bytes_of(cudart::LaunchReport{.time_us = outcome.time_us});
  } catch (const emulator::DeviceAssertion& failure) {
    session_.warn(failure.what());
    const std::string& text = failure.cuda_message;
    return bytes_of(cudart::LaunchReport{.assertion_bytes = text.size()}) + text;
  } catch (const emulator::KernelFault& fault) {
    throw emulator::KernelFault(fault.what(), advice_for_programs(fault.fix()));
  }
}

}  // namespace ww::program
