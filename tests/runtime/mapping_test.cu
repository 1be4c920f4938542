// Arrays of different shapes in one launch. The random programs check their cells more widely.

#include <gtest/gtest.h>

#include <atomic>

#include "spillway/spillway.hpp"
#include "support/boxes.hpp"
#include "support/errors.hpp"
#include "support/world.hpp"

namespace spillway::test::mappings {
namespace {

struct Numbered {
  SPILLWAY_HOST_DEVICE int operator()(const Index<2>& i) const {
    return static_cast<int>(10 * i[0] + i[1]);
  }
};

struct Assign {
  template <class T>
  SPILLWAY_HOST_DEVICE void operator()(T& to, T from) const {
    to = from;
  }
};

struct Swap {
  SPILLWAY_HOST_DEVICE void operator()(int& a, int& b) const { b = std::exchange(a, b); }
};

struct Mean {
  template <class Around>
  SPILLWAY_HOST_DEVICE int operator()(const Around& u) const {
    return (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1)) / 4;
  }
};

struct Centre {
  template <class Around>
  SPILLWAY_HOST_DEVICE int operator()(const Around& u) const {
    return u(0, 0);
  }
};

using Grid = Array<int, 2>;
using Cells = std::vector<int>;
constexpr detail::Identity same;

Grid numbered(Runtime& runtime, const Shape<2>& shape) {
  return generate("numbers", runtime, shape, Numbered{});
}

TEST(Mapping, CropsThinsRepeatsAndPadsAsNumpyDoes) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  const Grid a = numbered(runtime, {3, 4});
  EXPECT_EQ(cells_of(map("a[1:, 2:]", read(a, at(1, 2)), same)), (Cells{12, 13, 22, 23}));
  EXPECT_EQ(cells_of(map("a[::2, 1::3]", read(a, every<2, 3>.at(0, 1)), same)), (Cells{1, 21}));
  EXPECT_EQ(cells_of(map("repeat", read(a, repeated<1, 2>.at(2, 2)), same)),
            (Cells{22, 22, 23, 23}));
  const auto padded = [&](const auto& edges) {
    return cells_of(map("pad", Shape<2>{1, 9}, read(a, at(1, -3), star<0>, edges), Centre{}));
  };
  EXPECT_EQ(padded(Edges<int>(mirror)), (Cells{13, 12, 11, 10, 11, 12, 13, 12, 11}));
  EXPECT_EQ(padded(Edges<int>(periodic)), (Cells{11, 12, 13, 10, 11, 12, 13, 10, 11}));
  EXPECT_EQ(padded(Edges<int>(constant(7))), (Cells{7, 7, 7, 10, 11, 12, 13, 7, 7}));
}

void join_and_multiply() {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  const Grid part = numbered(runtime, {2, 1});
  Grid joined(runtime, {2, 12});
  for (const int column : {1, 11})
    for_each("join", write(joined, at(0, column)), read(part), Assign{});
  EXPECT_EQ(fetch(joined, {{1, 0}, {2, 12}}).get(), (Cells{0, 10, 0, 0, 0, 0, 0, 0, 0, 0, 0, 10}));
  const auto line = generate("line", runtime, Shape<1>{2},
                             SPILLWAY_KERNEL((Index<1> i) { return static_cast<int>(i[0]) + 2; }));
  EXPECT_EQ(cells_of(map("outer", read(line, along<0>), read(line, along<1>),
                         SPILLWAY_KERNEL((int x, int y) { return 10 * x + y; }))),
            (Cells{22, 23, 32, 33}));
}

TEST(Mapping, JoinsArraysAndMakesOuterProducts) { join_and_multiply(); }

/// Its reader counts the cells that all ranks are asked for.
struct Counted {
  std::atomic<std::int64_t> cells = 0;

  Grid load(Runtime& runtime, const Shape<2>& shape) {
    return load_with<int, 2>(runtime, shape, [this](const Box<2>& box, int* to) {
      cells += box.volume();
      each_cell(box, [&](const Index<2>& i) { *to++ = Numbered()(i); });
    });
  }

  std::int64_t on_all_ranks() {
    std::int64_t all = cells;
    MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    return all;
  }
};

TEST(Mapping, ACropReadsOnlyItsOwnCellsOfAFile) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  Counted source;
  const Grid huge = source.load(runtime, {1'000'000, 1'000'000});
  const Grid crop = map("crop", Shape<2>{20, 30}, read(huge, at(7000, 4)), same);
  EXPECT_EQ(max(crop).get(), 70'190 + 33);
  EXPECT_EQ(source.on_all_ranks(), 600);
}

TEST(Mapping, FilteringAndHalvingReadsOnceAndStoresOnlyTheHalf) {
  Runtime runtime(MPI_COMM_WORLD, streaming(16));
  Counted source;
  const Shape<2> shape{1680, 300};
  const Grid half =
      map("halve",
          read(map("filter", read(source.load(runtime, shape), star<1>, clamp), Mean{}), every<2>),
          same);
  runtime.wait();
  const Statistics totals = runtime.statistics();
  EXPECT_EQ(totals.passes, 1U);
  EXPECT_EQ(totals.bytes_from_device, sizeof(int) * half.size());
  EXPECT_LE(source.on_all_ranks(), (shape[0] + 2 * (runtime.ranks() - 1)) * shape[1]);
  EXPECT_EQ(sample(half, {{400, 100}}).get()[0], 8200);
}

TEST(Mapping, AThinArrayAndThinnedSnapshotsEndNoPass) {
  Options options = streaming(8);
  options.pass_launches = 100;
  Runtime runtime(MPI_COMM_WORLD, options);
  Grid u = numbered(runtime, {200, 60});
  Grid layer(runtime, {200, 5});
  std::vector<Future<std::int64_t>> snapshots;
  for (int step = 0; step < 6; ++step) {
    u = map("step", read(u, star<1>, clamp), Mean{});
    for_each("take", write(layer), read(u, at(0, 55)), Assign{});
    for_each("give", write(u, at(0, 55)), read(layer), Assign{});
    snapshots.push_back(sum(map("thin", read(u, every<2>), same)));
  }
  runtime.wait();
  EXPECT_EQ(runtime.statistics().passes, 2U);  // One for each size.
  EXPECT_GT(snapshots[5].get(), 0);
}

TEST(Mapping, AnUpdateWaitsForAReaderInAnotherFamily) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  Grid large = numbered(runtime, {40, 40});
  runtime.wait();
  const Future<std::int64_t> first = sum(large);
  const Grid corner = map("crop", Shape<2>{1, 2}, read(large, at(3, 3)), same);
  for_each("clear", write(large, at(3, 3)), read(Grid(corner, {1, 2})), Assign{});
  EXPECT_EQ(sum(large).get(), first.get() - 33 - 34);
  EXPECT_EQ(cells_of(corner), (Cells{33, 34}));
}

TEST(Mapping, RefusesWhatItCannotRun) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  Grid a(runtime, {30, 40});
  Grid b(runtime, {20, 60});
  const auto refuses = [](const char* words, const auto& call) {
    return throws<UsageError>(words, call);
  };
  EXPECT_TRUE(refuses("maps to [1, 21) x [0, 60) of its array 2, but that has 30 x 40 cells",
                      [&] { for_each("", write(b), read(a, at(1, 0)), Assign{}); }));
  EXPECT_TRUE(
      refuses("with at, every or repeated", [&] { for_each("", write(b), read(a), Assign{}); }));
  EXPECT_TRUE(
      refuses("past the limit of 2^48", [&] { b = map("", read(a, at(INT64_MIN, 0)), same); }));
  EXPECT_TRUE(refuses("64 times its extent", [&] {
    b = map("", Shape<2>{1, 1}, read(a, at(0, 1 << 20), star<0>, mirror), Centre{});
  }));
  EXPECT_TRUE(refuses("positions start at 0", [&] {
    for_each("", Box<2>{{-1, 0}, {1, 1}}, write(b, at(2, 0)), read(a, at(1, 0)), Assign{});
  }));
  EXPECT_TRUE(refuses("none covers all the others", [&] {
    for_each("", Box<2>{{}, {2, 2}}, write(b, at(0, 0)), update(a, at(0, 0)), Swap{});
  }));
  EXPECT_TRUE(refuses("no array that follows its axis 0",
                      [&] { b = map("", read(Array<int, 1>(runtime, {4}), along<1>), same); }));
  EXPECT_TRUE(refuses("each axis from 0 to 1 once", [&] { b = transpose(a, {1, 1}); }));
}

template <std::size_t Bytes>
struct Label {
  SPILLWAY_HOST_DEVICE std::array<std::uint8_t, Bytes> operator()(const Index<3>& i) const {
    std::array<std::uint8_t, Bytes> cell{};
    for (std::size_t k = 0; k < Bytes; ++k) cell[k] = 31 * k + 7 * i[0] + 101 * i[1] + 13 * i[2];
    return cell;
  }
};

template <std::size_t Bytes>
void expect_transposes(Runtime& runtime) {
  const auto cells = generate("labels", runtime, Shape<3>{67, 9, 130}, Label<Bytes>{});
  for (const Index<3>& order : {Index<3>{2, 1, 0}, {1, 0, 2}, {0, 2, 1}, {1, 2, 0}}) {
    const auto turned = transpose(cells, order);
    std::vector<std::array<std::uint8_t, Bytes>> expected;
    each_cell(turned.domain(), [&](const Index<3>& i) {
      Index<3> from;
      for (int axis = 0; axis < 3; ++axis) from[static_cast<int>(order[axis])] = i[axis];
      expected.push_back(Label<Bytes>()(from));
    });
    EXPECT_TRUE(fetch(turned, turned.domain()).get() == expected) << Bytes << " bytes";
  }
}

TEST(Transpose, MovesCellsOfAnySize) {
  for (const Options& options : {quiet(), streaming(5)}) {
    Runtime runtime(MPI_COMM_WORLD, options);
    expect_transposes<1>(runtime);
    expect_transposes<6>(runtime);
    expect_transposes<8>(runtime);
    expect_transposes<48>(runtime);
  }
}

TEST(Transpose, CrossesTheBusOnceEachWay) {
  Runtime runtime(MPI_COMM_WORLD, streaming(7));
  const Grid a = numbered(runtime, {300, 200});
  runtime.wait();
  const Statistics before = runtime.statistics();
  const Grid turned = transpose(a, {1, 0});
  runtime.wait();
  const Statistics after = runtime.statistics();
  EXPECT_EQ(after.bytes_to_device - before.bytes_to_device, sizeof(int) * a.size());
  EXPECT_EQ(after.bytes_from_device - before.bytes_from_device, sizeof(int) * a.size());
  EXPECT_EQ(sample(turned, {{150, 299}}).get()[0], 3140);
}

TEST(Copy, GivesAnArrayOfItsOwnInTheLayoutAskedFor) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  Grid a = numbered(runtime, {50, 50});
  const Grid kept = copy(a);
  const Grid columns = copy(a, {.ranks = {1, 0}});
  for_each("clear", write(a), read(Grid(a, a.shape())), Assign{});
  EXPECT_EQ(kept.owned(), a.owned());
  EXPECT_EQ(columns.owned().extent(0), 50);
  EXPECT_EQ(cells_of(kept), cells_of(numbered(runtime, {50, 50})));
  EXPECT_EQ(cells_of(columns), cells_of(kept));
}

TEST(Copy, IsSparedIfOnlyAnUpdateWantsTheOriginal) {
  for (const bool held : {false, true}) {
    Runtime runtime(MPI_COMM_WORLD, quiet());
    Grid a = numbered(runtime, {600, 600});
    Grid same = numbered(runtime, {600, 600});
    runtime.wait();
    const std::uint64_t before = runtime.statistics().peak_device_bytes;
    Grid b = copy(a);
    for_each("swap", Box<2>{{0, 0}, {1, 2}}, update(b), update(same), Swap{});
    if (!held) a = {};
    EXPECT_EQ(cells_of(b), cells_of(same));
    EXPECT_EQ(runtime.statistics().peak_device_bytes > before * 5 / 4, held);
  }
}

TEST(Mapping, AHalvedArrayIsSavedInThePassThatMakesIt) {
  Runtime runtime(MPI_COMM_WORLD, streaming(6));
  const auto path = shared_folder() / "half.raw";
  const Future<void> saved = save_async(
      map("halve", read(numbered(runtime, {61, 8}), every<2>, box<1>, clamp), Centre{}), path);
  saved.get();
  EXPECT_EQ(runtime.statistics().passes, 1);
  const std::vector<int> cells = cells_in<int>(path);
  EXPECT_EQ(cells.size(), 31 * 4);
  for (std::size_t k = 0; k < cells.size(); ++k) EXPECT_EQ(cells[k], 20 * (k / 4) + 2 * (k % 4));
}

TEST(WholeLines, EveryTileSpansThePromisedAxis) {
  for (const Options& options : {quiet(), streaming(6)}) {
    Runtime runtime(MPI_COMM_WORLD, options);
    Array<float, 3> a(runtime, {70, 20, 30});
    std::atomic<std::int64_t> shortest = 70;
    const auto note = [&](const Tile<3>& tile, View<float, 3> /*cells*/) {
      shortest = std::min(shortest.load(), tile.box().extent(0));
    };
    for_each_tile("lines", update(a), whole_lines<0>, workspace(4), note);
    runtime.wait();
    EXPECT_EQ(shortest, 70);
  }
}

}  // namespace
}  // namespace spillway::test::mappings
