#include <gtest/gtest.h>

#include "runtime/kernels.hpp"
#include "support/world.hpp"

namespace spillway::test {
namespace {

constexpr Shape<2> field_shape{61, 131};

std::int32_t value_at(const Index<2>& cell) {
  return static_cast<std::int32_t>((cell[0] * 7919 + cell[1] * cell[1] * 31) % 1009);
}

Array<std::int32_t, 2> field(Runtime& runtime) {
  return load_with<std::int32_t>(runtime, field_shape, [](const Box<2>& box, std::int32_t* to) {
    for (std::int64_t i = 0; i < box.volume(); ++i) {
      to[i] = value_at({box.lo[0] + i / box.extent(1), box.lo[1] + i % box.extent(1)});
    }
  });
}

/// Of 12 bytes, which is no whole number of words.
using Rise = std::array<std::int32_t, 3>;

struct Rises {
  template <class Around>
  SPILLWAY_HOST_DEVICE Choice<Rise> operator()(const Around& a, const Index<2>& at) const {
    return {a(0, 0) > a(1, 0) + 100,
            {static_cast<std::int32_t>(at[0]), static_cast<std::int32_t>(at[1]), a(0, 0)}};
  }
};

TEST(Select, ListsTheChosenCellsOfAllRanksInOrderOrOnlyCountsThem) {
  std::vector<Rise> expected;
  for (int i = 0; i < field_shape[0]; ++i) {
    for (int j = 0; j < field_shape[1]; ++j) {
      const std::int32_t value = value_at({i, j});
      if (value > value_at({(i + 1) % field_shape[0], j}) + 100) expected.push_back({i, j, value});
    }
  }
  ASSERT_GT(expected.size(), 100U);
  for (const Options& options : {quiet(), streaming(3)}) {
    Runtime runtime(MPI_COMM_WORLD, options);
    const Array<std::int32_t, 2> values = field(runtime);
    const auto rises = [&](std::size_t most) {
      return select("rises", most, read(values, star<1>, periodic), position, Rises{}).get();
    };
    EXPECT_EQ(rises(expected.size()).values, expected);
    EXPECT_EQ(rises(20'000).values, expected);
    for (const std::size_t most : {expected.size() - 1, std::size_t{0}}) {
      const Selection<Rise> too_many = rises(most);
      EXPECT_EQ(too_many.count, expected.size());
      EXPECT_TRUE(too_many.values.empty());
    }
    EXPECT_THROW(rises(SIZE_MAX), UsageError);
  }
}

/// A team counts one row's values by their last digit.
struct LastDigits {
  View<const std::int32_t, 2> values;
  Box<2> box;
  std::uint64_t* totals;

  SPILLWAY_HOST_DEVICE void operator()(const Team& team) const {
    auto* const counts = team.shared<std::uint32_t>();
    team.each(2, 5, [&](int high, int low) { counts[5 * high + low] = 0; });
    team.each(static_cast<int>(box.extent(1)), [&](int i) {
      Team::add_shared(counts[values(box.lo[0] + team.number(), box.lo[1] + i) % 10], 1);
    });
    team.each(10, [&](int digit) { Team::add(totals[digit], counts[digit]); });
  }
};

TEST(Teams, ShareMemoryWithinAndAddUpBetween) {
  std::vector<std::uint64_t> expected(10);
  for (int i = 0; i < field_shape[0] * field_shape[1]; ++i) {
    ++expected[value_at({i / field_shape[1], i % field_shape[1]}) % 10];
  }
  for (const Options& options : {quiet(), streaming(3)}) {
    Runtime runtime(MPI_COMM_WORLD, options);
    const auto count = [](const Tile<2>& tile, View<const std::int32_t, 2> values,
                          std::span<std::uint64_t> totals) {
      for_each_team(tile, {tile.owned().extent(0), 64, 40},
                    LastDigits{values, tile.owned(), totals.data()});
    };
    const Array<std::int32_t, 2> values = field(runtime);
    EXPECT_EQ(for_each_tile("digits", read(values), accumulators<std::uint64_t>(10), count).get(),
              expected);
  }
}

}  // namespace
}  // namespace spillway::test
