#include "base/thread_pool.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace spillway::detail {
namespace {

TEST(ParallelFor, RunsEachIterationOnceEvenInsideAnother) {
  ThreadPool threads(3);
  std::vector<int> visits(400);
  parallel_for(threads, 20, [&](std::int64_t i) {
    parallel_for(threads, 20, [&](std::int64_t j) { ++visits[20 * i + j]; });
  });
  EXPECT_EQ(std::ranges::count(visits, 1), 400);
}

TEST(ParallelFor, ThrowsWhatAnIterationThrew) {
  ThreadPool threads(3);
  const auto work = [](std::int64_t i) {
    if (i == 17) throw std::range_error("seventeen");
  };
  EXPECT_THROW(parallel_for(threads, 100, work), std::range_error);
}

}  // namespace
}  // namespace spillway::detail
