#include "base/patience.hpp"

#include <gtest/gtest.h>

#include <chrono>

namespace spillway::detail {
namespace {

/// Polls once a second, after one gap, until the patience runs out; 100 if it does not.
int polls_until_the_end(Patience& patience, double limit, std::chrono::seconds gap = {}) {
  Patience::Clock::time_point now;
  patience.renew(now);
  now += gap;
  int polls = 0;
  for (; polls < 100 && !patience.runs_out(limit, now); ++polls) now += std::chrono::seconds(1);
  return polls;
}

TEST(Patience, RunsOutPastItsLimitAndCanBeRenewed) {
  Patience patience;
  EXPECT_EQ(polls_until_the_end(patience, 16), 17);
  EXPECT_EQ(polls_until_the_end(patience, 16), 17);
}

TEST(Patience, ADaySuspendedCountsForAnEighthOfTheLimit) {
  Patience patience;
  EXPECT_EQ(polls_until_the_end(patience, 16, std::chrono::hours(24)), 15);
}

TEST(Patience, NeverRunsOutWithoutALimit) {
  Patience patience;
  EXPECT_EQ(polls_until_the_end(patience, 0, std::chrono::hours(24)), 100);
}

}  // namespace
}  // namespace spillway::detail
