#include "plan/balance.hpp"

#include <gtest/gtest.h>

#include "plan/chains.hpp"
#include "plan/interior.hpp"

namespace spillway::detail::plan {
namespace {

constexpr Index3 brick{400, 50, 50};
constexpr double ample = 1e18;

std::vector<std::int64_t> planes_of(const Partition& partition) {
  std::vector<std::int64_t> planes(partition.ranks());
  for (int rank = 0; rank < partition.ranks(); ++rank)
    planes[rank] = partition.share(rank, brick).volume() / 2500;
  return planes;
}

std::vector<std::int64_t> rebalanced(const std::vector<Ability>& ranks) {
  const Partition even(3, brick, static_cast<int>(ranks.size()), {});
  return planes_of(better_partition(even, brick, {}, ranks, 0.05).value_or(even));
}

TEST(Balance, BoxesFollowTheWeights) {
  EXPECT_EQ(planes_of({3, brick, 2, {}, std::vector{3.0, 1.0}}),
            (std::vector<std::int64_t>{300, 100}));
  EXPECT_EQ(planes_of({3, brick, 4, {}, std::vector{1.0, 4.0, 2.0, 1.0}}),
            (std::vector<std::int64_t>{50, 200, 100, 50}));
}

TEST(Balance, AFasterRankGetsMoreButNoiseMovesNothing) {
  EXPECT_EQ(rebalanced({{1, ample}, {3, ample}}), (std::vector<std::int64_t>{100, 300}));
  EXPECT_EQ(rebalanced({{1, ample}, {1.06, ample}}), (std::vector<std::int64_t>{200, 200}));
}

TEST(Balance, ARankGetsNoMoreThanItCanKeepInCoreIfTheOthersHaveRoom) {
  EXPECT_EQ(rebalanced({{3, 100 * 2500}, {1, ample}}), (std::vector<std::int64_t>{95, 305}));
  // Out of core either way, only speed counts.
  EXPECT_EQ(rebalanced({{3, 100 * 2500}, {1, 200 * 2500}}), (std::vector<std::int64_t>{300, 100}));
}

TEST(Balance, APassIsInCoreIfEachBoxFitsItsOwnRanksBudget) {
  const Index3 large{1000, 1000, 1000};
  ChainMaker maker(large, 2);
  maker.partition = Partition(3, large, 2, {}, std::vector{3.0, 1.0});
  maker.steps(4);
  Machine machine = large_gpu(5 * GiB);
  machine.budgets = {13 * GiB, 5 * GiB};
  EXPECT_FALSE(maker.passes(machine)[0].streamed);
  machine.budgets = {5 * GiB, 13 * GiB};
  EXPECT_TRUE(maker.passes(machine)[0].streamed);
}

TEST(Interiors, ShrinkByTheReachOnlyWhereAnotherRankIs) {
  ChainMaker maker(brick, 2);
  maker.steps(3, Rule::clamp);
  const std::vector<Box3> boxes = interiors(maker.whole(false), maker.partition.territory(0), 200);
  ASSERT_EQ(boxes.size(), 3U);
  for (int j = 0; j < 3; ++j) EXPECT_EQ(boxes[j], (Box3{{}, {199 - j, 50, 50}}));
}

}  // namespace
}  // namespace spillway::detail::plan
