#include "program/client.hpp"

#include <fmt/format.h>
#include <poll.h>

#include "program/description.hpp"
#include "program/executable.hpp"
#include "program/requests.hpp"

namespace ww::program {

using cudart::bytes_of;
using cudart::Request;
using cudart::Status;

bool Client::serve() {
  try {
    answer(channel_.receive_message());
    return true;
  } catch (const cudart::Disconnected&) {
    drop_device();
    return false;
  } catch (const std::exception&) {
    announce_end();
    throw;
  }
}

Client::Device& Client::device() {
  if (!device_) device_ = std::make_unique<Device>(session_);
  return *device_;
}

void Client::drop_device() {
  if (device_) device_->memory.release_all();
  device_.reset();
}

void Client::answer(cudart::Message request) {
  session_.result.used_runtime = true;
  printed_.clear();
  try {
    if (static_cast<Request>(request.code) == Request::read) return device().memory.read(take_rows(request), channel_);
    const std::string reply = reply_to(request);
    // The program shares the terminal, and may print next.
    if (session_.settings.progress != nullptr) session_.settings.progress->status("");
    if (session_.result.stopped) return announce_end();
    channel_.send_message(Status::success, reply + printed_);
  } catch (const CallFailed& failure) {
    channel_.send_message(failure.status);
  }
}

std::string Client::reply_to(cudart::Message& request) {
  switch (static_cast<Request>(request.code)) {
    case Request::describe:
      return bytes_of(describe(session_.machine));
    case Request::reset:
      drop_device();
      break;
    case Request::set_limits:
      device().memory.set_limits(request.take<cudart::Limits>());
      break;
    case Request::allocate: {
      const cudart::NewMemory memory = take_new_memory(request);
      return bytes_of(device().memory.allocate(memory, request.rest(), channel_));
    }
    case Request::release:
      device().memory.release(request.take<uint64_t>());
      break;
    case Request::free_bytes:
      return bytes_of(device().memory.free_bytes());
    case Request::write:
      device().memory.write(take_rows(request), channel_);
      break;
    case Request::copy:
      device().memory.copy(take_rows(request));
      break;
    case Request::fill:
      device().memory.fill(take_rows(request));
      break;
    case Request::add_texture:
      return bytes_of(device().memory.add_texture(take_texture_view(request)));
    case Request::remove_texture:
      device().memory.space().remove_texture(request.take<uint32_t>());
      break;
    case Request::load_module:
      return bytes_of(device().kernels.load_module(request.rest(), device().memory.take_managed_variables()));
    case Request::find_variable: {
      const auto module = request.take<uint32_t>();
      return bytes_of(device().kernels.find_variable(module, request.rest()));
    }
    case Request::find_kernel: {
      const auto module = request.take<uint32_t>();
      return device().kernels.find_kernel(module, request.rest());
    }
    case Request::occupancy:
      return bytes_of(device().kernels.occupancy(take_kernel_call(request)));
    case Request::launch: {
      const cudart::KernelCall call = take_kernel_call(request);
      return device().kernels.launch(call, request.rest(), printed_);
    }
    case Request::read_event_time:
      session_.result.read_event_time = true;
      break;
    case Request::warn:
      session_.warn(request.contents);
      break;
    case Request::refuse:
      refuse(request.contents);
    default:
      throw Fault("the program sent a request that is not known", "Install Warpwright's folder again, whole.");
  }
  return "";
}

void Client::refuse(std::string_view text) const {
  // A runtime of the program's own shows itself by calling the driver.
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0) {
    std::error_code ignored;
    require_shared_runtime(std::filesystem::read_symlink(fmt::format("/proc/{}/exe", peer.pid), ignored));
  }
  const size_t line_break = text.find('\n');
  throw Unsupported(std::string(text.substr(0, line_break)), std::string(text.substr(line_break + 1)));
}

void Client::announce_end() const {
  constexpr int kFlushMilliseconds = 2000;
  try {
    channel_.send_message(Status::end, printed_);
  } catch (const cudart::Disconnected&) {
    return;
  }
  pollfd flushed = {.fd = socket(), .events = POLLIN, .revents = 0};
  poll(&flushed, 1, kFlushMilliseconds);
}

}  // namespace ww::program
