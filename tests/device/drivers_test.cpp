// The GPU's drivers themselves, on a simulated GPU, so that staging is tested where there is none.

#include "support/simulated_gpu.hpp"
// That comes first.

#include <gtest/gtest.h>

#include "base/box.hpp"
#include "runtime/naive.hpp"
#include "runtime/scramble.hpp"
#include "spillway/detail/host/drivers.hpp"
#include "spillway/detail/kernel/axis_reduce.hpp"
#include "spillway/detail/kernel/sweep.hpp"

namespace spillway::test {
namespace {

using namespace detail::cuda;  // NOLINT(google-build-using-namespace)
using detail::CellOperand;
using detail::Mode;

template <int N>
void for_cells(const Box<N>& box, const auto& use) {
  for (const Box<3>& cell : detail::split(detail::with_axes<3>(box), 1)) {
    use(detail::with_axes<N>(cell.lo, 0));
  }
}

/// A launch on `box` of arrays that are stored whole, as `array` is.
template <class T, int N>
detail::Piece piece_of(const Naive<T, N>& array, const Box<N>& box) {
  const Index<3> extent = detail::with_axes<3>(array.shape, 1);
  detail::Piece piece;
  piece.geometry = {detail::with_axes<3>(box), {extent[1] * extent[2], extent[2], 1}};
  piece.start = static_cast<std::int64_t>(array.place(box.lo));
  return piece;
}

template <class Driver, class Kernel, class... Operands>
void simulate(const Driver& driver, const Kernel& kernel, Operands... operands) {
  const auto use = [&](auto staged, std::size_t /*bytes*/) {
    constexpr bool lingers = decltype(staged)::value;
    dim3 grid = driver.grid();
    if (lingers) grid.x = std::min(grid.x, 2U);
    const BundleOf<Operands...> all{{operands}...};
    SimulatedGpu::launch(grid, Driver::threads,
                         [&] { drive<lingers, lingers>(driver, kernel, all); });
  };
  with_tables<Driver>(Driver::shared_bytes, use, operands...);
}

/// Runs the drivers that a GPU would be given. True if one of them stages.
template <int N, class Kernel, class... Operands>
bool run_drivers(const detail::Piece& piece, int multiprocessors, const Kernel& kernel,
                 const Operands&... operands) {
  bool staged = false;
  const auto use = [&]<class Driver>(const Driver& driver) {
    staged = staged || !std::is_same_v<Driver, Direct>;
    simulate(driver, kernel, operands...);
  };
  with_drivers<N>(piece,
                  {.multiprocessors = multiprocessors, .shared_bytes = SimulatedGpu::shared_bytes},
                  0, use, operands...);
  return staged;
}

template <std::size_t Size>
void churn_boxes() {
  using Bytes = std::array<std::uint8_t, Size>;
  const auto churn = [](Bytes& cell, const Index<2>& i) {
    const Bytes old = cell;
    for (std::size_t k = 0; k < Size; ++k) cell[k] = mix(mix(k, old[(k + 1) % Size]), i);
  };
  Naive<Bytes, 2> real({5, 301});
  Naive<Bytes, 2> model = real;
  for (const Box<2>& box : {real.domain(), Box<2>{{1, 3}, {4, 299}}, Box<2>{{0, 7}, {5, 8}}}) {
    const CellOperand<Bytes, 1, false, Mode::update> cells{{&real[box.lo]}, 0};
    EXPECT_EQ(run_drivers<2>(piece_of(real, box), 1, churn, cells, detail::PositionOperand<2>{}),
              Size <= largest_staged_cell);
    for_cells(box, [&](const Index<2>& i) { churn(model[i], i); });
  }
  EXPECT_TRUE(real.cells == model.cells) << Size << " bytes";
}

TEST(SimulatedStaging, MovesStructsOfAnySizeWhole) {
  churn_boxes<3>();
  churn_boxes<4>();
  churn_boxes<32>();
  churn_boxes<36>();
  churn_boxes<136>();
}

/// Adds to each cell of `box` a digest of all that it may read, so a cell that runs twice shows
/// too.
template <class T, auto Declared, int N>
void expect_the_naive_stencil(const Shape<N>& shape, const Box<N>& box, const Edges<T>& edges,
                              std::size_t entries, int multiprocessors) {
  using Reach = std::remove_cvref_t<decltype(Declared)>;
  Naive<T, N> in(shape);
  for_cells(in.domain(), [&](const Index<N>& i) { in[i] = mix(1, i); });
  std::vector<Cell> table(detail::round_up<std::size_t>(entries, 4));
  for (std::size_t i = 0; i < entries; ++i) table[i] = mix(2, i);
  const auto kernel = [](T& sum, const auto& u, const Index<N>& i, std::span<const Cell> values) {
    const Cell mixed = mix_around<N, Reach>(mix(0, i), u);
    sum += mixed ^ values[mixed % values.size()];
  };

  Naive<T, N> real(shape);
  detail::StencilOperand<T, N, 1, false, Reach, true> stencil{};
  stencil.data[0] = &in[box.lo];
  stencil.extent = detail::with_axes<3>(shape, 1);
  for (int axis = 0; axis < N; ++axis) {
    const auto rule = [&](int side) {
      const Face<T>& face = edges.face(axis, side);
      stencil.constants[axis][side] = face.value;
      return face.edge ? static_cast<detail::Rule>(*face.edge) : detail::Rule::constant;
    };
    stencil.rules[axis] = {rule(0), rule(1)};
  }
  EXPECT_TRUE(run_drivers<N>(piece_of(in, box), multiprocessors, kernel,
                             CellOperand<T, 1, false, Mode::update>{{&real[box.lo]}, 0}, stencil,
                             detail::PositionOperand<N>{},
                             detail::TableOperand<Cell>{{}, table.data(), entries}));
  Naive<T, N> model(shape);
  for_cells(box, [&](const Index<N>& i) {
    kernel(model[i], in.around(i, edges), i, std::span(table).first(entries));
  });
  EXPECT_TRUE(real.cells == model.cells);
}

TEST(SimulatedStaging, FeedsWideStencilsEveryEdgeAndTablesOfAnySize) {
  for (const std::size_t entries : {1, 4096, 4097}) {
    expect_the_naive_stencil<std::uint64_t, star<4>, 3>(
        {5, 19, 72}, {{0, 0, 1}, {5, 19, 71}},
        Edges<std::uint64_t>(mirror).set(1, constant(7), clamp), entries, 1);
    expect_the_naive_stencil<std::uint16_t, box<2>, 2>(
        {75, 140}, {{1, 0}, {75, 139}},
        Edges<std::uint16_t>(periodic).set(0, constant(7), symmetric), entries, 132);
  }
}

TEST(SimulatedStaging, ChangesNoBitWhenBlocksMarchFar) {
  // With no multiprocessors to fill, runs are as long as they get.
  expect_the_naive_stencil<std::uint32_t, box<1>, 3>({70, 16, 36}, {{}, {70, 16, 36}}, periodic, 3,
                                                     0);
  expect_the_naive_stencil<std::uint16_t, box<2>, 2>({400, 64}, {{}, {400, 64}}, mirror, 3, 0);
}

struct RunningDigest {
  [[nodiscard]] static Cell start() { return 5; }
  [[nodiscard]] static auto with(Cell& state) {
    return [&state](Cell& cell) { cell = state = mix(state, cell); };
  }
};

TEST(SimulatedStaging, SweepsRowsThroughSharedMemory) {
  Naive<Cell, 2> real({37, 300});
  for_cells(real.domain(), [&](const Index<2>& i) { real[i] = mix(1, i); });
  Naive<Cell, 2> model = real;
  using Cells = CellOperand<Cell, 1, false, Mode::update>;
  const Region all = Region::of(piece_of(real, real.domain()).geometry, 2);
  simulate(StagedSweep<true, stretch_columns<Cells>, Cells>(all), RunningDigest{},
           Cells{{real.cells.data()}, 0});
  for (int row = 0; row < 37; ++row) {
    Cell state = RunningDigest::start();
    for (int column = 299; column >= 0; --column) RunningDigest::with(state)(model[{row, column}]);
  }
  EXPECT_TRUE(real.cells == model.cells);
}

template <int N>
void expect_the_naive_coarsening(const Shape<N>& shape, const Shape<N>& coarse) {
  using Reach = std::remove_cvref_t<decltype(box<1>)>;
  Naive<Cell, N> in(shape);
  for_cells(in.domain(), [&](const Index<N>& i) { in[i] = mix(1, i); });
  const auto kernel = [](Cell& sum, const auto& u) { sum += mix_around<N, Reach>(0, u); };
  using Stencil = detail::StencilOperand<Cell, N, 1, false, Reach, false>;
  detail::MappedOperand<Stencil, N, N, detail::Steps<2>, detail::Followed<>> fine{};
  fine.geometry = piece_of(in, in.domain()).geometry;
  fine.inner.data[0] = in.cells.data();
  fine.inner.extent = detail::with_axes<3>(shape, 1);
  for (auto& rules : fine.inner.rules) rules = {detail::Rule::mirror, detail::Rule::mirror};

  Naive<Cell, N> real(coarse);
  Naive<Cell, N> model(coarse);
  EXPECT_TRUE(run_drivers<N>(piece_of(real, real.domain()), 1, kernel,
                             CellOperand<Cell, 1, false, Mode::update>{{real.cells.data()}, 0},
                             fine));
  for_cells(model.domain(), [&](const Index<N>& i) {
    Index<N> cell;
    for (int axis = 0; axis < N; ++axis) cell[axis] = 2 * i[axis];
    kernel(model[i], in.around(cell, Edges<Cell>(mirror)));
  });
  EXPECT_TRUE(real.cells == model.cells);
}

TEST(SimulatedStacks, TakeEachCellOfAStridedStencilOnce) {
  expect_the_naive_coarsening<3>({21, 19, 75}, {11, 10, 38});
  expect_the_naive_coarsening<1>({5001}, {2501});
}

/// The first two planes, rows and columns cancel, and are so large that they spill.
template <unsigned Over>
void expect_exact_sums(const Shape<3>& shape, bool accumulates) {
  using detail::ExactSum;
  const auto small = [](const Index<3>& i) { return static_cast<double>(mix(1, i) % 1000); };
  Naive<double, 3> in(shape);
  Index<3> kept = shape;
  for (int axis = 0; axis < 3; ++axis) kept[axis] = ((Over >> axis) & 1U) == 1 ? 1 : shape[axis];
  Naive<double, 3> real(kept);
  Naive<double, 3> model(kept);
  for_cells(in.domain(), [&](const Index<3>& i) {
    const std::int64_t along = i[std::countr_zero(Over)];
    in[i] = along < 2 ? static_cast<double>(1 - 2 * along) * 1e305 : small(i);
    if (along >= 2) model[{i[0] % kept[0], i[1] % kept[1], i[2] % kept[2]}] += small(i);
  });
  std::vector<detail::Word> totals(real.cells.size() * ExactSum::words());
  detail::AxisResults<double> results{real.cells.data(), accumulates ? totals.data() : nullptr,
                                      piece_of(real, real.domain()).geometry.stride};
  for (int axis = 0; axis < 3; ++axis) results.stride[axis] *= kept[axis] > 1 ? 1 : 0;
  simulate(AxisReduce<3, Over, ExactSum>(piece_of(in, in.domain()).geometry, results, 1),
           std::identity(), CellOperand<double, 1, false, Mode::read>{{in.cells.data()}, 0});
  for (std::size_t i = 0; accumulates && i < real.cells.size(); ++i) {
    real.cells[i] = ExactSum::rounded(&totals[i * ExactSum::words()]);
  }
  EXPECT_TRUE(real.cells == model.cells) << Over << ' ' << accumulates;
}

TEST(SimulatedAxisReduce, SumsExactlyIntoCellsAndIntoAccumulators) {
  for (const bool accumulates : {false, true}) {
    expect_exact_sums<1>({301, 3, 9}, accumulates);
    expect_exact_sums<4>({2, 3, 1100}, accumulates);
    expect_exact_sums<5>({9, 3, 70}, accumulates);
  }
}

}  // namespace
}  // namespace spillway::test
