// A dry run's forecast, against a real run and against sums by hand.

#include <gtest/gtest.h>

#include "runtime/kernels.hpp"
#include "support/errors.hpp"
#include "support/world.hpp"

namespace spillway::test {
namespace {

Options with_budget(std::uint64_t device_memory) {
  Options options = quiet();
  options.device = DeviceKind::cpu;  // A GPU rounds such small buffers up too far.
  options.device_memory = device_memory;
  return options;
}

/// Steps an array, and keeps a copy of it after every step.
std::vector<Array<double, 2>> snapshots(Runtime& runtime, const Shape<2>& shape, int count) {
  std::vector<Array<double, 2>> kept;
  kept.push_back(numbered(runtime, shape));
  while (std::ssize(kept) < count) {
    kept.push_back(rolled(kept.back(), clamp));
    runtime.wait();
  }
  return kept;
}

void steps(Runtime& runtime, const Shape<2>& shape, int count) {
  auto u = numbered(runtime, shape);
  for (int step = 0; step < count; ++step) u = rolled(u);
  runtime.wait();
}

TEST(DryRun, CountsWhatTheRealRunMoves) {
  Options options = with_budget(MiB);
  options.pass_launches = 10;
  Runtime real(MPI_COMM_SELF, options);
  steps(real, {4000, 125}, 29);
  const Statistics seen = real.statistics();
  Runtime dry(DryRun{}, options);
  steps(dry, {4000, 125}, 29);
  const Forecast told = dry.forecast();
  EXPECT_EQ(told.passes, seen.passes);
  EXPECT_DOUBLE_EQ(told.bytes_to_device, seen.bytes_to_device);
  EXPECT_EQ(told.bytes_from_device, seen.bytes_from_device);
  EXPECT_EQ(dry.statistics().peak_device_bytes, 0U);
  EXPECT_TRUE(throws<UsageError>("only a dry run", [&] { std::ignore = real.forecast(); }));
}

TEST(DryRun, HoldsWhatTheRealRunHolds) {
  // Arrays of 1 MiB are streamed under the first budget, and pushed out one by one under the
  // second.
  for (const std::uint64_t budget : {MiB / 2, 5 * MiB}) {
    Options options = with_budget(budget);
    options.host_memory = 8 * MiB;
    Runtime real(MPI_COMM_SELF, options);
    std::ignore = snapshots(real, {512, 256}, 20);
    const Statistics seen = real.statistics();
    Runtime dry(DryRun{}, options);
    std::ignore = snapshots(dry, {512, 256}, 20);
    const Forecast told = dry.forecast();
    EXPECT_GE(seen.bytes_to_scratch, 8 * MiB);
    EXPECT_EQ(told.scratch_bytes, seen.bytes_to_scratch);
    EXPECT_EQ(told.bytes_from_device, seen.bytes_from_device);
    EXPECT_NEAR(told.device_bytes, seen.peak_device_bytes, 0.1 * budget);
  }
}

TEST(DryRun, FindsRoomForAHundredSnapshotsOf32GiB) {
  Options options = quiet();
  options.host_memory = 1024 * GiB;
  Runtime dry(DryRun{.gpu = "h100"}, options);
  const auto kept = snapshots(dry, {1 << 16, 1 << 16}, 100);
  const Forecast told = dry.forecast();
  EXPECT_NEAR(told.host_bytes, 1024 * GiB, GiB);
  EXPECT_EQ(told.host_bytes + told.scratch_bytes, 98 * 32 * GiB);  // Two stay on the GPU.
}

/// The seconds that 200 more steps on 2^30 doubles are said to take on an H100.
double seconds_on_an_h100(const Options& options) {
  const auto seconds = [&](int count) {
    Runtime dry(DryRun{.gpu = "h100"}, options);
    steps(dry, {1 << 15, 1 << 15}, count);
    return dry.forecast().seconds;
  };
  return seconds(400) - seconds(200);
}

TEST(DryRun, PredictsTheTimeOfTheTierThatBindsARun) {
  // A step reads and writes 8 GiB. An H100 copies 2.8 TB/s in a stencil, of the 3.35 on its sheet.
  Options unfused = quiet();
  unfused.fuse = Fuse::off;
  EXPECT_NEAR(seconds_on_an_h100(unfused) / (200 * 16.0 * GiB / 2.8e12), 1, 0.05);
  // Fused, it takes about 1,050 G cell-steps in a second.
  EXPECT_NEAR(seconds_on_an_h100(quiet()) / (200.0 * GiB / 1050e9), 1, 0.15);
  // With a pass for each step, the 6 GiB that do not fit cross the bus each time, at 25 to 30 GB/s
  // each way.
  Options streamed = unfused;
  streamed.device_memory = 2 * GiB;
  streamed.pass_launches = 1;
  EXPECT_NEAR(seconds_on_an_h100(streamed) / (200 * 6.0 * GiB / 27.5e9), 1, 0.1);
  // Long passes hide the bus.
  streamed.pass_launches.reset();
  EXPECT_LT(seconds_on_an_h100(streamed), 1.3 * seconds_on_an_h100(unfused));
}

}  // namespace
}  // namespace spillway::test
