#include "base/box.hpp"

#include <gtest/gtest.h>

#include "support/boxes.hpp"

namespace spillway::detail {
namespace {

TEST(Box, SubtractLeavesExactlyTheCellsOutsideTheHole) {
  test::Dice dice(1);
  for (int round = 0; round < 300; ++round) {
    const Box3 box = test::some_box(dice);
    const Box3 hole = test::some_box(dice);
    std::vector<Box3> parts = subtract(box, hole);
    parts.push_back(intersect(box, hole));
    EXPECT_TRUE(test::tile_exactly(parts, box));
  }
}

TEST(Box, SplitGivesBoundedPartsInCOrder) {
  test::Dice dice(2);
  for (int round = 0; round < 300; ++round) {
    const Box3 box = test::some_box(dice);
    const int most = dice.between(1, 80);
    std::vector<Index3> expected;
    std::vector<Index3> visited;
    test::each_cell(box, [&](const Index3& cell) { expected.push_back(cell); });
    for (const Box3& part : split(box, most)) {
      EXPECT_LE(part.volume(), most);
      test::each_cell(part, [&](const Index3& cell) { visited.push_back(cell); });
    }
    EXPECT_TRUE(visited == expected);
  }
}

TEST(Box, ImagesCoverARegionWithCellsOfTheDomain) {
  test::Dice dice(3);
  const Index3 extent{3, 1, 5};
  for (int round = 0; round < 300; ++round) {
    const Box3 region = test::some_box(dice);
    std::vector<Box3> parts;
    for (const Image& image : images(region, extent)) {
      EXPECT_TRUE(covers({{}, extent}, image.box));
      for (int axis = 0; axis < 3; ++axis) EXPECT_EQ(image.shift[axis] % extent[axis], 0);
      parts.push_back(shift(image.box, image.shift));
    }
    EXPECT_TRUE(test::tile_exactly(parts, region));
  }
}

}  // namespace
}  // namespace spillway::detail
