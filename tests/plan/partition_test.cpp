#include "plan/partition.hpp"

#include <gtest/gtest.h>

#include "support/boxes.hpp"

namespace spillway::detail::plan {
namespace {

Index3 grid_of(const Partition& partition) {
  return {partition.ranks(0), partition.ranks(1), partition.ranks(2)};
}

TEST(Partition, SharesTileEverySimilarExtentAndOwnersFindsThem) {
  test::Dice dice(6);
  for (int round = 0; round < 500; ++round) {
    const Index3 base{dice.between(1, 9), dice.between(1, 9), dice.between(1, 9)};
    const Partition partition(3, base, dice.between(1, 24), {});
    const Index3 extent{base[0] + dice.between(-1, 2), base[1] + dice.between(-1, 2), base[2]};
    const Box3 probe = test::some_box(dice);
    std::vector<Box3> shares;
    std::vector<int> owners;
    for (int rank = 0; rank < partition.ranks(); ++rank) {
      shares.push_back(partition.share(rank, extent));
      if (!intersect(shares.back(), probe).empty()) owners.push_back(rank);
      EXPECT_EQ(larger(extents(shares.back()), partition.widest(extent)), partition.widest(extent));
    }
    EXPECT_TRUE(test::tile_exactly(shares, {{}, extent}));
    EXPECT_EQ(partition.owners(probe, extent), owners);
  }
}

TEST(Partition, CutsEarlyAxesFirstAndAllOfThemForManyRanks) {
  EXPECT_EQ(grid_of({3, {1024, 1024, 1024}, 2, {}}), Index3(2, 1, 1));
  EXPECT_EQ(grid_of({3, {2, 4096, 512}, 8, {}}), Index3(1, 8, 1));
  EXPECT_GT(grid_of({3, {2048, 2048, 2048}, 4096, {}})[2], 1);
  EXPECT_EQ(grid_of({3, {64, 64, 64}, 6, {1, 0, 2}}), Index3(1, 3, 2));
}

}  // namespace
}  // namespace spillway::detail::plan
