#include <gtest/gtest.h>

#include <thread>

#include "runtime/kernels.hpp"
#include "support/errors.hpp"
#include "support/world.hpp"

namespace spillway::test {
namespace {

int of_world(int (*ask)(MPI_Comm, int*)) {
  int answer = 0;
  ask(MPI_COMM_WORLD, &answer);
  return answer;
}

void expect_rolled(const Array<double, 2>& u, std::int64_t steps) {
  const std::vector<double> cells = cells_of(u);
  const std::int64_t rows = u.shape()[0];
  std::int64_t wrong = 0;
  for (std::int64_t i = 0; i < u.size(); ++i) {
    const std::int64_t row = (i / u.shape()[1] + rows - steps) % rows;
    wrong += cells[i] != Numbering{}({row, i % u.shape()[1]}) ? 1 : 0;
  }
  EXPECT_EQ(wrong, 0);
}

/// The cells that this rank owns, after `seconds_a_cell` of being busy with each.
std::int64_t visit(Runtime& runtime, Array<double, 2>& u, double seconds_a_cell = 0) {
  const auto owned = std::make_shared<std::int64_t>(0);
  for_each_tile("visit", update(u), [=](const Tile<2>& tile, View<double, 2>) {
    *owned += tile.owned().volume();
    std::this_thread::sleep_for(
        std::chrono::duration<double>(seconds_a_cell * static_cast<double>(tile.box().volume())));
  });
  runtime.wait();
  return *owned;
}

TEST(UnequalRanks, WeightsFixTheBoxes) {
  const int ranks = of_world(MPI_Comm_size);
  Options options = quiet();
  options.weights = std::vector<double>(ranks, 1);
  options.weights->front() = 3;
  Runtime runtime(MPI_COMM_WORLD, options);
  auto u = numbered(runtime, {100 * (ranks + 2), 20});
  for (int step = 0; step < 9; ++step) u = rolled(u);
  EXPECT_EQ(visit(runtime, u), runtime.rank() == 0 ? 6000 : 2000);
  expect_rolled(u, 9);
}

TEST(UnequalRanks, ASmallBudgetGetsASmallBoxAndStaysInCore) {
  const int ranks = of_world(MPI_Comm_size);
  if (ranks == 1) GTEST_SKIP() << "it takes two ranks";
  Options options = quiet();
  options.device_memory = of_world(MPI_Comm_rank) == 0 ? 16 * MiB : 96 * MiB;
  Runtime runtime(MPI_COMM_WORLD, options);
  auto u = numbered(runtime, {1500 * ranks, 1000});
  int steps = 0;
  const auto rolls_in_core = [&] {
    const std::uint64_t before = runtime.statistics().bytes_from_device;
    for (int step = 0; step < 8; ++step, ++steps) u = rolled(u);
    runtime.wait();
    return runtime.statistics().bytes_from_device - before < u.size() * sizeof(double) / 10;
  };
  const auto expect_small_box = [&](double seconds_a_cell) {
    const std::int64_t owned = visit(runtime, u, seconds_a_cell);
    EXPECT_TRUE(runtime.rank() > 0 || owned < 1'000'000) << owned;
  };
  // On a busy machine the other ranks trade cells by speed, which downloads them too.
  bool in_core = false;
  while (!in_core && steps < 160) in_core = rolls_in_core();
  EXPECT_TRUE(in_core);
  // These passes would fit even boxes, and the first is long enough to tell speeds.
  expect_small_box(2e-7);
  rolls_in_core();
  expect_small_box(0);
  expect_rolled(u, steps);
}

TEST(UnequalRanks, ASlowRankSoonGetsFewerCells) {
  const int ranks = of_world(MPI_Comm_size);
  if (ranks == 1) GTEST_SKIP() << "it takes two ranks";
  Options options = quiet();
  options.device = DeviceKind::cpu;  // There a callback's time is the device's.
  Runtime runtime(MPI_COMM_WORLD, options);
  auto u = numbered(runtime, {100 * ranks, 10});
  const auto bystander = numbered(runtime, {100 * ranks + 1, 10});
  std::int64_t owned = 0;
  for (int step = 0; step < 3; ++step) {
    u = rolled(u);
    owned = visit(runtime, u, runtime.rank() == 0 ? 3e-4 : 1e-4);
  }
  EXPECT_EQ(owned < 800, runtime.rank() == 0) << owned;
  expect_rolled(u, 3);
  expect_rolled(bystander, 0);
}

TEST(UnequalRanks, AFastRankGetsNoWiderPlanesThanItsWindowHolds) {
  if (of_world(MPI_Comm_size) != 2) GTEST_SKIP() << "its sizes are for two ranks";
  Options options = quiet();
  options.device = DeviceKind::cpu;
  options.device_memory = 11 * MiB;
  Runtime runtime(MPI_COMM_WORLD, options);
  auto u = numbered(runtime, {24, 400'000});
  std::int64_t owned = 0;
  for (int step = 0; step < 3; ++step) {
    u = rolled(u);
    owned = visit(runtime, u, runtime.rank() == 0 ? 1e-7 : 0);
  }
  EXPECT_LT(owned, 0.7 * static_cast<double>(u.size()));
  expect_rolled(u, 3);
}

Array<double, 2> extra(const Array<double, 2>& u) {
  return map("extra", read(u, star<1>, Edge(periodic)), FromBelow{});
}

TEST(DifferentCalls, AreNamedByTheFirstThatDiffers) {
  const int last = of_world(MPI_Comm_size) - 1;
  if (last == 0) GTEST_SKIP() << "it takes two ranks";
  const auto differ = [&](const std::function<void(Runtime&, Array<double, 2>&)>& odd) {
    Runtime runtime(MPI_COMM_WORLD, quiet());
    auto u = rolled(numbered(runtime, {64, 8}));
    if (runtime.rank() == last) odd(runtime, u);
    u = rolled(u);
    runtime.wait();
  };
  const std::string other = "\nrank " + std::to_string(last) + ": ";
  EXPECT_TRUE(throws<UsageError>(other + "\"extra\"",
                                 [&] { differ([](Runtime&, auto& u) { u = extra(u); }); }));
  EXPECT_TRUE(throws<UsageError>(other + "ask for statistics", [&] {
    differ([](Runtime& runtime, auto&) { std::ignore = runtime.statistics(); });
  }));
}

}  // namespace
}  // namespace spillway::test
