#include "trace/stream_reader.hpp"

#include <gtest/gtest.h>

#include <cstring>

#include "base/error.hpp"
#include "trace/valgrind/stream.h"

namespace ww::trace {
namespace {

using Words = std::vector<uint64_t>;

struct FirstAddresses : poly::EventSink {
  void define(poly::Stretch /*stretch*/) override {}
  void execute(uint32_t /*stretch*/, const uint64_t* addresses, uint64_t /*stack*/) override {
    seen.push_back(addresses[0]);
  }
  void begin_thread(const poly::Iteration& /*position*/) override {}
  uint64_t instructions() const override { return 0; }

  Words seen;
};

/// Of a stream in which a stretch of one operation runs once.
Words addresses_read(uint16_t kind, const Words& addresses) {
  const StreamOperation operation = {.kind = kind, .output = 0, .bytes = 8, .uses = {}};
  Words described(sizeof operation / sizeof(uint64_t));
  std::memcpy(described.data(), &operation, sizeof operation);
  Words stream;
  const auto record = [&](uint64_t tag, const Words& payload) {
    stream.push_back(payload.size() << 32 | tag);
    stream.insert(stream.end(), payload.begin(), payload.end());
  };
  record(kTagInstruction, {0x1000, 1});
  record(kTagOperation, described);
  record(kTagStretch, {kEndsInJump});
  record(kTagFirstStretch, addresses);
  FirstAddresses sink;
  StreamReader(sink).take(stream);
  return sink.seen;
}

TEST(StreamReader, RefusesWhatTheTracerWouldNotSend) {
  EXPECT_EQ(addresses_read(kKindLoad, {64}), Words{64});
  EXPECT_THROW(addresses_read(kKindLoad, {}), Fault);
  EXPECT_THROW(addresses_read(kKindLoad, {64, 72}), Fault);
  EXPECT_THROW(addresses_read(kKindSystem + 1, {}), Fault);
}

}  // namespace
}  // namespace ww::trace
