#pragma once
// Both ends of the socket use this, and they share no library, so it is all inline.

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

namespace ww::cudart {

/// The other end has gone or made no sense, or, with EFAULT, the bytes to move are not mapped.
struct Disconnected {
  int reason = 0;
};

template <typename T>
std::string bytes_of(const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

struct Message {
  uint32_t code = 0;
  std::string contents;
  size_t taken = 0;

  template <typename T>
  T take() {
    if (rest().size() < sizeof(T)) throw Disconnected{EPROTO};
    T value;
    std::memcpy(&value, &contents[taken], sizeof value);
    taken += sizeof value;
    return value;
  }
  std::string_view rest() const { return std::string_view(contents).substr(taken); }
};

/// Owns a stream socket. Its methods wait until they are done, or throw Disconnected.
class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}
  ~Channel() { close(socket_); }
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  int socket() const { return socket_; }

  template <typename Code>
  void send_message(Code code, std::string_view contents = {}) const {
    const std::string whole = bytes_of(Header{static_cast<uint64_t>(code), contents.size()}).append(contents);
    send_bytes(whole.data(), whole.size());
  }

  Message receive_message() const {
    Header header;
    receive_bytes(&header, sizeof header);
    // A damaged header must not cost more memory than what truly follows it.
    constexpr uint64_t kPieceBytes = 1 << 20;
    Message message = {static_cast<uint32_t>(header.code), ""};
    for (uint64_t done = 0; done < header.bytes; done = message.contents.size()) {
      message.contents.resize(done + std::min(kPieceBytes, header.bytes - done));
      receive_bytes(&message.contents[done], message.contents.size() - done);
    }
    return message;
  }

  void send_bytes(const void* bytes, size_t count) const {
    for (size_t done = 0; done < count;) {
      done += moved(send(socket_, static_cast<const char*>(bytes) + done, count - done, MSG_NOSIGNAL));
    }
  }

  void receive_bytes(void* bytes, size_t count) const {
    for (size_t done = 0; done < count;) {
      done += moved(recv(socket_, static_cast<char*>(bytes) + done, count - done, 0));
    }
  }

  void send_file(int file) const {
    Envelope envelope;
    cmsghdr* control = CMSG_FIRSTHDR(&envelope.message);
    control->cmsg_len = CMSG_LEN(sizeof file);
    control->cmsg_level = SOL_SOCKET;
    control->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(control), &file, sizeof file);
    while (moved(sendmsg(socket_, &envelope.message, MSG_NOSIGNAL)) == 0) {
    }
  }

  /// Gives -1 if this process may open no more files.
  int receive_file() const {
    Envelope envelope;
    while (moved(recvmsg(socket_, &envelope.message, MSG_CMSG_CLOEXEC)) == 0) {
    }
    int file = -1;
    if (cmsghdr* control = CMSG_FIRSTHDR(&envelope.message)) std::memcpy(&file, CMSG_DATA(control), sizeof file);
    return file;
  }

 private:
  struct Header {
    uint64_t code = 0;
    uint64_t bytes = 0;
  };

  /// One byte, with room for a file beside it.
  struct Envelope {
    Envelope() {
      message.msg_iov = &part;
      message.msg_iovlen = 1;
      message.msg_control = control.data();
      message.msg_controllen = control.size();
    }
    char byte = 0;
    iovec part = {&byte, 1};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr message{};
  };

  /// 0 after a signal.
  static size_t moved(ssize_t result) {
    if (result > 0) return result;
    if (result < 0 && errno == EINTR) return 0;
    throw Disconnected{result == 0 ? EPIPE : errno};
  }

  int socket_;
};

}  // namespace ww::cudart
