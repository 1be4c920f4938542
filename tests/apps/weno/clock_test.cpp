#include "weno/solver/clock.hpp"

#include <gtest/gtest.h>

#include "apps/weno/tube.hpp"

namespace spillway::weno {
namespace {

TEST(Clock, AFixedStepThatDividesTheTimeIsNeverCutAndLeavesNoSliver) {
  const Case flow = tube_with({"time.end=0.7", "output.interval=0.1"});
  Clock clock(flow, Moment{});
  std::int64_t snapshots = 0;
  while (!clock.ended()) {
    ASSERT_EQ(clock.advance(1e-6), 1e-6);
    if (clock.snapshot()) {
      EXPECT_EQ(clock.snapshot(), ++snapshots);
    }
  }
  EXPECT_EQ(clock.now().step, 700'000);
  EXPECT_EQ(clock.now().time, 0.7);
  EXPECT_EQ(snapshots, 7);
}

TEST(Clock, StepsAreCutToLandOnSnapshotsAndOnTheEnd) {
  const Case flow = tube_with({"time.end=2", "output.times=[-1, 0.25, 0.5, 3]"});
  Clock clock(flow, Moment{});
  EXPECT_FALSE(clock.snapshot());
  std::vector<double> steps;
  while (!clock.ended()) steps.push_back(clock.advance(1));
  EXPECT_EQ(steps, (std::vector{0.25, 0.25, 1.0, 0.5}));
}

TEST(Clock, CountsStepsFromItsStartAndEndsAtTheFirstLimit) {
  const Case flow = tube_with({"time.end=100", "time.steps=2", "output.interval=0.1"});
  Clock clock(flow, Moment{40, 0.3});
  EXPECT_EQ(clock.snapshot(), 3);
  clock.advance(0.01);
  EXPECT_EQ(clock.progress(), 0.5);
  clock.advance(0.01);
  EXPECT_TRUE(clock.ended());
  EXPECT_EQ(clock.now().step, 42);
}

}  // namespace
}  // namespace spillway::weno
