#include <gtest/gtest.h>

#include <bit>
#include <optional>

#include "runtime/kernels.hpp"
#include "support/dice.hpp"
#include "support/errors.hpp"
#include "support/world.hpp"

namespace spillway::test {
namespace {

std::vector<int> padded(Runtime& runtime, const Edges<int>& edges) {
  const auto u = generate("count", runtime, Shape<1>{3},
                          SPILLWAY_KERNEL((Index<1> i) { return static_cast<int>(i[0]) + 1; }));
  return cells_of(map("pad", Shape<1>{11}, read(u, reach<4, 0>, edges),
                      SPILLWAY_KERNEL((auto t) { return t(-4); })));
}

TEST(Edges, PadAsNumpyDoes) {  // numpy.pad([1, 2, 3], 4, mode)
  for (const Options& options : {quiet(), streaming(2)}) {
    Runtime runtime(MPI_COMM_WORLD, options);
    EXPECT_EQ(padded(runtime, periodic), (std::vector{3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1}));
    EXPECT_EQ(padded(runtime, clamp), (std::vector{1, 1, 1, 1, 1, 2, 3, 3, 3, 3, 3}));
    EXPECT_EQ(padded(runtime, mirror), (std::vector{1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3}));
    EXPECT_EQ(padded(runtime, symmetric), (std::vector{3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1}));
    EXPECT_EQ(padded(runtime, Edges<int>(clamp).set(0, constant(7), constant(9))),
              (std::vector{7, 7, 7, 7, 1, 2, 3, 9, 9, 9, 9}));
  }
}

struct Particle {
  std::array<float, 8> state;
  std::int32_t id;
};

std::vector<Particle> neighbours_of_particles(Runtime& runtime) {
  const auto u = generate("particles", runtime, Shape<1>{500}, SPILLWAY_KERNEL((Index<1> i) {
                            return Particle{{0, 0, 0, 0, 0, 0, 0, static_cast<float>(i[0])},
                                            static_cast<std::int32_t>(i[0])};
                          }));
  runtime.wait();
  return cells_of(
      map("next", read(u, star<1>, periodic), SPILLWAY_KERNEL((auto t) { return t(1); })));
}

/// Copies each row from two below, having put sevens beyond the low face.
Array<double, 2> rolled_with_own_ghosts(const Array<double, 2>& u) {
  Array<double, 2> result(u, u.shape());
  for_each_tile("own ghosts", ghosted(u, 2, Edges<>(periodic).set(0, clamp)), write(result),
                [](const Tile<2>& tile, View<double, 2> from, View<double, 2> to) {
                  const auto copy = [&](double& into, const double& value) {
#if SPILLWAY_CUDA_SOURCE
                    if (tile.on_gpu()) {
                      cudaMemcpyAsync(&into, &value, sizeof(double), cudaMemcpyDefault,
                                      tile.stream());
                      return;
                    }
#endif
                    into = value;
                  };
                  static constexpr double seven = 7;
                  each_cell(tile.box(), [&](const Index<2>& i) {
                    if (i[0] < 2) copy(from(i[0] - 2, i[1] - 1), seven);
                    copy(to[i], from(i[0] - 2, i[1] - 1));
                  });
                });
  return result;
}

TEST(Edges, ThatACallbackOverwritesAreItsOwn) {
  for (const Options& options : {quiet(), streaming(1)}) {
    Runtime runtime(MPI_COMM_WORLD, options);
    const auto u = numbered(runtime, {4, 2});
    const auto own = rolled_with_own_ghosts(u);
    const auto clamped =
        map("roll", read(u, star<1>, Edges<>(periodic).set(0, clamp)), FromBelow{});
    EXPECT_EQ(cells_of(own), (std::vector<double>{7, 7, 7, 7, 1, 0, 1001, 1000}));
    EXPECT_EQ(cells_of(clamped), (std::vector<double>{0, 1, 0, 1, 1000, 1001, 2000, 2001}));
  }
}

TEST(Cells, MayBeStructsOfAnySize) {
  Options options = streaming(37);
  options.host_memory = 64 * KiB;
  Runtime runtime(MPI_COMM_WORLD, options);
  const std::vector<Particle> particles = neighbours_of_particles(runtime);
  EXPECT_EQ(particles.size(), 500U);
  for (int i = 0; i < std::ssize(particles); ++i) {
    EXPECT_EQ(particles[i].id, (i + 1) % 500);
    EXPECT_EQ(particles[i].state[7], (i + 1) % 500);
  }
}

std::vector<double> negated_nans(Runtime& runtime) {
  const Array<double, 1> zeros(runtime, {50});
  return cells_of(map("nan", read(zeros), SPILLWAY_KERNEL((double zero) { return zero / zero; })));
}

TEST(Cells, HoldOneKindOfNan) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  for (const double value : negated_nans(runtime)) {
    EXPECT_EQ(std::bit_cast<std::uint64_t>(value), 0x7FF8000000000000U);
  }
}

struct Clear {
  SPILLWAY_HOST_DEVICE void operator()(double& a, double& b) const { a = b = 0; }
};

struct Add {
  SPILLWAY_HOST_DEVICE void operator()(double& sum, double term) const { sum += term; }
};

TEST(Launches, RefuseArraysThatDoNotGoTogetherAndChangeNothing) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  auto u = numbered(runtime, {20, 20});
  const auto add = [&](const Array<double, 2>& term) {
    for_each("add", update(u), read(term), Add{});
  };
  EXPECT_TRUE(throws<UsageError>("20 x 20 and 20 x 40", [&] { add(numbered(runtime, {20, 40})); }));
  EXPECT_TRUE(throws<UsageError>("not inside its array of 19 x 20",
                                 [&] { add(numbered(runtime, {19, 20})); }));
  EXPECT_TRUE(throws<UsageError>("split differently",
                                 [&] { add(numbered(runtime, {20, 20}, {.ranks = {1, 0}})); }));
  EXPECT_TRUE(throws<UsageError>("moved from", [&] { add({}); }));
  EXPECT_TRUE(throws<UsageError>(
      "[0, 21)", [&] { for_each("add", Box<2>{{}, {21, 5}}, update(u), read(u), Add{}); }));
  EXPECT_TRUE(throws<UsageError>("twice", [&] { for_each("add", update(u), update(u), Clear{}); }));
  EXPECT_TRUE(throws<UsageError>("negative", [&] { numbered(runtime, {-1, 5}); }));
  EXPECT_TRUE(
      throws<UsageError>("limit of 1 PiB", [&] { numbered(runtime, {1LL << 40, 1LL << 40}); }));
  EXPECT_TRUE(throws<UsageError>("both faces", [] { Edges<int>(clamp).set(0, periodic, clamp); }));
  Runtime other(MPI_COMM_WORLD, quiet());
  EXPECT_TRUE(throws<UsageError>("two runtimes", [&] { add(numbered(other, {20, 20})); }));
  add(u);
  EXPECT_EQ(sample(u, {{19, 3}}).get()[0], 2 * 19'003);
}

TEST(Layouts, CutTheAxesThatTheyName) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  const Shape<2> shape{84, 84};
  EXPECT_EQ(numbered(runtime, shape, {.ranks = {1, 0}}).owned().extent(0), 84);
  EXPECT_EQ(numbered(runtime, shape, {.ranks = {1, 0}}).owned().extent(1), 84 / runtime.ranks());
  const auto whole = numbered(runtime, shape, {.ranks = {1, 1}});
  EXPECT_EQ(whole.owned().volume(), runtime.rank() == 0 ? 84 * 84 : 0);
  EXPECT_EQ(sample(rolled(whole), {{0, 5}}).get()[0], 83'005);
  EXPECT_TRUE(throws<UsageError>("no grid", [&] { numbered(runtime, shape, {.ranks = {5, 0}}); }));
}

TEST(Futures, RideAlongWithoutEndingAPass) {
  Options options = streaming(8);
  options.pass_launches = 100;
  Runtime runtime(MPI_COMM_WORLD, options);
  auto u = numbered(runtime, {200, 10});
  std::vector<Future<std::vector<double>>> probes;
  probes.reserve(10);
  for (int step = 0; step < 10; ++step) probes.push_back(sample(u = rolled(u), {{50, 1}}));
  EXPECT_FALSE(probes[0].ready());
  for (int step = 0; step < 10; ++step) EXPECT_EQ(probes[step].get()[0], 1000 * (49 - step) + 1);
  EXPECT_EQ(runtime.statistics().passes, 1U);
}

TEST(Launches, OnArraysOfAnotherShapeDoNotEndAPass) {
  Options options = streaming(8);
  options.pass_launches = 100;
  Runtime runtime(MPI_COMM_WORLD, options);
  std::array arrays{numbered(runtime, {200, 10}), numbered(runtime, {40, 10})};
  for (int step = 0; step < 20; ++step) arrays[step % 2] = rolled(arrays[step % 2]);
  EXPECT_EQ(sample(arrays[1], {{30, 1}}).get()[0], 20'001);
  EXPECT_EQ(runtime.statistics().passes, 1U);
  EXPECT_EQ(sample(arrays[0], {{50, 1}}).get()[0], 40'001);
  EXPECT_EQ(runtime.statistics().passes, 2U);
}

TEST(Layouts, AnArrayMadeFromAVeryDifferentOneIsStillSplitEvenly) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  const Array<double, 1> fine(runtime, {8400});
  EXPECT_EQ((Array<double, 1>(fine, {4200}).owned().volume()), 4200 / runtime.ranks());
}

TEST(Errors, NameRanksThatSampleDifferentCells) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  if (runtime.ranks() == 1) GTEST_SKIP() << "one rank cannot disagree";
  const auto values = sample(numbered(runtime, {50, 4}), {{runtime.rank(), 0}});
  EXPECT_TRUE(throws<UsageError>("different calls", [&] { values.get(); }));
}

TEST(Launches, ThatNobodyCanSeeAreNeverRun) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  std::ignore = sum(rolled(numbered(runtime, {200, 10})));
  runtime.wait();
  EXPECT_EQ(runtime.statistics().passes, 0U);
}

TEST(Launches, RunByThemselvesOnceEnoughAreRecorded) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  double heard = 0;
  runtime.on_progress([&](double launches) { heard = launches; });
  auto u = numbered(runtime, {700, 3});
  for (int step = 0; step < 1100; ++step) u = rolled(u);
  EXPECT_GE(heard, 512);
  EXPECT_EQ(sample(u, {{400, 2}}).get()[0], 2);
  EXPECT_EQ(heard, 1101);
}

TEST(Handles, ThatOutliveTheirRuntimeGiveAnError) {
  Array<double, 2> u;
  std::optional<Future<double>> total;
  {
    Runtime runtime(MPI_COMM_WORLD, quiet());
    u = numbered(runtime, {2, 2});
    total = sum(u);
  }
  EXPECT_EQ(total->get(), 2002);
  EXPECT_TRUE(throws<UsageError>("has ended", [&] { rolled(u); }));
}

void fail_on_last_cell(Array<double, 2>& u) {
  for_each_tile("fragile", update(u),
                [last = u.shape()[0] - 1](const Tile<2>& tile, View<double, 2>) {
                  if (tile.owned().contains({last, 0})) throw std::runtime_error("it broke");
                });
}

TEST(Errors, OfOneRankInAPassAreThrownOnAllAndEndTheRuntime) {
  Runtime runtime(MPI_COMM_WORLD, streaming(4));
  auto u = numbered(runtime, {100, 4});
  fail_on_last_cell(u);
  EXPECT_TRUE(throws<Error>("\"fragile\" failed: it broke", [&] { runtime.wait(); }));
  EXPECT_TRUE(throws<Error>("earlier error", [&] { rolled(u); }));
}

TEST(Errors, ThatNobodyWaitedForAreThrownAtTheEnd) {
  EXPECT_TRUE(throws<Error>("it broke", [] {
    Runtime runtime(MPI_COMM_WORLD, quiet());
    auto u = numbered(runtime, {100, 4});
    fail_on_last_cell(u);
    save_async(u, shared_folder() / "never.npy");
  }));
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_TRUE(std::filesystem::is_empty(shared_folder()));
}

TEST(Errors, OutsideAPassLeaveTheRuntimeUsable) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  EXPECT_TRUE(throws<FileError>("only here", [&] {
    runtime.agree([&] {
      if (runtime.rank() == runtime.ranks() - 1) throw FileError("only here");
    });
  }));
  EXPECT_EQ(sum(numbered(runtime, {2, 2})).get(), 2002);
}

TEST(Errors, NameRanksThatMadeDifferentCalls) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  if (runtime.ranks() == 1) GTEST_SKIP() << "one rank cannot disagree";
  const auto u = rolled(numbered(runtime, {50, 4}), runtime.rank() == 1 ? clamp : periodic);
  EXPECT_TRUE(throws<UsageError>("different calls", [&] { runtime.wait(); }));
}

}  // namespace
}  // namespace spillway::test
