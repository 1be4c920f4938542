#include <gtest/gtest.h>

#include <array>
#include <numeric>

#include "spillway/spillway.h"
#include "support/world.hpp"

namespace spillway::test {
namespace {

testing::AssertionResult fails(int wanted, const std::string& part, int status) {
  if (status == wanted && std::string(spillway_error()).find(part) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "status " << status << ": " << spillway_error();
}

testing::AssertionResult refuses(const std::string& part, int status) {
  return fails(SPILLWAY_USAGE_ERROR, part, status);
}

#define EXPECT_OK(call) EXPECT_EQ(call, SPILLWAY_OK) << spillway_error()

/// An array of 30 x 20 integers, numbered from -100, on a runtime that streams.
class CInterface : public testing::Test {
 public:
  void start(const std::string& flags) {
    EXPECT_OK(
        spillway_start(MPI_COMM_WORLD, ("--tile-planes 4 --log=quiet " + flags).c_str(), &runtime));
    EXPECT_OK(spillway_create(runtime, SPILLWAY_INT32, 2, all.hi, nullptr, &u));
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    std::iota(cells.begin(), cells.end(), -100);
    EXPECT_OK(spillway_import(u, cells.data(), rank == 0 ? &all : nullptr, nullptr));
  }

  spillway_runtime* runtime = nullptr;
  spillway_array* u = nullptr;
  spillway_future* future = nullptr;
  spillway_box all{{}, {30, 20}};
  std::array<std::int32_t, 600> cells{};

 protected:
  void TearDown() override {
    spillway_destroy(u);
    EXPECT_OK(spillway_finish(runtime));
  }
};

TEST_F(CInterface, ReducesAndReadsBack) {
  start("");
  const std::array reductions{spillway_sum, spillway_min, spillway_max};
  const std::array<std::int64_t, 3> expected{399 * 300, -100, 499};
  for (int i = 0; i < 3; ++i) {
    std::int64_t result = 0;
    EXPECT_OK(reductions[i](u, &future));
    EXPECT_OK(spillway_get_integer(future, &result));
    EXPECT_EQ(result, expected[i]);
  }
  EXPECT_OK(spillway_sum(u, &future));
  EXPECT_OK(spillway_get(future, 1, nullptr));
  EXPECT_OK(spillway_fetch(u, &all, nullptr, nullptr));
  const std::array<std::int64_t, 2> step{29, 7};
  std::array<std::int32_t, 6> some{};
  EXPECT_OK(spillway_fetch(u, &all, step.data(), some.data()));
  EXPECT_EQ(some, (std::array{-100, -93, -86, 480, 487, 494}));
}

TEST_F(CInterface, SavesAndLoads) {
  start("");
  const std::string npy = shared_folder() / "u.npy";
  const std::string raw = shared_folder() / "u.raw";
  EXPECT_OK(spillway_save(u, raw.c_str(), 0, &future));
  EXPECT_OK(spillway_save(u, npy.c_str(), 0, nullptr));
  EXPECT_OK(spillway_get(future, 0, nullptr));
  EXPECT_TRUE(fails(SPILLWAY_FILE_ERROR, "u.npy", spillway_save(u, npy.c_str(), 0, nullptr)));

  spillway_array* wide = nullptr;
  spillway_array* same = nullptr;
  EXPECT_OK(spillway_load(runtime, SPILLWAY_FLOAT64, 2, npy.c_str(), nullptr, nullptr, &wide));
  EXPECT_OK(spillway_load_raw(runtime, SPILLWAY_INT32, 2, all.hi, raw.c_str(), nullptr, &same));
  double squares = 0;
  EXPECT_OK(spillway_dot(wide, wide, &future));
  EXPECT_OK(spillway_get(future, 1, &squares));
  EXPECT_EQ(squares, std::inner_product(cells.begin(), cells.end(), cells.begin(), 0.0));
  EXPECT_TRUE(refuses("one floating-point type", spillway_dot(wide, same, &future)));
  spillway_box domain{};
  std::array<std::int32_t, 600> exported{};
  EXPECT_OK(spillway_boxes(same, &domain, nullptr));
  EXPECT_OK(spillway_export(same, exported.data(), &domain, nullptr));
  EXPECT_EQ(exported, cells);
  spillway_destroy(wide);
  spillway_destroy(same);
}

/// Adds the context to the cell below and to the left, and counts the cells.
int shift_and_count(const spillway_tile* tile) {
  const auto* from = static_cast<const std::int32_t*>(tile->cells[0]) - tile->stride[0] - 1;
  for (std::int64_t i = 0; i < tile->box.hi[0] - tile->box.lo[0]; ++i) {
    for (std::int64_t j = 0; j < tile->box.hi[1] - tile->box.lo[1]; ++j) {
      static_cast<std::int32_t*>(tile->cells[1])[i * tile->stride[0] + j] =
          from[i * tile->stride[0] + j] + *static_cast<const int*>(tile->context);
    }
  }
  const spillway_box& owned = tile->owned;
  tile->sums[1] += static_cast<double>((owned.hi[0] - owned.lo[0]) * (owned.hi[1] - owned.lo[1]));
  return 0;
}

TEST_F(CInterface, RunsCallbacksWithEdgesACopiedContextAndSums) {
  start("--device cpu");
  const std::array<spillway_access, 2> accesses{
      {{u, SPILLWAY_READ, 1, {{}, {SPILLWAY_CONSTANT, SPILLWAY_CLAMP}}, {{}, {-7, 0}}},
       {u, SPILLWAY_WRITE, 0, {}, {}}}};
  std::vector added{1000};
  const spillway_kernel kernel{shift_and_count, nullptr, added.data(), sizeof(int), 0, 0, 2};
  EXPECT_OK(spillway_for_each_tile("shift", 2, accesses.data(), &kernel, nullptr, &future));
  added[0] = 0;
  std::array<double, 2> sums{};
  EXPECT_OK(spillway_get(future, 2, sums.data()));
  EXPECT_EQ(sums, (std::array{0.0, 600.0}));
  std::array<std::int32_t, 600> shifted{};
  EXPECT_OK(spillway_export(u, shifted.data(), &all, nullptr));
  for (int i = 0; i < 600; ++i) {
    EXPECT_EQ(shifted[i], 1000 + (i % 20 == 0 ? -7 : cells[(i + 600 - 21) % 600]));
  }
}

TEST_F(CInterface, CutsTilesAlongAxisOneOnlyWhereThatIsAllowed) {
  start("--device cpu --stream-axis 1 --tile-planes 1");
  const spillway_access access{u, SPILLWAY_READ, 0, {}, {}};
  const spillway_callback count_by_shape = [](const spillway_tile* tile) {
    tile->sums[tile->box.hi[0] - tile->box.lo[0] > 1 ? 1 : 0] += 1;
    return 0;
  };
  const spillway_kernel kernel{count_by_shape, nullptr, nullptr, 0, 0, 0, 2};
  std::array<double, 2> rows_and_columns{};
  EXPECT_OK(spillway_for_each_tile("count", 1, &access, &kernel, nullptr, &future));
  EXPECT_OK(spillway_get(future, 2, rows_and_columns.data()));
  EXPECT_EQ(rows_and_columns[1], 0);
  EXPECT_OK(spillway_for_each_tile_any_axis("count", 1, &access, &kernel, nullptr, &future));
  EXPECT_OK(spillway_get(future, 2, rows_and_columns.data()));
  EXPECT_EQ(rows_and_columns[0], 0);
}

TEST_F(CInterface, NamesWrongArgumentsAndFailedCallbacks) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  EXPECT_TRUE(refuses("--devise",
                      spillway_start(MPI_COMM_WORLD, rank == 0 ? "--devise cpu" : "", &runtime)));
  start("--device-memory \"1.5 GB\"");
  EXPECT_TRUE(
      refuses("1 to 3 axes", spillway_create(runtime, SPILLWAY_UINT8, 4, all.hi, nullptr, &u)));
  EXPECT_TRUE(refuses("number 9", spillway_create(runtime, 9, 2, all.hi, nullptr, &u)));
  EXPECT_TRUE(refuses("array is NULL", spillway_sum(nullptr, &future)));

  spillway_kernel kernel{};
  const auto launch = [&](const spillway_access& access) {
    return spillway_for_each_tile("bad", 1, &access, &kernel, nullptr, nullptr);
  };
  const spillway_access update{u, SPILLWAY_UPDATE, 0, {}, {}};
  EXPECT_TRUE(refuses(spillway_gpu(runtime) < 0 ? "no on_cpu" : "no on_gpu", launch(update)));
  kernel.on_cpu = kernel.on_gpu = [](const spillway_tile*) { return 42; };
  EXPECT_TRUE(refuses("a reach of 1", launch({u, SPILLWAY_WRITE, 1, {}, {}})));
  EXPECT_TRUE(refuses("on both faces", launch({u, SPILLWAY_READ, 1, {{SPILLWAY_CLAMP}}, {}})));
  EXPECT_TRUE(
      refuses("cannot hold", launch({u, SPILLWAY_READ, 1, {{SPILLWAY_CONSTANT}}, {{0.5}}})));
  EXPECT_OK(launch(update));
  EXPECT_TRUE(fails(SPILLWAY_OTHER_ERROR, "\"bad\" failed: its callback returned 42",
                    spillway_wait(runtime)));
}

}  // namespace
}  // namespace spillway::test
