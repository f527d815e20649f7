#include "messages.hpp"

#include <cstdlib>

#include "capture/injected_log.hpp"
#include "emulator/services/print_format.hpp"
#include "harness.hpp"
#include "launch/make_rule.hpp"
#include "native/x86.hpp"
#include "schedule/request.hpp"
#include "serve/guard.hpp"
#include "serve/request.hpp"
#include "trace/stream_reader.hpp"

namespace ww::bench {
namespace {

std::string take_until(std::string_view& text, char end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return std::string(taken);
}

/// Zeros follow the last of its bytes.
class ValuesIn : public emulator::PrintedValues {
 public:
  explicit ValuesIn(std::string_view bytes) : bytes_(bytes) {}

  int32_t next_word() override { return next<int32_t>(); }
  uint64_t next_pair() override { return next<uint64_t>(); }
  std::string string_at(uint64_t /*address*/, size_t longest) const override {
    return std::string(bytes_.substr(0, longest));
  }

 private:
  template <typename T>
  T next() {
    T value = 0;
    bytes_.remove_prefix(bytes_.copy(reinterpret_cast<char*>(&value), sizeof value));
    return value;
  }

  std::string_view bytes_;
};

/// Relies on all that the analysis does: that each kind is known, and that each access has its address.
class TrustingSink : public poly::EventSink {
 public:
  void define(poly::Stretch stretch) override {
    size_t& accesses = accesses_.emplace_back();
    for (const poly::Instruction& instruction : stretch.instructions) {
      for (const poly::Operation& operation : instruction.operations) {
        if (operation.kind > poly::Operation::Kind::system || stretch.ending > poly::Ending::leap) std::abort();
        accesses += operation.is_access() ? 1 : 0;
      }
    }
  }
  void execute(uint32_t stretch, const uint64_t* addresses, uint64_t /*stack_pointer*/) override {
    touched_.assign(addresses, addresses + accesses_.at(stretch));
  }
  bool expects_repeats(uint32_t stretch) const override { return stretch % 2 == 0; }
  void repeat(uint32_t stretch, const poly::Repeats& repeats) override {
    execute(stretch, repeats.addresses + (repeats.count - 1) * repeats.spacing, 0);
  }
  void begin_thread(const poly::Iteration& /*position*/) override {}
  uint64_t instructions() const override { return 0; }

 private:
  std::vector<size_t> accesses_;
  std::vector<uint64_t> touched_;
};

void read_as_stream(const std::string& input) {
  std::vector<uint64_t> words(input.size() / sizeof(uint64_t));
  input.copy(reinterpret_cast<char*>(words.data()), words.size() * sizeof(uint64_t));
  TrustingSink sink;
  trace::StreamReader(sink).take(words);
}

capture::LoggedLaunch save_a_launch() {
  constexpr size_t kMostParameterBytes = 4096;
  const std::string cubin = read_file("90.cubin");
  as_file(cubin, "saved/module.cubin");
  as_file(std::string(kMostParameterBytes, '\0'), "saved/parameters");
  capture::LoggedLaunch launch;
  launch.symbol = sass::Cubin(cubin).kernels.front().symbol;
  launch.saved_in = "saved";
  return launch;
}

}  // namespace

void read_as_request(const std::string& input) {
  schedule::job_of(input);

  std::string_view rest = input;
  serve::read_path(take_until(rest, '\n'));
  const std::string host = take_until(rest, '\n');
  const serve::Caller caller = {host, std::string(rest), host};
  serve::refusal_of_place(caller);
  serve::has_token(caller, "token");
  unless_refused([&] { serve::text_in(std::string(rest), "steps"); });

  rest = input;
  const std::string format = take_until(rest, '\0');
  ValuesIn values(rest);
  emulator::printed_text(format, values);
}

void read_as_report(const std::string& input) {
  constexpr size_t kMostCodeBytes = 32;
  static const capture::LoggedLaunch kSaved = save_a_launch();
  unless_refused([&] { read_as_stream(input); });
  unless_refused([&] { files_in_rule(input); });
  unless_refused([&] { native::decode(std::string_view(input).substr(0, kMostCodeBytes), 0); });
  as_file(input, "processes/1/log");
  capture::read_injected_log("processes");
  as_file(input, "saved/index");
  capture::read_saved_launch(kSaved);
}

}  // namespace ww::bench
