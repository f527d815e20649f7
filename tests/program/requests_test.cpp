#include <cstddef>

#include "program/client.hpp"
#include "program/executing_watcher.hpp"
#include "support/workspace.hpp"

namespace ww::test {
namespace {

using cudart::bytes_of;
using cudart::Request;
using cudart::Rows;

/// A program that makes its own requests, and has allocated one buffer.
class Requests : public testing::Test {
 protected:
  static constexpr uint64_t kBytes = 64;

  static std::array<int, 2> connected_sockets() {
    std::array<int, 2> ends{};
    EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
    return ends;
  }

  cudart::Message ask(Request request, const std::string& contents) {
    program.send_message(request, contents);
    client.serve();
    return program.receive_message();
  }

  testing::AssertionResult is_refused(Request request, const std::string& contents) {
    program.send_message(request, contents);
    // The server waits to hear from a program that it is about to end.
    program.send_message(Request::describe);
    const testing::AssertionResult result = fails_with([&] { client.serve(); }, ExitStatus::bad_input, {"damaged"});
    client.serve();
    return result;
  }

  Machine machine = load_machine("h100");
  program::ExecutingWatcher watcher{machine};
  program::Settings settings;
  program::Session session{machine, watcher, settings};
  std::array<int, 2> sockets = connected_sockets();
  cudart::Channel program{sockets[0]};
  program::Client client{sockets[1], session};
  uint64_t buffer = ask(Request::allocate, bytes_of(cudart::NewMemory{.bytes = kBytes})).take<uint64_t>();
};

TEST_F(Requests, RowsThatWouldOverrunOrNeverEndAreRefused) {
  EXPECT_EQ(ask(Request::fill, bytes_of(Rows{.to = buffer, .width = kBytes, .value_bytes = 4})).code, 0);
  EXPECT_TRUE(is_refused(Request::fill, bytes_of(Rows{.to = buffer, .width = kBytes, .value_bytes = 0})));
  EXPECT_TRUE(is_refused(Request::fill, bytes_of(Rows{.to = buffer, .width = kBytes, .value_bytes = 64})));
  EXPECT_TRUE(is_refused(Request::fill, bytes_of(Rows{.to = buffer + 1, .width = kBytes - 1, .value_bytes = 4})));
  EXPECT_TRUE(is_refused(Request::copy, bytes_of(Rows{.to = buffer, .from = buffer, .width = 1, .count = UINT64_MAX})));
}

TEST_F(Requests, WhatTheRuntimeNeverSendsIsRefused) {
  std::string neither_true_nor_false = bytes_of(Rows{.to = buffer, .width = kBytes});
  neither_true_nor_false[offsetof(Rows, is_programs)] = 2;
  EXPECT_TRUE(is_refused(Request::fill, neither_true_nor_false));
  EXPECT_TRUE(is_refused(Request::allocate, bytes_of(cudart::NewMemory{.bytes = 1, .address = buffer})));
  EXPECT_TRUE(is_refused(Request::add_texture, bytes_of(cudart::TextureView{buffer, {}, 24, 1, 1})));
  EXPECT_TRUE(is_refused(Request::launch, bytes_of(cudart::KernelCall{.grid = {1, 1, 1}, .block = {1, 1, 1}})));
  EXPECT_TRUE(is_refused(Request::find_kernel, bytes_of(uint32_t{3}) + "k"));
  EXPECT_TRUE(is_refused(Request::load_module, ""));
}

TEST_F(Requests, AFatbinIsNotReadPastItsRequest) {
  const std::string header = bytes_of(std::array<uint64_t, 2>{0x0010'0001'ba55'ed50, uint64_t{1} << 30});
  EXPECT_TRUE(is_refused(Request::load_module, header));
}

TEST_F(Requests, AHugeLengthCostsNoMoreThanTheBytesThatFollowIt) {
  const std::array<uint64_t, 2> header = {static_cast<uint64_t>(Request::warn), uint64_t{1} << 62};
  program.send_bytes(header.data(), sizeof header);
  shutdown(program.socket(), SHUT_WR);
  EXPECT_FALSE(client.serve());
}

}  // namespace
}  // namespace ww::test
