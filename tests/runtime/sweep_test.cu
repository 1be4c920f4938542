#include <gtest/gtest.h>

#include "runtime/naive.hpp"
#include "runtime/scramble.hpp"
#include "spillway/spillway.hpp"
#include "support/dice.hpp"
#include "support/errors.hpp"
#include "support/world.hpp"

namespace spillway::test {
namespace {

/// Each result depends on all the earlier cells of its line, and on their order.
struct Carry {
  SPILLWAY_HOST_DEVICE void operator()(Cell& state, Cell& cell, std::uint8_t& low_byte,
                                       const Index<3>& i, std::span<const Cell> values) const {
    cell = state = mix(mix(state, i), cell + values[state % values.size()]);
    low_byte = state;
  }
};

template <int Axis, bool Backward>
void expect_the_naive_sweep(const Options& options, const Shape<3>& shape, const Box<3>& box) {
  Runtime runtime(MPI_COMM_WORLD, options);
  Layout layout;
  layout.ranks[Axis] = 1;
  auto u = generate("noise", runtime, shape, layout, Noise<3>{4});
  Array<std::uint8_t, 3> bytes(u, shape);
  const std::vector<Cell> values{5, 6, 7};
  sweep("carry", Course<Axis, Backward, Cell>{9}, box, update(u), write(bytes), position,
        table(values), Carry{});

  Naive<Cell, 3> model(shape);
  Naive<std::uint8_t, 3> model_bytes(shape);
  each_cell(model.domain(), [&](const Index<3>& i) { model[i] = Noise<3>{4}(i); });
  Box<3> starts = box;
  starts.hi[Axis] = starts.lo[Axis] + 1;
  each_cell(starts, [&](Index<3> i) {
    Cell state = 9;
    for (std::int64_t k = 0; k < box.extent(Axis); ++k) {
      i[Axis] = Backward ? box.hi[Axis] - 1 - k : box.lo[Axis] + k;
      Carry{}(state, model[i], model_bytes[i], i, values);
    }
  });
  EXPECT_TRUE(cells_of(u) == model.cells) << Axis << Backward;
  EXPECT_TRUE(cells_of(bytes) == model_bytes.cells) << Axis << Backward;
}

TEST(Sweep, VisitsEachLineOfABoxInOrder) {
  Options direct = quiet();
  direct.staging = false;
  for (const Options& options : {quiet(), streaming(2), direct}) {
    for (const Box<3>& box : {Box<3>{{}, {9, 21, 200}}, Box<3>{{1, 2, 3}, {8, 5, 132}}}) {
      expect_the_naive_sweep<1, true>(options, {9, 21, 200}, box);
      expect_the_naive_sweep<2, false>(options, {9, 21, 200}, box);
      expect_the_naive_sweep<2, true>(options, {9, 21, 200}, box);
    }
  }
}

/// Thomas's algorithm for `-x[j - 1] + 2 x[j] - x[j + 1] = b[j]` on each row.
Array<double, 2> solved(const Array<double, 2>& b) {
  using Pair = std::array<double, 2>;
  const auto eliminated =
      sweep("eliminate", forward<1>(Pair{}), read(b), SPILLWAY_KERNEL((Pair& last, double value) {
              const double pivot = 2 + last[0];
              return last = {-1 / pivot, (value + last[1]) / pivot};
            }));
  return sweep("substitute", backward<1>(0.0), read(eliminated),
               SPILLWAY_KERNEL((double& x, Pair row) { return x = row[1] - row[0] * x; }));
}

Array<double, 2> row_numbers(Runtime& runtime, const Layout& layout) {
  return generate("rows", runtime, Shape<2>{70, 99}, layout,
                  SPILLWAY_KERNEL((Index<2> i) { return static_cast<double>(i[0]); }));
}

TEST(Sweep, ForwardAndBackwardSolveTridiagonalSystems) {
  Runtime runtime(MPI_COMM_WORLD, streaming(16));
  const std::vector<double> x = cells_of(solved(row_numbers(runtime, {.ranks = {0, 1}})));
  each_cell(Box<2>{{}, {70, 99}}, [&](const Index<2>& i) {
    EXPECT_NEAR(x[99 * i[0] + i[1]], 0.5 * i[0] * (i[1] + 1) * (99 - i[1]), 1e-7);
  });
}

TEST(Sweep, LinesThatAreCutBetweenRanksMoveOnceEachWay) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  const std::vector<double> expected = cells_of(solved(row_numbers(runtime, {.ranks = {0, 1}})));
  const Array<double, 2> b = row_numbers(runtime, {.ranks = {1, 0}});
  runtime.wait();
  const Statistics before = runtime.statistics();
  const Array<double, 2> x = solved(b);
  runtime.wait();
  EXPECT_LE(runtime.statistics().bytes_between_ranks - before.bytes_between_ranks,
            2 * 8 * b.size());
  EXPECT_EQ(x.owned(), b.owned());
  EXPECT_EQ(cells_of(x), expected);
}

}  // namespace
}  // namespace spillway::test
