#include <gtest/gtest.h>

#include "runtime/kernels.hpp"
#include "support/errors.hpp"
#include "support/world.hpp"

namespace spillway::test {
namespace {

/// Reads `offset` at one cell, and stays within reach elsewhere.
struct Wander {
  Index<2> cell;
  Index<2> offset;
  int component = 1;

  template <class List>
  SPILLWAY_HOST_DEVICE double operator()(double /*own*/, const List& pair,
                                         const Index<2>& i) const {
    return i == cell ? pair[component](offset[0], offset[1]) : pair[0](0, 1);
  }
};

void wander(Options options, const Wander& kernel) {
  options.check_bounds = true;
  Runtime runtime(MPI_COMM_WORLD, options);
  const auto u = numbered(runtime, {40, 100});
  const std::array pair{numbered(runtime, {40, 100}), rolled(u)};
  save(map("wander", read(u), read(pair, star<1>, periodic), position, kernel),
       shared_folder() / "out.npy");
}

TEST(CheckBounds, NamesKernelArrayCellAndOffsetAndSavesNothing) {
  for (const Options& options : {quiet(), streaming(4)}) {
    EXPECT_TRUE(throws<BoundsError>(
        "\"wander\" reads outside its reach: at the cell (17, 50) it reads the offset (0, -2) of "
        "its array 2, component 1 (40 x 100 cells, written by \"roll\").\n"
        "It declares the offsets (-1 to 1, -1 to 1), along one axis at a time.",
        [&] { wander(options, {{17, 50}, {0, -2}}); }));
    EXPECT_TRUE(throws<BoundsError>("(39, 99) it reads the offset (1, 1)",
                                    [&] { wander(options, {{39, 99}, {1, 1}}); }));
    EXPECT_TRUE(throws<BoundsError>("(0, 0) it reads the offset (-2000000000, 0)",
                                    [&] { wander(options, {{0, 0}, {-2'000'000'000, 0}}); }));
    EXPECT_TRUE(throws<BoundsError>("component 2 of its array 2, which has 2",
                                    [&] { wander(options, {{3, 3}, {0, 0}, 2}); }));
    EXPECT_FALSE(std::filesystem::exists(shared_folder() / "out.npy"));
  }
}

TEST(CheckBounds, LetsTheEdgeOfTheReachPass) {
  wander(quiet(), {{0, 7}, {-1, 0}});
  Runtime runtime(MPI_COMM_WORLD, quiet());
  EXPECT_EQ(sample(load<double, 2>(runtime, shared_folder() / "out.npy"), {{0, 7}}).get()[0],
            38'007);
}

void sum_of_a_diagonal(Runtime& runtime) {
  const auto u = numbered(runtime, {8, 8});
  sum("diagonal", read(u, reach<1, 0, 1, 0>, clamp), SPILLWAY_KERNEL((auto t) { return t(-1, 1); }))
      .get();
}

TEST(CheckBounds, SeesAConstantOffsetInAReduction) {
  Options options = quiet();
  options.check_bounds = true;
  Runtime runtime(MPI_COMM_WORLD, options);
  EXPECT_TRUE(
      throws<BoundsError>("offset (-1, 1) of its array 1 (8 x 8 cells, written by \"number\")",
                          [&] { sum_of_a_diagonal(runtime); }));
}

}  // namespace
}  // namespace spillway::test
