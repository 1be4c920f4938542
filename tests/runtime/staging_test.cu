// What the random chains do not reach of staging: other cell sizes, large tables and long marches.

#define SPILLWAY_NO_FUSION  // No step is repeated here, or in the files of this batch.

#include <gtest/gtest.h>

#include "runtime/naive.hpp"
#include "runtime/scramble.hpp"
#include "spillway/spillway.hpp"
#include "support/dice.hpp"
#include "support/world.hpp"

namespace spillway::test {
namespace {

template <std::size_t Size>
using Bytes = std::array<std::uint8_t, Size>;

/// Every byte depends on its cell's position and on another of the old cell's bytes.
template <std::size_t Size>
struct Churn {
  SPILLWAY_HOST_DEVICE void operator()(Bytes<Size>& cell, const Index<2>& i) const {
    const Bytes<Size> old = cell;
    for (std::size_t k = 0; k < Size; ++k) cell[k] = mix(mix(k, old[(k + 1) % Size]), i);
  }
};

template <std::size_t Size>
void churn_boxes() {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  Array<Bytes<Size>, 2> real(runtime, {21, 301});
  Naive<Bytes<Size>, 2> model(real.shape());
  for (const Box<2>& box : {real.domain(), Box<2>{{2, 3}, {20, 299}}, Box<2>{{0, 7}, {21, 8}}}) {
    for_each("churn", box, update(real), position, Churn<Size>{});
    each_cell(box, [&](const Index<2>& i) { Churn<Size>{}(model[i], i); });
  }
  EXPECT_TRUE(cells_of(real) == model.cells) << Size << " bytes";
}

TEST(Staging, MovesStructsOfAnySizeWhole) {
  churn_boxes<3>();
  churn_boxes<5>();
  churn_boxes<32>();
  churn_boxes<36>();
  churn_boxes<136>();
}

struct Tally {
  SPILLWAY_HOST_DEVICE explicit Tally(int start = 0) : count(start) {}
  int count;
};

struct Increase {
  std::pair<int, int> by;
  SPILLWAY_HOST_DEVICE void operator()(Tally& tally) const { tally.count += by.second; }
};

TEST(Staging, TakesCellsAndKernelsWithConstructors) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  Array<Tally, 1> u(runtime, {99});
  for_each("increase", update(u), Increase{{1, 2}});
  EXPECT_EQ(cells_of(u).back().count, 2);
}

using Box2 = std::remove_cvref_t<decltype(box<2>)>;
using Star4 = std::remove_cvref_t<decltype(star<4>)>;

/// Mixes all that it may read, and an entry of a table.
template <int N, class Reach>
struct Digest {
  template <class Neighbours>
  SPILLWAY_HOST_DEVICE Cell operator()(const Neighbours& u, const Index<N>& cell,
                                       std::span<const Cell> values) const {
    const Cell mixed = mix_around<N, Reach>(mix(0, cell), u);
    return mixed ^ values[mixed % values.size()];
  }
};

template <class T, int N>
struct NoiseOf {
  SPILLWAY_HOST_DEVICE T operator()(const Index<N>& cell) const { return mix(1, cell); }
};

template <class T, class Reach, int N>
std::uint64_t digest(const Shape<N>& shape, const Edges<T>& edges, const std::vector<Cell>& values,
                     const Options& options) {
  Runtime runtime(MPI_COMM_WORLD, options);
  const auto u = generate("noise", runtime, shape, NoiseOf<T, N>{});
  return sum("digest", read(u, Reach{}, edges), position, table(values), Digest<N, Reach>{}).get();
}

template <class T, class Reach, int N>
void expect_the_naive_digest(const Shape<N>& shape, const Edges<T>& edges, std::size_t entries) {
  std::vector<Cell> values(entries);
  for (std::size_t i = 0; i < entries; ++i) values[i] = mix(2, i);
  Naive<T, N> model(shape);
  each_cell(model.domain(), [&](const Index<N>& i) { model[i] = NoiseOf<T, N>{}(i); });
  std::uint64_t expected = 0;
  each_cell(model.domain(), [&](const Index<N>& i) {
    expected += Digest<N, Reach>{}(model.around(i, edges), i, values);
  });
  EXPECT_EQ((digest<T, Reach>(shape, edges, values, quiet())), expected);
  EXPECT_EQ((digest<T, Reach>(shape, edges, values, streaming(11))), expected);
}

TEST(Staging, FeedsReductionsFromWideStencilsAndTablesOfAnySize) {
  for (const std::size_t entries : {1, 4096, 4097}) {
    expect_the_naive_digest<std::uint64_t, Star4, 3>(
        {23, 19, 71}, Edges<std::uint64_t>(mirror).set(1, constant(7), clamp), entries);
    expect_the_naive_digest<std::uint16_t, Box2, 2>(
        {75, 270}, Edges<std::uint16_t>(periodic).set(0, constant(7), symmetric), entries);
  }
}

TEST(Staging, ChangesNoBitWhenBlocksMarchFar) {
  if (!on_gpu()) GTEST_SKIP() << "only a GPU stages";
  Options direct = quiet();
  direct.staging = false;
  const std::vector<Cell> values{3, 1, 4};
  for (const Edge edge : {periodic, mirror}) {
    const auto flat = [&](const Options& options) {
      return digest<std::uint16_t, Box2, 2>({9001, 9003}, edge, values, options);
    };
    const auto deep = [&](const Options& options) {
      return digest<std::uint64_t, Star4, 3>({301, 515, 517}, edge, values, options);
    };
    EXPECT_EQ(flat(quiet()), flat(direct));
    EXPECT_EQ(deep(quiet()), deep(direct));
  }
}

}  // namespace
}  // namespace spillway::test
