// Random programs, run by the library and by a naive interpreter side by side.
// SPILLWAY_TEST_SEEDS and SPILLWAY_TEST_FIRST_SEED choose which.

#include <gtest/gtest.h>

#include "runtime/random_mappings.hpp"

namespace spillway::test {
namespace {

/// From fewer cells than ranks to several times a ring, which on a GPU is 2 MiB.
template <int N>
Shape<N> some_shape(Dice& dice, bool large) {
  Shape<N> shape;
  const bool tiny = dice.one_in(3);
  constexpr std::array<int, 3> across{1, 70, 13};
  for (int axis = 1; axis < N; ++axis) {
    shape[axis] =
        tiny && !large ? dice.between(1, 4) : dice.between(across[N - 1] / 2, across[N - 1]);
  }
  // Rows that a GPU stages, over more than one block.
  if (N > 1 && !tiny && !large && dice.one_in(2)) shape[N - 1] = dice.between(32, 170);
  shape[0] = dice.between(1, 6);
  if (tiny && !large) return shape;
  shape[0] = 1;
  const int cells = large ? dice.between(1'100'000, 1'400'000) : dice.between(300, 30'000);
  if (large) shape[N - 1] *= N == 1 ? 1 : 8;
  shape[0] = cells / Box<N>{{}, shape}.volume() + 1;
  return shape;
}

Options some_options(Dice& dice, int axis, std::int64_t planes, bool large) {
  Options options = quiet();
  options.threads = dice.between(1, 3);
  if (!dice.one_in(4)) options.shuffle = dice.bits();
  if (!dice.one_in(3)) options.pass_launches = dice.between(1, 14);
  if (dice.one_in(8)) options.staging = false;
  if (dice.one_in(8)) options.check_bounds = true;
  if (axis == 1 && !dice.one_in(3)) options.stream_axis = 1;
  const int mode = dice.between(large ? 1 : 0, 4);
  // Under a budget some pages stay resident, if they are small enough.
  const bool budgeted = mode == 1 || mode == 2;
  if (budgeted) {
    options.device_memory = large ? dice.between(12, 30) * MiB : dice.between(16, 300) * KiB;
  }
  if (mode > 2) {
    options.tile_planes = std::max<std::int64_t>(planes / dice.between(3, 30), dice.between(1, 3));
  }
  const int host_units = std::max(dice.between(16, 200), 64);
  if (dice.one_in(budgeted ? 1 : 2)) options.host_memory = host_units * (large ? 32 * KiB : KiB);
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (dice.one_in(3)) {
    for (double& weight : options.weights.emplace(ranks)) weight = dice.between(1, 5);
  }
  if (!dice.one_in(4)) options.fuse = Fuse::on;
  // Late ghosts let more launches start on their interiors.
  if (dice.one_in(4)) options.slow_link = large ? 400 * MiB : 20 * MiB;
  if (ranks == 1 && dice.one_in(3))
    options.stand_in = dice.one_in(4) ? StandIn::rim : StandIn::ghosts;
  return options;
}

/// The least budget that a refusal names.
std::uint64_t budget_named(const std::string& refusal) {
  const std::size_t number =
      refusal.find("needs at least ") + std::string_view("needs at least ").size();
  return Budget::parse(refusal.substr(number, refusal.find(" of device memory") - number))
      .bytes_of(0);
}

/// More than any one of the launches above can need. None has over five arrays of four bytes, each
/// in a ring of three planes and its reach, with ghosts and padding around each plane.
template <int N>
std::uint64_t ample_budget(const Shape<N>& shape) {
  std::uint64_t plane = sizeof(Cell);
  for (int axis = 1; axis < N; ++axis) plane *= shape[axis] + (axis == N - 1 ? 16 : 8);
  const std::uint64_t rounding = on_gpu() ? 2 * MiB : 4 * KiB;
  return 5 * (7 * plane + rounding) + rounding;
}

template <template <int> class Program, int N>
void run_seed(int seed, bool large, Statistics& seen) {
  Dice dice(3 * seed + N);
  Shape<N> shape = some_shape<N>(dice, large);
  const int axis = N > 1 && dice.one_in(3) ? 1 : 0;
  std::swap(shape[0], shape[axis]);
  const int steps = dice.between(1, large ? 8 : 30);
  for (Options options = some_options(dice, axis, shape[axis], large);;) {
    Runtime runtime(MPI_COMM_WORLD, options);
    try {
      Program<N>(runtime, dice, shape).run(steps);
    } catch (const BudgetError& error) {
      if (std::string(error.what()).find("--device-memory") == std::string::npos) throw;
      // The same program runs again with just what it has asked for.
      const std::uint64_t needed = budget_named(error.what());
      ASSERT_GT(needed, runtime.info().device_budget) << error.what();
      // Whole lines and far corners can need whole arrays.
      constexpr bool maps = std::is_same_v<Program<N>, RandomMappings<N>>;
      const std::uint64_t whole = maps ? 64 * Box<N>{{}, shape}.volume() + 256 * KiB : 0;
      ASSERT_LE(needed, ample_budget(shape) + whole) << error.what();
      options.device_memory = needed;
      continue;
    }
    const Statistics totals = runtime.statistics();
    EXPECT_LE(totals.peak_device_bytes, options.device_memory.value_or(UINT64_MAX).bytes_of(0));
    EXPECT_LE(totals.peak_host_bytes, options.host_memory.value_or(UINT64_MAX).bytes_of(0));
    seen.bytes_to_scratch += totals.bytes_to_scratch;
    return;
  }
}

template <int N, template <int> class Program = RandomProgram>
void run_seeds(int count, bool large) {
  const int first = from_environment("SPILLWAY_TEST_FIRST_SEED", 0);
  Statistics seen;
  for (int seed = first; seed < first + count; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed) + " on " + std::to_string(N) + " axes");
    EXPECT_NO_THROW((run_seed<Program, N>(seed, large, seen)));
  }
  if (count >= 20) {
    EXPECT_GT(seen.bytes_to_scratch, 0U) << "no seed reached the scratch file";
  }
}

int seed_count() { return from_environment("SPILLWAY_TEST_SEEDS", on_gpu() ? 12 : 20); }

TEST(RandomChains, MatchTheInterpreterOnOneAxis) { run_seeds<1>(seed_count(), false); }
TEST(RandomChains, MatchTheInterpreterOnTwoAxes) { run_seeds<2>(seed_count(), false); }
TEST(RandomChains, MatchTheInterpreterOnThreeAxes) { run_seeds<3>(seed_count(), false); }

TEST(RandomMappings, MatchTheInterpreterOnOneAxis) {
  run_seeds<1, RandomMappings>(seed_count(), false);
}
TEST(RandomMappings, MatchTheInterpreterOnTwoAxes) {
  run_seeds<2, RandomMappings>(seed_count(), false);
}
TEST(RandomMappings, MatchTheInterpreterOnThreeAxes) {
  run_seeds<3, RandomMappings>(seed_count(), false);
}

TEST(RandomChains, MatchTheInterpreterOnArraysLargerThanAGpuRing) {
  if (!on_gpu()) GTEST_SKIP() << "the CPU's rings are so small that the other seeds wrap them";
  run_seeds<1>(seed_count() / 6, true);
  run_seeds<2>(seed_count() / 6, true);
  run_seeds<3>(seed_count() / 6, true);
  run_seeds<2, RandomMappings>(seed_count() / 6, true);
  run_seeds<3, RandomMappings>(seed_count() / 3, true);
}

}  // namespace
}  // namespace spillway::test
