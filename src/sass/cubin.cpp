#include "sass/cubin.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <memory>

#include "base/demangle.hpp"
#include "base/text.hpp"
#include "sass/elf.hpp"

namespace ww::sass {
namespace {

enum Attribute : uint8_t {
  kMaxThreads = 0x05,
  kParameterBank = 0x0a,
  kRequiredThreads = 0x10,
  kFrameSize = 0x11,
  kMinStackSize = 0x12,
  kParameter = 0x17,
  kRegisters = 0x2f,
  kLargeParameter = 0x45,
};

std::string plain_name(const std::string& symbol) {
  return without_anonymous_namespaces(demangle(symbol).value_or(symbol));
}

/// `void f<4>(int*)` becomes `f<4>`.
std::string name_without_signature(const std::string& symbol) {
  std::string name = plain_name(symbol);
  if (name.starts_with("void ")) name.erase(0, 5);
  int depth = 0;
  for (size_t at = name.size(); at > 0 && name.back() == ')'; --at) {
    depth += static_cast<int>(name[at - 1] == ')') - static_cast<int>(name[at - 1] == '(');
    if (depth == 0) return name.substr(0, at - 1);
  }
  return name;
}

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

/// Calls `visit` with each record of an `.nv.info` section that has a payload.
void for_each_record(const Elf::Section* section, const std::function<void(uint8_t, std::string_view)>& visit) {
  constexpr uint8_t kSizedFormat = 4;
  const std::string_view bytes = section != nullptr ? section->bytes : std::string_view();
  for (size_t at = 0; at < bytes.size(); at += 4) {
    if (read_at<uint8_t>(bytes, at) != kSizedFormat) continue;
    const auto size = read_at<uint16_t>(bytes, at + 2);
    visit(read_at<uint8_t>(bytes, at + 1), bytes.substr(at + 4, size));
    at += size;
  }
}

using ParameterKinds = std::map<std::string_view, Parameter::Kind>;

/// By the name, such as `k_param_0`. Only the PTX that line tables carry says whether a parameter is a float.
ParameterKinds read_parameter_kinds(const Elf& elf) {
  ParameterKinds kinds;
  for (const Elf::Section& section : elf.sections) {
    if (!section.name.starts_with(".nv_debug_ptx_txt")) continue;
    for (const std::string_view line : split(section.bytes, '\0')) {
      const size_t start = line.find(".param ");
      if (start == std::string_view::npos) continue;
      const std::string_view declaration = line.substr(start, line.find_first_of(",)[", start) - start);
      const std::string_view name = declaration.substr(declaration.rfind(' ') + 1);
      if (declaration.starts_with(".param .f")) kinds.emplace(name, Parameter::Kind::floating);
      if (declaration.starts_with(".param .u")) kinds.emplace(name, Parameter::Kind::integer);
      if (declaration.starts_with(".param .align")) kinds.emplace(name, Parameter::Kind::aggregate);
    }
  }
  return kinds;
}

/// An attribute and its value, by the index of a function's symbol.
using FunctionRecords = std::multimap<uint32_t, std::pair<uint8_t, uint32_t>>;

FunctionRecords read_function_records(const Elf& elf) {
  FunctionRecords records;
  for_each_record(elf.find(".nv.info"), [&](uint8_t attribute, std::string_view payload) {
    if (payload.size() == 8)
      records.insert({read_at<uint32_t>(payload, 0), {attribute, read_at<uint32_t>(payload, 4)}});
  });
  return records;
}

void read_kernel_record(uint8_t attribute, std::string_view payload, Kernel& kernel) {
  const auto word = [&](uint64_t index) { return read_at<uint32_t>(payload, 4 * index); };
  if (attribute == kParameter || attribute == kLargeParameter) {
    const size_t ordinal = read_at<uint16_t>(payload, 4);
    kernel.parameters.resize(std::max(kernel.parameters.size(), ordinal + 1));
    kernel.parameters[ordinal].offset = read_at<uint16_t>(payload, 6);
    kernel.parameters[ordinal].size = attribute == kParameter ? word(2) >> 18 : word(2) & 0xffff;
  } else if (attribute == kParameterBank) {
    kernel.parameter_base = read_at<uint16_t>(payload, 4);
  } else if (attribute == kMaxThreads) {
    kernel.max_threads = word(0) * word(1) * word(2);
  } else if (attribute == kRequiredThreads) {
    kernel.required_block = Dim3{word(0), word(1), word(2)};
  }
}

Kernel read_kernel(const Elf& elf, uint32_t symbol_index, const FunctionRecords& records, const ParameterKinds& kinds) {
  Kernel kernel;
  kernel.symbol = elf.symbols[symbol_index].name;
  kernel.name = name_without_signature(kernel.symbol);
  kernel.symbol_index = symbol_index;
  // A kernel with no parameters has no record of where they start, and its bank ends there.
  if (const Elf::Section* bank = elf.find(".nv.constant0." + kernel.symbol)) kernel.parameter_base = bank->size;
  for_each_record(elf.find(".nv.info." + kernel.symbol),
                  [&](uint8_t attribute, std::string_view payload) { read_kernel_record(attribute, payload, kernel); });
  for (auto [record, end] = records.equal_range(symbol_index); record != end; ++record) {
    const auto [attribute, value] = record->second;
    if (attribute == kRegisters) kernel.registers = value;
    const bool is_stack = attribute == kFrameSize || attribute == kMinStackSize;
    if (is_stack && value != UINT32_MAX) kernel.stack_bytes = std::max(kernel.stack_bytes, value);
  }
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    const auto found = kinds.find(kernel.symbol + "_param_" + std::to_string(i));
    if (found != kinds.end()) kernel.parameters[i].kind = found->second;
  }
  if (const Elf::Section* shared = elf.find(".nv.shared." + kernel.symbol)) {
    const auto size = static_cast<uint32_t>(shared->size);
    kernel.static_shared_bytes = size - std::min(size, shared_memory_start(elf.arch));
  }
  if (const Elf::Section* literals = elf.find(".nv.constant2." + kernel.symbol)) kernel.literals = literals->bytes;
  return kernel;
}

std::vector<AddressFixup> read_fixups(const Elf& elf, const Elf::Section& section, uint64_t start, uint64_t size) {
  std::vector<AddressFixup> fixups;
  for (const Elf::Relocation& relocation : section.relocations) {
    if (relocation.offset < start || relocation.offset + sizeof(uint64_t) > start + size) continue;
    fixups.push_back({relocation.offset - start, elf.symbols.at(relocation.symbol).name, relocation.addend});
  }
  return fixups;
}

std::optional<Variable> read_variable(const Elf& elf, const Elf::Symbol& symbol) {
  if (!symbol.is_object || symbol.section >= elf.sections.size()) return std::nullopt;
  const Elf::Section& section = elf.sections[symbol.section];
  const bool constant = section.name == ".nv.constant3";
  if (!constant && !section.name.starts_with(".nv.global")) return std::nullopt;
  require_sound(section.bytes.empty() || symbol.offset <= section.bytes.size());
  return Variable{.symbol = symbol.name,
                  .name = plain_name(symbol.name),
                  .constant = constant,
                  .offset = symbol.offset,
                  .size = symbol.size,
                  .initial = std::string(section.bytes.empty() ? "" : section.bytes.substr(symbol.offset, symbol.size)),
                  .fixups = read_fixups(elf, section, symbol.offset, symbol.size)};
}

Function read_function(const Elf& elf, const Elf::Symbol& symbol) {
  Function function = {.symbol = symbol.name, .is_kernel = symbol.is_kernel, .mentions = {}};
  if (symbol.section >= elf.sections.size()) return function;
  const Elf::Section& section = elf.sections[symbol.section];
  function.has_section = section.name == ".text." + symbol.name;
  if (!function.has_section) return function;
  for (const Elf::Relocation& relocation : section.relocations) {
    if (elf.symbols.at(relocation.symbol).is_function) function.mentions.push_back(relocation.symbol);
  }
  return function;
}

std::string contents_of_bank(const Elf::Section& bank) {
  constexpr uint64_t kFarBeyondAnyBank = 16 << 20;
  require_sound(bank.size < kFarBeyondAnyBank);
  std::string contents(bank.bytes);
  contents.resize(bank.size);
  return contents;
}

}  // namespace

Cubin::Cubin(std::string bytes) : image(std::move(bytes)) {
  const Elf elf(image);
  arch = elf.arch;
  const FunctionRecords records = read_function_records(elf);
  const ParameterKinds kinds = read_parameter_kinds(elf);
  for (uint32_t i = 0; i < elf.symbols.size(); ++i) {
    if (elf.symbols[i].is_function) functions[i] = read_function(elf, elf.symbols[i]);
    if (elf.symbols[i].is_kernel && functions[i].has_section) kernels.push_back(read_kernel(elf, i, records, kinds));
    if (std::optional<Variable> variable = read_variable(elf, elf.symbols[i]))
      variables.push_back(std::move(*variable));
  }
  uses_heap = function_named("malloc") || function_named("__cudaCDP2GetParameterBufferV2");
  if (const Elf::Section* bank = elf.find(".nv.constant3")) {
    constants = contents_of_bank(*bank);
  }
  if (const Elf::Section* bank = elf.find(".nv.constant4")) {
    address_table = contents_of_bank(*bank);
    address_table_fixups = read_fixups(elf, *bank, 0, bank->size);
  }
}

std::vector<const Kernel*> Cubin::kernels_named(const std::string& name) const {
  std::vector<const Kernel*> exact;
  std::vector<const Kernel*> instances;
  for (const Kernel& kernel : kernels) {
    if (kernel.symbol == name) return {&kernel};
    if (without_spaces(kernel.name) == without_spaces(name)) exact.push_back(&kernel);
    if (kernel.name.starts_with(name + "<")) instances.push_back(&kernel);
  }
  return exact.empty() ? instances : exact;
}

std::optional<uint32_t> Cubin::function_named(const std::string& symbol) const {
  for (const auto& [index, function] : functions) {
    if (function.symbol == symbol) return index;
  }
  return std::nullopt;
}

const Variable* Cubin::variable_named(const std::string& name) const {
  const auto found = std::ranges::find_if(
      variables, [&](const Variable& variable) { return variable.symbol == name || variable.name == name; });
  return found == variables.end() ? nullptr : &*found;
}

}  // namespace ww::sass
