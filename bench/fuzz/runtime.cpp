#include "runtime.hpp"

#include "base/files.hpp"
#include "program/client.hpp"
#include "sass/cubin.hpp"

namespace ww::bench {
namespace {

using cudart::bytes_of;
using cudart::Request;
using cudart::Rows;

constexpr uint64_t kBufferBytes = 256;
constexpr uint64_t kHostAddress = 0x7f00'0000'0000;

/// A large grid would only be slow.
class SmallLaunches : public program::Watcher {
 public:
  program::LaunchOutcome on_launch(const program::LiveLaunch& live, emulator::RunOptions options) override {
    if (live.launch.file.grid.count() <= 4) live.executor.run(live.launch, options);
    return {};
  }
};

/// Its program may fill all of the memory.
Machine small_gpu() {
  Machine machine = load_machine("h100");
  machine.board.memory_mib = 1;
  return machine;
}

std::string message(Request request, const std::string& contents = "") {
  return bytes_of(static_cast<uint64_t>(request)) + bytes_of(uint64_t{contents.size()}) + contents;
}

/// One of each kind, in an order in which all succeed. The kernel is that of samples/app.cu.
std::vector<std::string> valid_requests() {
  AddressSpace alike(AddressSpace::kFirstSlotAboveHost);
  const auto next_address = [&] { return alike.allocate({.name = "", .size = 1}, zeroed_storage(1)).address(); };
  const uint64_t x = next_address();
  const uint64_t y = next_address();
  const std::string module = bytes_of(uint32_t{0});
  const std::string call = bytes_of(cudart::KernelCall{.grid = {1, 1, 1}, .block = {64, 1, 1}});
  const std::string parameters = bytes_of(std::array<uint64_t, 4>{60, x, y, 1});
  const cudart::TextureView texture = {
      .address = x, .channel_bits = 32, .channels = 1, .width = kBufferBytes / 4, .pitch = kBufferBytes};
  return {
      message(Request::describe),
      message(Request::set_limits, bytes_of(cudart::Limits{1024, 4096})),
      message(Request::allocate, bytes_of(cudart::NewMemory{.bytes = kBufferBytes})),
      message(Request::allocate, bytes_of(cudart::NewMemory{cudart::MemoryKind::array, kBufferBytes})),
      message(Request::allocate, bytes_of(cudart::NewMemory{cudart::MemoryKind::registered, 16, kHostAddress})),
      message(Request::allocate, bytes_of(cudart::NewMemory{.bytes = 4}) + "total"),
      message(Request::write, bytes_of(Rows{.to = x, .to_pitch = 8, .width = 4, .count = 2})) + "contents",
      message(Request::fill, bytes_of(Rows{.to = y, .to_pitch = 128, .width = 128, .count = 2, .value_bytes = 4})),
      message(Request::copy, bytes_of(Rows{y, 16, x, 32, 16, 4})),
      message(Request::add_texture, bytes_of(texture)),
      message(Request::load_module, read_file("size.fatbin")),
      message(Request::find_variable, module + "weights"),
      message(Request::find_kernel, module + sass::Cubin(read_file("90.cubin")).kernels.front().symbol),
      message(Request::occupancy, call),
      message(Request::launch, call + parameters),
      message(Request::read, bytes_of(Rows{.from = y, .width = kBufferBytes})),
      message(Request::warn, "a warning"),
      message(Request::remove_texture, bytes_of(uint32_t{1})),
      message(Request::release, bytes_of(x)),
      message(Request::release, bytes_of(kHostAddress)),
      message(Request::free_bytes),
      message(Request::read_event_time),
      message(Request::reset),
      message(Request::refuse, "a cause\na way out"),
  };
}

std::string requests_in(std::string_view input) {
  constexpr size_t kMostPatches = 4;
  static const std::vector<std::string> kValid = valid_requests();
  const auto take = [&](size_t count) {
    const std::string_view taken = input.substr(0, count);
    input.remove_prefix(taken.size());
    return taken;
  };
  const auto take_number = [&]() -> size_t { return input.empty() ? 0 : static_cast<uint8_t>(take(1).front()); };
  std::string all;
  while (!input.empty()) {
    std::string request = kValid[take_number() % kValid.size()];
    for (size_t patches = take_number() % (kMostPatches + 1); patches > 0; --patches) {
      const size_t offset = take_number() % request.size();
      take(1 + take_number() % sizeof(uint64_t)).copy(&request[offset], request.size() - offset);
    }
    all += request;
  }
  return all;
}

}  // namespace

void serve_damaged_requests(const std::string& input) {
  static const Machine kGpu = small_gpu();
  // Neither end waits: the server hangs up once a socket is empty or full.
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()) != 0) std::abort();
  const cudart::Channel program_end(ends[0]);
  const std::string requests = requests_in(input);
  send(program_end.socket(), requests.data(), requests.size(), 0);
  shutdown(program_end.socket(), SHUT_WR);

  SmallLaunches watcher;
  const program::Settings settings;
  program::Session session(kGpu, watcher, settings);
  program::Client client(ends[1], session);
  while (client.serve()) {
  }
}

}  // namespace ww::bench
