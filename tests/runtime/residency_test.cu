// What stays on the device and in memory when the arrays do not fit.

#include <gtest/gtest.h>

#include <atomic>

#include "runtime/kernels.hpp"
#include "support/world.hpp"

namespace spillway::test {
namespace {

using Plate = Array<double, 2>;

/// Much smaller arrays would be better served by a larger window than by resident pages.
std::uint64_t unit() { return on_gpu() ? 1024 * MiB : 32 * MiB; }

Shape<2> shape_of(double units) {
  return {static_cast<std::int64_t>(units * static_cast<double>(unit()) / 2048), 256};
}

Options one_unit_of_device(std::uint64_t host_units = 8) {
  Options options = quiet();
  options.device_memory = unit();
  options.host_memory = host_units * unit();
  return options;
}

Future<double> add(Plate& to, const Plate& from) {
  return max("add", update(to), read(from), SPILLWAY_KERNEL((double& a, double b) {
               a += b;
               return a;
             }));
}

void add_one(Plate& to) {
  std::ignore = max("add one", update(to), SPILLWAY_KERNEL((double& a) { return a += 1; })).get();
}

/// Like conjugate gradients, each of its passes would fit the device, and its arrays do not.
void take_turns(std::array<Plate, 4>& arrays, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    std::ignore = add(arrays[0], arrays[1]).get();
    std::ignore = add(arrays[2], arrays[3]).get();
  }
}

std::array<Plate, 4> four_plates(Runtime& runtime, double units) {
  std::array<Plate, 4> arrays;
  for (Plate& array : arrays) array = numbered(runtime, shape_of(units / 4));
  return arrays;
}

TEST(Residency, ALoopThatIsALittleTooLargeMovesLittleAndItsDryRunAgrees) {
  constexpr int rounds = 5;
  Runtime runtime(MPI_COMM_SELF, one_unit_of_device(2));
  auto arrays = four_plates(runtime, 1.2);
  take_turns(arrays, 3);
  const std::uint64_t before = runtime.statistics().bytes_to_device;
  take_turns(arrays, rounds);
  const std::uint64_t moved = runtime.statistics().bytes_to_device - before;
  EXPECT_GE(moved, rounds * 0.2 * unit());
  EXPECT_LE(moved, rounds * 0.5 * unit());  // The excess, and room for the window.
  EXPECT_LE(runtime.statistics().peak_device_bytes, unit());
  EXPECT_EQ(sample(arrays[2], {{300, 7}}).get()[0], (4 + rounds) * 300'007);

  Runtime dry(DryRun{}, one_unit_of_device(2));
  auto planned = four_plates(dry, 1.2);
  take_turns(planned, 3);
  const double told = dry.forecast().bytes_to_device;
  take_turns(planned, rounds);
  EXPECT_NEAR(dry.forecast().bytes_to_device - told, moved, 0.1 * moved);
}

TEST(Residency, WhatIsResidentTakesNoHostMemory) {
  Runtime runtime(MPI_COMM_SELF, one_unit_of_device(2));  // A quarter of it is for staging.
  auto u = numbered(runtime, shape_of(2));
  for (int step = 0; step < 3; ++step) add_one(u);
  EXPECT_EQ(runtime.statistics().bytes_to_scratch, 0U);
  EXPECT_LE(runtime.statistics().peak_host_bytes, 0.75 * 2 * unit());
  EXPECT_EQ(sample(u, {{5, 7}}).get()[0], 5010);
}

TEST(Residency, AnIdleArrayGivesWayToThoseInUse) {
  Runtime runtime(MPI_COMM_SELF, one_unit_of_device());
  const auto idle = numbered(runtime, shape_of(0.7));
  runtime.wait();
  auto u = numbered(runtime, shape_of(1.1));
  std::uint64_t before = 0;
  for (int step = 0; step < 24; ++step) {
    before = runtime.statistics().bytes_to_device;
    add_one(u);
  }
  EXPECT_LE(runtime.statistics().bytes_to_device - before, 0.5 * unit());
  EXPECT_EQ(sample(idle, {{5, 7}}).get()[0], 5007);
}

TEST(Residency, ALoopThatFitsStaysInCoreWhileItPilesUpResults) {
  Runtime runtime(MPI_COMM_SELF, one_unit_of_device());
  std::vector<Plate> kept;
  kept.push_back(numbered(runtime, shape_of(0.4)));
  for (int step = 0; step < 5; ++step) {
    kept.push_back(rolled(kept.back()));
    runtime.wait();
  }
  EXPECT_EQ(runtime.statistics().bytes_to_device, 0U);
}

/// Ones, from a reader that counts the cells that it is asked for.
Plate counted_ones(Runtime& runtime, const Shape<2>& shape, std::atomic<std::int64_t>& cells_read) {
  return load_with<double, 2>(runtime, shape, [&cells_read](const Box<2>& box, double* cells) {
    std::fill_n(cells, box.volume(), 1.0);
    cells_read += box.volume();
  });
}

TEST(Residency, AFileIsNotReadAgainWhileThereIsRoomForIt) {
  for (const bool waits : {false, true}) {
    Options options = one_unit_of_device();
    options.pass_launches = 1;
    Runtime runtime(MPI_COMM_SELF, options);
    std::atomic<std::int64_t> cells_read = 0;
    const Plate model = counted_ones(runtime, shape_of(1), cells_read);
    Plate u(model, model.shape());
    for (int step = 0; step < 5; ++step) {
      const auto largest = add(u, model);
      if (waits) std::ignore = largest.get();
    }
    EXPECT_EQ(sum(u).get(), 5 * u.size());
    // A program that waits has not yet shown, in its first pass, that it will read the file again.
    EXPECT_EQ(cells_read, (waits ? 2 : 1) * u.size());
  }
}

TEST(Residency, TheCopyOfAFileGivesWayToArraysThatHaveNoOtherHome) {
  Runtime runtime(MPI_COMM_SELF, one_unit_of_device(4));
  std::atomic<std::int64_t> cells_read = 0;
  const Plate model = counted_ones(runtime, shape_of(1.5), cells_read);
  for (int step = 0; step < 3; ++step) EXPECT_EQ(sum(model).get(), model.size());
  EXPECT_EQ(cells_read, 2 * model.size());
  const std::array others{rolled(model), rolled(model)};
  EXPECT_EQ(sum(model).get(), model.size());
  EXPECT_EQ(runtime.statistics().bytes_to_scratch, 0U);
  EXPECT_EQ(sum(others[1]).get(), model.size());
}

}  // namespace
}  // namespace spillway::test
