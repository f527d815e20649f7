#include "sass/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/cache.hpp"
#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "base/toolkit.hpp"
#include "sass/operand_parser.hpp"

namespace ww::sass {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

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
    if (space != kNowhere && piece.find('[') == kNowhere && !piece.starts_with('`')) {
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

void resolve_labels(const std::map<std::string, int64_t>& labels, Program& program) {
  for (Instruction& instruction : program.instructions) {
    for (Operand& operand : instruction.operands) {
      if (operand.kind != Operand::Kind::label) continue;
      const auto label = labels.find(operand.suffix);
      operand.value = label == labels.end() ? -1 : label->second;
    }
  }
}

}  // namespace

bool Instruction::has(std::string_view modifier) const {
  return std::ranges::find(modifiers, modifier) != modifiers.end();
}

Program parse_listing(std::string_view listing, const std::string& symbol) {
  Program program;
  std::map<std::string, int64_t> labels;
  std::vector<SourceLine> chain;
  SourceLine source;
  bool inside = false;
  for (const std::string_view raw : split(listing, '\n')) {
    const std::string_view line = trim(raw);
    if (line.starts_with(".section\t")) inside = line.find(".text." + symbol + ",") != kNowhere;
    if (!inside) continue;
    if (line.starts_with("//## File")) {
      chain.push_back(parse_source_line(line));
    } else if (line.starts_with("/* 0x") && !program.instructions.empty()) {
      program.instructions.back().control = decode_control(encoding_in(line));
    } else if (line.starts_with("/*")) {
      if (!chain.empty()) source = innermost_own_line(chain);
      chain.clear();
      program.instructions.push_back(parse_instruction(line));
      program.instructions.back().source = source;
    } else if (line.ends_with(':')) {
      labels.emplace(line.substr(0, line.size() - 1), program.instructions.size());
    }
  }
  resolve_labels(labels, program);
  return program;
}

Program disassemble(const Cubin& cubin, const Kernel& kernel) {
  const Path tool = cuda_tool("nvdisasm");
  const std::string key = digest({tool_identity(tool), cubin.image, kernel.symbol});
  std::optional<std::string> listing = cache_read("sass", key);
  if (!listing) {
    const TemporaryFolder folder;
    const Path file = folder.path() / "kernel.cubin";
    write_file(file, cubin.image);
    ProcessResult result =
        run_process({tool, "-hex", "-gi", "-c", "-ndf", "-fun", std::to_string(kernel.symbol_index), file});
    if (result.status != 0) {
      throw Fault(fmt::format("nvdisasm failed: {}", trim(result.err)), "Use the nvdisasm that came with your nvcc.");
    }
    listing = std::move(result.out);
    cache_write("sass", key, *listing);
  }
  Program program = parse_listing(*listing, kernel.symbol);
  if (program.instructions.empty()) throw Fault(fmt::format("nvdisasm printed no code for {}", kernel.name));
  return program;
}

std::string to_string(const SourceLine& source) {
  return source.line == 0 ? "(no line)" : fmt::format("{}:{}", display_path(source.file), source.line);
}

}  // namespace ww::sass
