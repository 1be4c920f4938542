#include <gtest/gtest.h>

#include "plan/chains.hpp"
#include "plan/validate.hpp"

namespace spillway::detail::plan {
namespace {

TEST(Pass, AChainOfStencilsTakesTwoRingsAndTrailsByItsReach) {
  ChainMaker maker({1000, 8, 8});
  maker.steps(50);
  const Pass pass = maker.whole(true);
  ASSERT_EQ(pass.slots.size(), 2U);
  for (int j = 0; j < 50; ++j) EXPECT_EQ(pass.launches[j].lag, j + 1);
  // Only the streamed axis gets a rim: the others wrap within the box.
  EXPECT_EQ(pass.needed(0, maker.partition.territory(0)), (Box3{{-50, 0, 0}, {1050, 8, 8}}));
  const Window window = size_window(pass, {1100, 8, 8}, 10, 1);
  EXPECT_EQ(window.slots[0].bytes, (3 * 10 + 50) * 512U);
  EXPECT_EQ(window.slots[1].bytes, (10 + 50) * 512U);
}

TEST(Pass, HasTheLagsAndRingsOfTheManualsExample) {
  ChainMaker maker({1000, 1, 1});
  const int a = maker.compute({ChainMaker::around(maker.version(), 1)});
  const int b = maker.compute({ChainMaker::around(a, 2)});
  maker.hold(maker.compute({{a}, {b}}));
  const Pass pass = maker.whole(true);
  std::vector<std::int64_t> lags;
  std::vector<std::size_t> planes;
  lags.reserve(3);
  planes.reserve(3);
  for (const PassLaunch& launch : pass.launches) lags.push_back(launch.lag);
  for (const SlotSize& ring : size_window(pass, {1000, 1, 1}, 4, 1).slots)
    planes.push_back(ring.bytes / 8);
  EXPECT_EQ(lags, (std::vector<std::int64_t>{1, 3, 3}));
  EXPECT_EQ(planes, (std::vector<std::size_t>{11, 8, 8}));
}

TEST(Pass, InCoreOnOneRankNeedsNoGhosts) {
  ChainMaker maker({100, 8, 8});
  maker.steps(50);
  const Pass pass = maker.whole(false);
  EXPECT_EQ(pass.frame.box(maker.partition, maker.partition.territory(0)), (Box3{{}, {100, 8, 8}}));
  EXPECT_EQ(pass.slots.size(), 2U);
}

TEST(Pass, AnUpdateTrailsTheEarlierReadersOfWhatItOverwrites) {
  ChainMaker maker({100, 8, 8});
  const int u = maker.version();
  maker.hold(maker.compute({ChainMaker::around(u, 3)}));
  maker.hold(maker.compute({}, u));
  const Pass pass = maker.whole(true);
  EXPECT_EQ(pass.launches[0].lag, 3);
  EXPECT_EQ(pass.launches[1].lag, 6);
  EXPECT_EQ(pass.slots.size(), 2U);
}

TEST(Pass, ASourceTermMadeEachStepIsMadeJustInTimeAndReusesItsRing) {
  ChainMaker maker({1000, 8, 8});
  int u = maker.version();
  for (int step = 0; step < 40; ++step) {
    const int source = maker.compute({});
    u = maker.compute({ChainMaker::around(u, 1), {source}});
  }
  maker.hold(u);
  EXPECT_LE(maker.whole(true).slots.size(), 4U);
}

TEST(Pass, IsRefusedWhereAPeriodicRimWouldMixTwoPeriods) {
  ChainMaker maker({100, 8, 8});
  const int faces = maker.version();
  maker.chain.versions[faces].extent[0] = 101;
  const int centres = maker.compute({ChainMaker::around(faces, 1)});
  maker.hold(maker.compute({ChainMaker::around(centres, 1, Rule::periodic)}));
  EXPECT_FALSE(PassBuilder(maker.chain).build(0, 2, true));
  EXPECT_TRUE(PassBuilder(maker.chain).build(0, 2, false));
}

TEST(Validator, FindsAShortRingAShortLagAndASlotTakenTooEarly) {
  ChainMaker maker({1000, 8, 8});
  maker.steps(6);
  const Pass sound = maker.whole(true);
  const Window window = size_window(sound, {1012, 8, 8}, 10, 1);
  EXPECT_EQ(find_hazard(sound, window, maker.partition.territory(0)), std::nullopt);
  for (const int slot : {0, 1}) {
    Window cramped = window;
    cramped.slots[slot].bytes -= 1;
    EXPECT_NE(find_hazard(sound, cramped, maker.partition.territory(0)), std::nullopt);
  }
  Pass hasty = sound;
  --hasty.launches[3].lag;
  EXPECT_NE(find_hazard(hasty, window, maker.partition.territory(0)), std::nullopt);
  Pass crowded = sound;
  crowded.versions[1].slot = 0;
  EXPECT_NE(find_hazard(crowded, window, maker.partition.territory(0)), std::nullopt);
}

}  // namespace
}  // namespace spillway::detail::plan
