#include <gtest/gtest.h>

#include "plan/chains.hpp"
#include "spillway/error.hpp"
#include "support/errors.hpp"

namespace spillway::detail::plan {
namespace {

TEST(Cut, StreamedPassesAreLongEnoughToHideTheBusAndEven) {
  ChainMaker maker({2048, 2048, 2048});
  maker.steps(512);
  const Machine machine = large_gpu(8 * GiB);
  for (const Pass& pass : maker.passes(machine)) {
    EXPECT_TRUE(pass.streamed);
    EXPECT_GE(pass.size() * 16 / machine.device_rate, 8 / machine.bus_rate);
    EXPECT_LE(pass.size(), 103);
  }
}

TEST(Cut, LaunchesOnThinBoxesDoNotCountAsWorkThatHidesTheBus) {
  ChainMaker maker({2048, 2048, 2048}, 4);
  int u = maker.version();
  for (int step = 0; step < 200; ++step) {
    u = maker.compute({ChainMaker::around(u, 1)});
    for (int face = 0; face < 3; ++face) {
      u = maker.compute({}, u);
      maker.chain.launches.back().box.hi[face] = 1;
    }
  }
  maker.hold(u);
  EXPECT_GE(maker.passes(large_gpu(8 * GiB))[0].size(), 4 * 60);
}

TEST(Cut, LaunchesWithManyOperationsHideTheBusInShorterPasses) {
  ChainMaker maker({2048, 2048, 2048});
  maker.steps(512);
  const int plain = maker.passes(large_gpu(8 * GiB))[0].size();
  for (Launch& launch : maker.chain.launches) launch.operations = 1000;
  const int size = maker.passes(large_gpu(8 * GiB))[0].size();
  EXPECT_GE(size, 4);  // 100 ps each, beside 400 ps on the bus.
  EXPECT_LE(size, plain / 2);
}

TEST(Cut, WhatIsMadeOnlyToBeSavedIsNeverStored) {
  ChainMaker maker({2048, 2048, 2048});
  const int u = maker.compute({ChainMaker::around(maker.version(), 1)});
  maker.chain.launches.back().operations = 5000;
  maker.hold(u);
  maker.launch({{maker.compute({{u}})}}).saves = true;
  EXPECT_EQ(maker.passes(large_gpu(8 * GiB)).size(), 1U);
}

TEST(Cut, ASaveAtTheEndDoesNotHalveTheLastPass) {
  ChainMaker maker({1536, 1536, 1536});
  int u = maker.version();
  for (int step = 0; step < 34; ++step) u = maker.compute({ChainMaker::around(u, 1)});
  for (int reduction = 0; reduction < 3; ++reduction) maker.launch({{u}});
  maker.launch({{u}}).saves = true;
  EXPECT_EQ(maker.passes(large_gpu(4 * GiB)).size(), 1U);
}

TEST(Cut, WhatFitsRunsInCore) {
  ChainMaker maker({1024, 1024, 1024});
  maker.steps(100);
  const std::vector<Pass> passes = maker.passes(large_gpu(16 * GiB));
  ASSERT_EQ(passes.size(), 1U);
  EXPECT_FALSE(passes[0].streamed);
  EXPECT_TRUE(maker.passes(large_gpu(16 * GiB - 1))[0].streamed);
}

TEST(Cut, InCoreRanksKeepTheirRimThin) {
  ChainMaker maker({1024, 1024, 1024}, 8);
  maker.steps(100);
  for (const Pass& pass : maker.passes(large_gpu(70 * GiB))) {
    EXPECT_FALSE(pass.streamed);
    EXPECT_LE(pass.size(), 8);
  }
}

TEST(Cut, FallsWhereTheFewestBytesAreLive) {
  ChainMaker maker({2048, 1024, 1024});
  int u = maker.version();
  for (int step = 0; step < 100; ++step) {  // Three Runge-Kutta stages, each of which reads u.
    const int first = maker.compute({ChainMaker::around(u, 1)});
    const int second = maker.compute({ChainMaker::around(first, 1), {u}});
    u = maker.compute({ChainMaker::around(second, 1), {u}});
  }
  maker.hold(u);
  const std::vector<Pass> passes = maker.passes(large_gpu(4 * GiB));
  EXPECT_GT(passes.size(), 1U);
  for (const Pass& pass : passes) EXPECT_EQ(pass.size() % 3, 0);
}

TEST(Cut, MakingTheStartDoesNotCostAPassOfItsOwn) {
  ChainMaker maker({2048, 2048, 2048});
  int u = maker.compute({});
  for (int step = 0; step < 20; ++step) u = maker.compute({ChainMaker::around(u, 1)});
  maker.hold(u);
  EXPECT_EQ(maker.passes(large_gpu(8 * GiB)).size(), 1U);
}

TEST(Cut, FileToFileStreamsEvenIfItFits) {
  ChainMaker maker({1 << 28, 1, 1});
  maker.launch({{maker.compute({}, maker.version(Origin::new_file))}}).saves = true;
  const std::vector<Pass> passes = maker.passes(large_gpu(70 * GiB));
  ASSERT_EQ(passes.size(), 1U);
  EXPECT_TRUE(passes[0].streamed);
}

TEST(Cut, NamesTheBudgetThatOneWindowNeeds) {
  ChainMaker maker({1024, 1024, 1024});
  maker.hold(maker.compute({ChainMaker::around(maker.compute({}), 1)}));
  // Four planes of 8 MiB of the old array, and two of the new.
  EXPECT_TRUE(test::throws<BudgetError>(
      "at least 48 MiB of device memory for one window (planes of 1024 x 1024 cells)",
      [&] { std::ignore = maker.passes(large_gpu(MiB)); }));
  EXPECT_FALSE(maker.passes(large_gpu(48 * MiB)).empty());
}

}  // namespace
}  // namespace spillway::detail::plan
