#include <gtest/gtest.h>

#include "plan/chains.hpp"
#include "plan/cost.hpp"
#include "plan/fit.hpp"

namespace spillway::detail::plan {
namespace {

/// A star of reach 1 on doubles, whose output follows its reads as `ChainMaker` has it.
Fusable star_of_doubles(bool two_levels = false) {
  const StepForm form{
      .axes = 3, .two_levels = two_levels, .radius = {1, 1, 1}, .cell_bytes = 8, .output = 1};
  return {form, fused_sizes(form, large_shared_bytes)};
}

void let_fuse(ChainMaker& maker, const Fusable& kernel) {
  for (Launch& launch : maker.chain.launches) {
    if (launch.operands[0].stencil) launch.fusable = &kernel;
  }
}

std::vector<int> groups_of(const Pass& pass) {
  std::vector<int> steps(pass.size());
  for (int j = 0; j < pass.size(); ++j) steps[j] = pass.launch(j).steps;
  return steps;
}

TEST(Fuse, MergesStepsIntoLaunchesWithTheirWholeReach) {
  const Fusable kernel = star_of_doubles();
  ChainMaker maker({1024, 1024, 1024});
  maker.steps(13);
  let_fuse(maker, kernel);
  const std::vector<Pass> passes = maker.passes(large_gpu(70 * GiB));
  ASSERT_EQ(passes.size(), 1U);
  EXPECT_EQ(groups_of(passes[0]), (std::vector{4, 4, 4, 1}));
  EXPECT_EQ(passes[0].fused_steps(), 12);
  EXPECT_EQ(passes[0].launches[1].operands[0].reach, (Margin{{4, 4, 4}, {4, 4, 4}}));
  EXPECT_EQ(passes[0].versions.size(), 5U);
  EXPECT_EQ(passes[0].slots.size(), 2U);
}

TEST(Fuse, EndsAGroupWhereAVersionIsWantedOrTheEdgesChange) {
  const Fusable kernel = star_of_doubles();
  ChainMaker maker({1024, 1024, 1024});
  int u = maker.version();
  for (int step = 1; step <= 16; ++step) {
    u = maker.compute({ChainMaker::around(u, 1, step <= 12 ? Rule::clamp : Rule::mirror)});
    if (step == 3) maker.launch({{u}});
    if (step == 6 || step == 16) maker.hold(u);
  }
  let_fuse(maker, kernel);
  EXPECT_EQ(groups_of(maker.passes(large_gpu(70 * GiB))[0]), (std::vector{3, 1, 3, 4, 2, 4}));
}

TEST(Fuse, LeavesStepsAloneWhereItWouldNotPay) {
  Fusable kernel = star_of_doubles();
  const auto fused_steps = [&](const Index3& extent, double operations) {
    ChainMaker maker(extent);
    maker.steps(8);
    let_fuse(maker, kernel);
    for (Launch& launch : maker.chain.launches) launch.operations = operations;
    return maker.passes(large_gpu(70 * GiB))[0].fused_steps();
  };
  EXPECT_EQ(fused_steps({512, 512, 512}, 0), 8);
  EXPECT_EQ(fused_steps({512, 512, 512}, 200), 0) << "it is bound by computing";
  EXPECT_EQ(fused_steps({1 << 22, 6, 6}, 0), 0) << "its tiles would be nearly empty";
  EXPECT_EQ(fused_steps({64, 64, 64}, 0), 8) << "it saves launches";
  kernel.operations = 100;
  EXPECT_EQ(fused_steps({64, 64, 64}, 0), 0) << "it was timed, and is bound by computing";
  kernel.forced = true;
  EXPECT_EQ(fused_steps({1 << 22, 6, 6}, 200), 8);
  EXPECT_EQ(fused_steps({1 << 22, 2, 6}, 0), 0) << "two steps would cross both faces";
}

TEST(Fuse, NeverPushesAWaveOutOfCore) {
  const Fusable kernel = star_of_doubles(true);
  ChainMaker maker({1024, 1024, 1024});
  int old = maker.version();
  int now = maker.version();
  for (int step = 0; step < 2 * kernel.sizes.steps; ++step) {
    old = std::exchange(now, maker.compute({ChainMaker::around(now, 1)}, old));
  }
  maker.hold(old);
  maker.hold(now);
  let_fuse(maker, kernel);
  const Pass roomy = maker.passes(large_gpu(33 * GiB))[0];
  EXPECT_EQ(roomy.fused.size(), 2U);
  EXPECT_EQ(roomy.slots.size(), 4U);
  const Pass tight = maker.passes(large_gpu(17 * GiB))[0];
  EXPECT_FALSE(tight.streamed);
  EXPECT_EQ(tight.fused.size(), 0U);
}

TEST(Fuse, MakesStreamedPassesLongEnoughToHideTheBusAgain) {
  const Fusable kernel = star_of_doubles();
  const Machine machine = large_gpu(32 * GiB);
  ChainMaker maker({2048, 2048, 2048});
  maker.steps(512);
  const Pass plain = maker.passes(machine)[0];
  let_fuse(maker, kernel);
  const Pass fused = maker.passes(machine)[0];
  EXPECT_GE(fused.length, 2 * plain.length);
  const auto seconds_a_step = [&](const Pass& pass) {
    const auto window = RankKinds(maker.partition, machine).fit(pass, pass.frame);
    return estimate(pass, window.value_or(Window{}).tile, machine).seconds / pass.length;
  };
  EXPECT_LT(2.2 * seconds_a_step(fused), seconds_a_step(plain));
}

}  // namespace
}  // namespace spillway::detail::plan
