#include "sass/listing.hpp"

#include <elf.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

#include "base/cache.hpp"
#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "base/toolkit.hpp"
#include "sass/elf.hpp"
#include "sass/operand_parser.hpp"

namespace ww::sass {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kCodeSection = ".section\t.text.";

/// The 64-bit word in the comment that ends a line.
uint64_t encoding_in(std::string_view line) {
  return std::strtoull(std::string(line.substr(line.rfind("/* ") + 3)).c_str(), nullptr, 16);
}

Control decode_control(uint64_t high_word) {
  const auto field = [&](int first_bit, int width) {
    return static_cast<uint8_t>(high_word >> (first_bit - 64) & ((1U << width) - 1));
  };
  return {.stall = field(105, 4),
          .yield = field(109, 1) == 0,
          .write_scoreboard = field(110, 3),
          .read_scoreboard = field(113, 3),
          .wait_mask = field(116, 6),
          .reuse_mask = field(122, 4)};
}

void parse_operands(std::string_view text, uint64_t low_word, Instruction& instruction) {
  // Annotations such as (*"BRANCH_TARGETS ..."*) are not operands.
  text = trim(text.substr(0, text.find("(*")));
  if (text.empty()) return;
  for (std::string_view piece : split(text, ',')) {
    piece = trim(piece);
    // RET and BRX separate their operands by a space.
    const size_t space = piece.find(' ');
    if (space != kNowhere && piece.find_first_of("[(") > space) {
      instruction.operands.push_back(parse_operand(piece.substr(0, space)));
      piece = trim(piece.substr(space));
    }
    Operand operand = parse_operand(piece);
    // The text of a float drops a NaN's payload; the encoding has it.
    if (operand.kind == Operand::Kind::real) operand.value = static_cast<int64_t>(low_word >> 32);
    instruction.operands.push_back(std::move(operand));
  }
}

Instruction parse_instruction(std::string_view line) {
  Instruction instruction;
  const size_t start = line.find("*/") + 2;
  std::string_view text = trim(line.substr(start, line.rfind(';') - start));
  instruction.text = text;
  const auto next_word = [&] {
    const std::string_view word = text.substr(0, text.find(' '));
    text = trim(text.substr(word.size()));
    return word;
  };
  instruction.guard = parse_operand(text.starts_with('@') ? next_word().substr(1) : "PT");
  const std::vector<std::string_view> mnemonic = split(next_word(), '.');
  instruction.opcode = mnemonic.front();
  instruction.modifiers.assign(mnemonic.begin() + 1, mnemonic.end());
  parse_operands(text, encoding_in(line), instruction);
  return instruction;
}

/// From `//## File "a.cu", line 3 inlined at ...`.
SourceLine parse_source_line(std::string_view line) {
  constexpr std::string_view kSeparator = "\", line ";
  const size_t start = line.find('"') + 1;
  const size_t end = line.find(kSeparator);
  if (end == kNowhere) return {};
  const std::string number(line.substr(end + kSeparator.size()));
  return {std::string(line.substr(start, end - start)), static_cast<int>(std::strtol(number.c_str(), nullptr, 10))};
}

bool is_library_header(const std::string& file) {
  for (const char* mark : {"/targets/x86_64-linux/include/", "/bin/../include/", "/usr/include/", "/include/c++/"}) {
    if (file.find(mark) != kNowhere) return true;
  }
  return false;
}

/// `chain` runs from the innermost inlined function to the kernel.
SourceLine innermost_own_line(const std::vector<SourceLine>& chain) {
  const auto own = std::ranges::find_if_not(chain, is_library_header, &SourceLine::file);
  return own == chain.end() ? chain.back() : *own;
}

/// `-preserve-relocs` keeps the relocations that the linker has applied, and nvdisasm would then print their symbols
/// in place of the values in the code.
std::string without_resolved_relocations(const std::string& image) {
  std::string plain = image;
  const Elf elf(image);
  const uint64_t headers = read_at<Elf64_Ehdr>(image, 0).e_shoff;
  for (size_t i = 0; i < elf.sections.size(); ++i) {
    if (!elf.sections[i].name.starts_with(".nv.resolvedrel")) continue;
    const uint64_t size_at = headers + i * sizeof(Elf64_Shdr) + offsetof(Elf64_Shdr, sh_size);
    plain.replace(size_at, sizeof(Elf64_Xword), sizeof(Elf64_Xword), '\0');
  }
  return plain;
}

std::string run_nvdisasm(const std::string& image, const std::vector<std::string>& options) {
  const TemporaryFolder folder;
  const Path file = folder.path() / "kernel.cubin";
  write_file(file, image);
  std::vector<std::string> command = {cuda_tool("nvdisasm"), "-hex", "-gi", "-c", "-ndf", file};
  command.insert(command.end(), options.begin(), options.end());
  ProcessResult result = run_process(command);
  if (result.status != 0 && result.err.find(" at address 0x") != std::string::npos) {
    const std::string_view first_line = trim(split(result.err, '\n').front());
    throw BadInput(fmt::format("the compiled code has an instruction that nvdisasm does not know ({})", first_line),
                   "It is damaged, or from a later toolkit. Compile it again, or use that toolkit.");
  }
  if (result.status != 0) {
    throw Fault(fmt::format("nvdisasm failed: {}", trim(result.err)), "Use the nvdisasm that came with your nvcc.");
  }
  return std::move(result.out);
}

/// Starting nvdisasm costs as much as listing many kernels, so the third that is wanted of a cubin brings the rest.
bool is_worth_listing_whole(const Cubin& cubin, const std::string& identity) {
  constexpr size_t kLargestImage = 2 << 20;
  const std::string tally = cache_read("sass-calls", identity).value_or("") + "|";
  cache_write("sass-calls", identity, tally);
  return tally.size() == 3 && cubin.kernels.size() > 4 && cubin.image.size() <= kLargestImage;
}

void cache_each_function(std::string_view listing, const std::string& identity) {
  for (size_t start = listing.find(kCodeSection); start != kNowhere;) {
    const size_t end = listing.find(kCodeSection, start + 1);
    const std::string_view section = listing.substr(start, end - start);
    const std::string_view symbol = section.substr(kCodeSection.size(), section.find(',') - kCodeSection.size());
    cache_write("sass", digest({identity, symbol}), section);
    start = end;
  }
}

}  // namespace

Listing parse_functions(std::string_view text) {
  Listing listing;
  ListedFunction* function = nullptr;
  std::vector<SourceLine> chain;
  SourceLine source;
  for (const std::string_view raw : split(text, '\n')) {
    std::string_view line = trim(raw);
    if (line.starts_with(kCodeSection)) {
      line.remove_prefix(kCodeSection.size());
      function = &listing[std::string(line.substr(0, line.find(',')))];
      source = {};
    } else if (function == nullptr || line.starts_with(".section\t")) {
      function = nullptr;
    } else if (line.starts_with("//## File")) {
      chain.push_back(parse_source_line(line));
    } else if (line.starts_with("/* 0x") && !function->instructions.empty()) {
      function->instructions.back().control = decode_control(encoding_in(line));
    } else if (line.starts_with("/*")) {
      if (!chain.empty()) source = innermost_own_line(chain);
      chain.clear();
      function->instructions.push_back(parse_instruction(line));
      function->instructions.back().source = source;
    } else if (line.ends_with(':')) {
      function->labels.emplace(line.substr(0, line.size() - 1), function->instructions.size());
    }
  }
  return listing;
}

std::string list_functions(const Cubin& cubin, const std::vector<uint32_t>& symbol_indices) {
  const std::string image = without_resolved_relocations(cubin.image);
  const std::string identity = digest({tool_identity(cuda_tool("nvdisasm")), image});
  std::vector<std::string_view> key_parts = {identity};
  for (const uint32_t index : symbol_indices) {
    key_parts.emplace_back(cubin.functions.at(index).symbol);
  }
  const std::string key = digest(key_parts);
  std::optional<std::string> listing = cache_read("sass", key);
  if (!listing && symbol_indices.size() == 1 && is_worth_listing_whole(cubin, identity)) {
    cache_each_function(run_nvdisasm(image, {}), identity);
    listing = cache_read("sass", key);
  }
  if (listing) return std::move(*listing);
  listing = run_nvdisasm(image, {"-fun", fmt::format("{}", fmt::join(symbol_indices, ","))});
  cache_write("sass", key, *listing);
  return std::move(*listing);
}

}  // namespace ww::sass
