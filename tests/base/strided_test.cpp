#include "base/strided.hpp"

#include <gtest/gtest.h>

#include "base/box.hpp"
#include "support/boxes.hpp"

namespace spillway::detail {
namespace {

TEST(Strided, PartsStayInOnePageAndTogetherMoveEachByteToItsPlace) {
  test::Dice dice(4);
  for (int round = 0; round < 1000; ++round) {
    const Box3 box = test::some_box(dice);
    if (box.empty()) continue;
    const std::size_t cell_bytes = dice.between(1, 5);
    const auto around = [&] {
      return Dense{grow(box, {{0, dice.between(0, 1), dice.between(0, 1)}, {1, 0, 0}}), cell_bytes};
    };
    const Dense near = around();
    const Dense far = around();
    std::vector<std::size_t> expected(near.bytes());
    test::each_cell(box, [&](const Index3& cell) {
      for (std::size_t i = 0; i < cell_bytes; ++i) {
        expected[near.offset(cell) + i] = far.offset(cell) + i + 1;
      }
    });

    const std::size_t page = dice.between(1, 90);
    std::vector<std::size_t> moved(near.bytes());
    const auto note = [&](const Block& part, std::size_t at_near, std::size_t at_far) {
      EXPECT_EQ(at_far / page, (at_far + part.far_span() - 1) / page);
      for_each_row(part, [&](std::size_t row_near, std::size_t row_far) {
        for (std::size_t i = 0; i < part.width; ++i) {
          moved[near.offset(box.lo) + at_near + row_near + i] += at_far + row_far + i + 1;
        }
      });
    };
    split_at_pages(block_of(box, near, far), far.offset(box.lo), page, note);
    EXPECT_EQ(moved, expected);
  }
}

TEST(Strided, WholePlanesAreOneRun) {
  const Dense layout{{{}, {9, 4, 5}}, 8};
  EXPECT_EQ(block_of(planes(layout.box, 2, 5), layout, layout).width, 3U * 4 * 5 * 8);
}

}  // namespace
}  // namespace spillway::detail
