#include "base/parallel.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

namespace ww::test {
namespace {

TEST(ParallelFor, VisitsEachIndexOnceEvenWhenNested) {
  std::vector<int> visits(40 * 50);
  parallel_for(40, [&](size_t row) { parallel_for(50, [&](size_t column) { ++visits[row * 50 + column]; }); });
  parallel_for(0, [&](size_t index) { ++visits[index]; });
  EXPECT_EQ(std::ranges::count(visits, 1), visits.size());
}

TEST(ParallelFor, RethrowsTheLowestIndexsExceptionEvenIfItCameLast) {
  std::atomic<int> finished = 0;
  const auto work = [&](size_t index) {
    if (index == 10) std::this_thread::sleep_for(std::chrono::milliseconds(50));
    if (index >= 10) throw std::runtime_error(std::to_string(index));
    ++finished;
  };
  try {
    parallel_for(1000, work);
    FAIL() << "nothing was thrown";
  } catch (const std::runtime_error& error) {
    EXPECT_STREQ(error.what(), "10");
  }
  EXPECT_EQ(finished, 10);
}

TEST(ParallelFor, OneThreadKeepsTheOrder) {
  const size_t before = thread_count();
  limit_threads(1);
  std::vector<size_t> order;
  parallel_for(4, [&](size_t index) { order.push_back(index); });
  limit_threads(before);
  EXPECT_EQ(order, (std::vector<size_t>{0, 1, 2, 3}));
}

}  // namespace
}  // namespace ww::test
