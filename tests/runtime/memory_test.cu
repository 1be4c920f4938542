#include <gtest/gtest.h>

#include "runtime/kernels.hpp"
#include "support/errors.hpp"
#include "support/world.hpp"

namespace spillway::test {
namespace {

constexpr Layout slabs{.ranks = {0, 1}};
constexpr std::int64_t row_cells = 1000;
constexpr std::uint64_t row_bytes = row_cells * sizeof(double);

int world_size() {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  return ranks;
}

/// About 16 MiB on each rank, which is several of a GPU's rings.
Shape<2> large_shape() { return {2000 * world_size(), row_cells}; }
std::uint64_t large_bytes() { return large_shape()[0] * row_bytes; }

Options budgets(std::uint64_t device, std::uint64_t host) {
  Options options = quiet();
  options.device_memory = device;
  options.host_memory = host;
  options.weights = {1};  // Bytes are counted, and a busy machine could make boxes move.
  return options;
}

/// What `steps` steps on a stored array add to the statistics; peaks are those of the whole run.
Statistics roll_large_array(const Options& options, int steps, Edge edge,
                            const Layout& layout = slabs) {
  Runtime runtime(MPI_COMM_WORLD, options);
  auto u = numbered(runtime, large_shape(), layout);
  runtime.wait();
  const Statistics before = runtime.statistics();
  for (int step = 0; step < steps; ++step) u = rolled(u, edge);
  runtime.wait();
  Statistics added = runtime.statistics();
  added.passes -= before.passes;
  added.bytes_to_device -= before.bytes_to_device;
  added.bytes_from_device -= before.bytes_from_device;
  const std::int64_t last = large_shape()[0] - 1;
  EXPECT_EQ(sample(u, {{last, 7}}).get()[0], 1000 * (last - steps) + 7);
  return added;
}

TEST(Window, AChainOfStencilsMovesEachPlaneOnceEachWay) {
  Options options = budgets(8 * MiB, 64 * MiB);
  options.pass_launches = 20;
  options.tile_planes = 100;  // Then no page stays on the device.
  const Statistics run = roll_large_array(options, 20, clamp);
  const std::uint64_t ghosts = row_bytes * 2 * 20 * (world_size() - 1);
  EXPECT_EQ(run.passes, 1U);
  EXPECT_EQ(run.bytes_to_device, large_bytes() + ghosts);
  EXPECT_EQ(run.bytes_from_device, large_bytes());
  EXPECT_EQ(run.bytes_between_ranks, ghosts);
  EXPECT_LE(run.peak_device_bytes, 8 * MiB);
}

TEST(Window, ANewVersionTakesThePagesOfTheOneThatItReplaces) {
  Options options = budgets(8 * MiB, 24 * MiB);
  options.pass_launches = 5;
  EXPECT_EQ(roll_large_array(options, 15, periodic).bytes_to_scratch, 0U);
}

TEST(InCore, ArraysThatFitStayOnTheDevice) {
  Options options = budgets(64 * MiB, 64 * MiB);
  options.pass_launches = 2;
  const Statistics run = roll_large_array(options, 8, periodic);
  EXPECT_EQ(run.passes, 4U);
  EXPECT_EQ(run.bytes_to_device, run.bytes_between_ranks);
  EXPECT_EQ(run.bytes_from_device, run.bytes_between_ranks);
}

TEST(InCore, ArraysTakeTurnsWhenTheyFitOnlyOneAtATime) {
  Runtime runtime(MPI_COMM_WORLD, budgets(40 * MiB, 16 * MiB));
  std::array<Array<double, 2>, 3> arrays;
  for (auto& u : arrays) u = numbered(runtime, large_shape(), slabs);
  for (int round = 1; round <= 2; ++round) {
    for (auto& u : arrays) {
      u = rolled(u);
      EXPECT_EQ(sample(u, {{9, 9}}).get()[0], 1000 * (9 - round) + 9);
    }
  }
  EXPECT_LE(runtime.statistics().peak_device_bytes, 40 * MiB);
}

TEST(Scratch, TakesWhatTheHostCannotAndLeavesNoFile) {
  Options options = budgets(8 * MiB, 4 * MiB);
  options.scratch = shared_folder();
  Runtime runtime(MPI_COMM_WORLD, options);
  const auto u = numbered(runtime, large_shape(), slabs);
  runtime.wait();
  const Statistics run = runtime.statistics();
  EXPECT_GE(run.bytes_to_scratch, large_bytes() - (8 + 4) * MiB * world_size());
  EXPECT_GT(run.bytes_to_scratch, 0U);
  EXPECT_LE(run.peak_host_bytes, 4 * MiB);
  EXPECT_TRUE(std::filesystem::is_empty(shared_folder()));
  EXPECT_EQ(sample(rolled(u), {{1999, 999}}).get()[0], 1'998'999);
}

TEST(Scratch, IsRefusedToAnArrayThatForbidsItAndToWhatIsMadeFromIt) {
  Runtime runtime(MPI_COMM_WORLD, budgets(8 * MiB, 4 * MiB));
  const auto u = rolled(numbered(runtime, large_shape(), {.scratch = false}));
  EXPECT_TRUE(throws<BudgetError>("may not go to scratch", [&] { runtime.wait(); }));
  EXPECT_EQ(runtime.statistics().bytes_to_scratch, 0U);
}

struct FromBehind {
  SPILLWAY_HOST_DEVICE double operator()(const auto& u) const { return u(-1, 0, 0); }
};

TEST(Budget, TooSmallForOneWindowIsRefusedWithOneThatWorks) {
  const auto run = [](std::uint64_t budget) {
    Runtime runtime(MPI_COMM_WORLD, budgets(budget, 64 * MiB));
    Array<double, 3> u(runtime, {20 * world_size(), 10, 10'000}, {.ranks = {0, 1, 1}});
    u = map("roll", read(u, star<1>, periodic), FromBehind{});
    runtime.wait();
  };
  std::string complaint;
  try {
    run(4 * MiB);
  } catch (const BudgetError& error) {
    complaint = error.what();
  }
  const std::string lead = "\"roll\" needs at least ";
  EXPECT_TRUE(complaint.starts_with(lead)) << complaint;
  const std::uint64_t named = std::stoi(complaint.substr(lead.size())) * MiB;
  EXPECT_NO_THROW(run(named));
  EXPECT_THROW(run(named - MiB), BudgetError);
}

}  // namespace
}  // namespace spillway::test
