#include "trace/stream_reader.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <utility>

#include "base/error.hpp"
#include "trace/valgrind/stream.h"

namespace ww::trace {
namespace {

using poly::Operation;
using poly::Use;

static_assert(static_cast<int>(Use::other) == kUseOther - kUseCopy &&
              static_cast<int>(Use::bit_xor) == kUseXor - kUseCopy);
static_assert(static_cast<int>(Operation::Kind::system) == kKindSystem);
static_assert(static_cast<int>(poly::Ending::leap) == kEndsInLeap);

[[noreturn]] void report_damage() {
  throw Fault("the tracer's stream makes no sense", "A program that writes over memory not its own can cause this.");
}

template <typename T>
T read_as(std::span<const uint64_t> payload) {
  T value;
  if (payload.size_bytes() < sizeof value) report_damage();
  std::memcpy(&value, payload.data(), sizeof value);
  return value;
}

std::string text_of(std::span<const uint64_t> payload) {
  const auto* text = reinterpret_cast<const char*>(payload.data());
  return {text, strnlen(text, payload.size_bytes())};
}

bool is_system_file(const std::string& file) {
  return file.starts_with("/lib") || file.starts_with("/usr/lib");
}

uint16_t register_of(int number) {
  return number < kRegisterFirstTemporary ? number : number - kRegisterFirstTemporary + poly::kFirstTemporary;
}

Operation operation_of(const StreamOperation& given) {
  if (given.kind > kKindSystem || given.output > kRegisterNone || std::ranges::max(given.uses) > kUseOther) {
    report_damage();
  }
  Operation operation = {.kind = static_cast<Operation::Kind>(given.kind), .bytes = given.bytes};
  if (given.output != kRegisterNone) operation.outputs.push_back(register_of(given.output));
  for (uint8_t number = 0; number < kRegisterCount; ++number) {
    if (given.uses[number] == kUseNone) continue;
    operation.inputs.push_back({register_of(number), static_cast<Use>(given.uses[number] - kUseCopy), number});
  }
  return operation;
}

/// How many follow the tag when it runs.
size_t words_of(const poly::Stretch& stretch) {
  size_t words = stretch.ending == poly::Ending::jump ? 0 : 1;
  for (const poly::Instruction& instruction : stretch.instructions) {
    words += std::ranges::count_if(instruction.operations, &Operation::is_access);
  }
  return words;
}

[[noreturn]] void refuse(uint64_t reason) {
  if (reason == kRefusedThread) {
    throw Unsupported("the program starts a thread, and `deps` follows only one", "Run it with one thread.");
  }
  if (reason == kRefusedSignal) {
    throw Unsupported("the program handles a signal, which `deps` cannot place in its loops",
                      "Run it without its timers or handlers.");
  }
  throw Unsupported("the program hands over to another, by `exec`", "Give the command of the one that does the work.");
}

}  // namespace

size_t StreamReader::take(std::span<const uint64_t> words) {
  size_t next = 0;
  while (next < words.size()) {
    const auto tag = static_cast<uint32_t>(words[next]);
    const size_t size = words[next] >> 32;
    if (next + size >= words.size()) break;
    const uint32_t stretch = tag - kTagFirstStretch;
    if (stretch >= words_of_stretches_.size()) {
      take_description(tag, words.subspan(next + 1, size));
    } else if (size != words_of_stretches_[stretch]) {
      report_damage();
    } else if (std::exchange(last_stretch_, stretch) == stretch && sink_.expects_repeats(stretch)) {
      next += take_repeats(stretch, words.subspan(next));
      continue;
    } else {
      sink_.execute(stretch, words.data() + next + 1, words[next + size]);
    }
    next += size + 1;
  }
  return next;
}

size_t StreamReader::take_repeats(uint32_t stretch, std::span<const uint64_t> words) {
  // So many keep their shadows in the cache from one access to the next.
  constexpr uint32_t kMostAtOnce = 1024;
  poly::Repeats repeats = {0, words.data() + 1, (words.front() >> 32) + 1};
  size_t next = 0;
  for (; next + repeats.spacing <= words.size() && words[next] == words.front() && repeats.count < kMostAtOnce;
       next += repeats.spacing) {
    ++repeats.count;
  }
  sink_.repeat(stretch, repeats);
  return next;
}

void StreamReader::take_description(uint32_t tag, std::span<const uint64_t> payload) {
  using Pair = std::array<uint64_t, 2>;
  switch (tag) {
    case kTagFile:
      place_.file = std::filesystem::path(text_of(payload)).lexically_normal();
      return;
    case kTagFunction:
      place_.function = text_of(payload);
      return;
    case kTagInstruction: {
      const auto [address, line] = read_as<Pair>(payload);
      place_.line = static_cast<int>(line);
      place_.is_in_system = line == 0 && is_system_file(place_.file);
      if (!shared_place_ || *shared_place_ != place_) shared_place_ = std::make_shared<const poly::Place>(place_);
      stretch_.instructions.push_back({address, shared_place_});
      return;
    }
    case kTagOperation:
      if (stretch_.instructions.empty()) report_damage();
      stretch_.instructions.back().operations.push_back(operation_of(read_as<StreamOperation>(payload)));
      return;
    case kTagStretch:
      if (stretch_.instructions.empty() || read_as<uint64_t>(payload) > kEndsInLeap) report_damage();
      stretch_.ending = static_cast<poly::Ending>(read_as<uint64_t>(payload));
      words_of_stretches_.push_back(words_of(stretch_));
      return sink_.define(std::exchange(stretch_, {}));
    case kTagOverwrite: {
      const auto [address, bytes] = read_as<Pair>(payload);
      return sink_.overwrite(address, bytes);
    }
    case kTagStack: {
      const auto [lowest, highest] = read_as<Pair>(payload);
      return sink_.set_stack(lowest, highest);
    }
    case kTagRefusal:
      refuse(read_as<uint64_t>(payload));
    case kTagEnd:
      has_ended_ = true;
      return;
    default:
      report_damage();
  }
}

}  // namespace ww::trace
