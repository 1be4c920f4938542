// Arrays that are parts of a file with more axes.

#include <gtest/gtest.h>

#include <numeric>
#include <tuple>

#include "spillway/error.hpp"
#include "spillway/hdf5_file.hpp"
#include "spillway/stack_file.hpp"
#include "support/errors.hpp"
#include "support/world.hpp"

namespace spillway::test {
namespace {

std::vector<int> count_from(int first, int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

/// 4 x 5 cells that count from `first`.
Array<int, 2> slice_from(Runtime& runtime, int first) {
  return load_with<int>(runtime, Shape<2>{4, 5}, [first](const Box<2>& box, int* cells) {
    for (std::int64_t i = box.lo[0]; i < box.hi[0]; ++i) {
      for (std::int64_t j = box.lo[1]; j < box.hi[1]; ++j) {
        *cells++ = static_cast<int>(first + 5 * i + j);
      }
    }
  });
}

/// 2 x 3 x 4 x 5 cells that count from 0, written last part first.
void write_stack(Runtime& runtime, const std::filesystem::path& path) {
  StackFile file(runtime, path, {element_of<int>, {2, 3, 4, 5}});
  for (int part = 5; part >= 0; --part) {
    file.write(slice_from(runtime, 20 * part), {part / 3, part % 3});
  }
  runtime.wait();
  EXPECT_FALSE(std::filesystem::exists(path));
  file.commit();
}

TEST(Parts, LieInCOrderAndLoadOneByOne) {
  Runtime runtime(MPI_COMM_WORLD, streaming(1));
  write_stack(runtime, shared_folder() / "stack.raw");
  EXPECT_EQ(cells_in<int>(shared_folder() / "stack.raw"), count_from(0, 120));
  for (const char* name : {"stack.npy", "stack.h5"}) {
    const auto path = shared_folder() / name;
    write_stack(runtime, path);
    EXPECT_EQ(cells_of(load<int, 3>(runtime, path, {.index = {1}})), count_from(60, 60));
    EXPECT_EQ(cells_of(load<int, 2>(runtime, path, {.index = {1, 2}})), count_from(100, 20));
    EXPECT_EQ(cells_of(load<int, 1>(runtime, path, {.index = {0, 2, 1}})), count_from(45, 5));
    const auto rows = cells_of(load<std::array<double, 5>, 1>(runtime, path, {.index = {1, 0}}));
    EXPECT_EQ(rows.at(3), (std::array<double, 5>{75, 76, 77, 78, 79}));
  }
}

TEST(Parts, ABadIndexOfALoadIsExplained) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  const auto path = shared_folder() / "stack.npy";
  write_stack(runtime, path);
  const auto load_at = [&](const std::vector<std::int64_t>& index) {
    return [&, index] { std::ignore = load<int, 2>(runtime, path, {.index = index}); };
  };
  EXPECT_TRUE(
      throws<UsageError>("on axis 1 it must be at least 0 and less than 3", load_at({1, 3})));
  EXPECT_TRUE(throws<UsageError>("the index (-1, 0) is outside", load_at({-1, 0})));
  EXPECT_TRUE(throws<UsageError>("(2, 3, 4, 5): it has too many", load_at({0, 0, 0, 0, 0})));
  EXPECT_TRUE(throws<FileError>("the index (1) leaves 3 axes, not 2", load_at({1})));
  EXPECT_TRUE(throws<FileError>("leaves 1 axis, not 2", load_at({1, 1, 1})));
}

TEST(Parts, RanksThatNameDifferentOnesAreRefused) {
  const auto path = shared_folder() / "parts.npy";
  {
    Runtime runtime(MPI_COMM_WORLD, quiet());
    if (runtime.ranks() == 1) GTEST_SKIP() << "one rank cannot disagree";
    write_stack(runtime, path);
    EXPECT_TRUE(throws<UsageError>("load the part (1, 0)", [&] {
      std::ignore = load<int, 2>(runtime, path, {.index = {runtime.rank() % 2, 0}});
    }));
  }
  Runtime runtime(MPI_COMM_WORLD, quiet());
  StackFile file(runtime, shared_folder() / "mixed.npy", {element_of<int>, {2, 4, 5}});
  EXPECT_TRUE(throws<UsageError>(
      "write the part (1)", [&] { file.write(slice_from(runtime, 0), {runtime.rank() % 2}); }));
}

TEST(Parts, AStackAppearsOnlyWithEveryPartWrittenOnce) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  const auto path = shared_folder() / "stack.npy";
  StackFile file(runtime, path, {element_of<int>, {3, 2, 4, 5}});
  const auto slice = slice_from(runtime, 0);
  const Array<int, 3> pair(runtime, {2, 4, 5});
  const auto is_missing = [&](const std::string& part) {
    return throws<UsageError>(part + " of \"" + path.string() + "\" has not been written",
                              [&] { file.commit(); });
  };
  EXPECT_TRUE(throws<UsageError>("is outside", [&] { file.write(slice, {3, 0}); }));
  EXPECT_TRUE(throws<UsageError>("has the shape (4, 5), but the array has (5, 4)",
                                 [&] { file.write(Array<int, 2>(runtime, {5, 4}), {0, 0}); }));
  EXPECT_TRUE(throws<UsageError>("takes 20 values of int32, but the array has 20 of float32",
                                 [&] { file.write(Array<float, 2>(runtime, {4, 5}), {0, 0}); }));
  file.write(slice, {0, 1});
  EXPECT_TRUE(is_missing("(0, 0)"));
  file.write(Array<std::array<int, 5>, 1>(runtime, {4}), {0, 0});
  file.write(pair, {2});
  EXPECT_TRUE(is_missing("(1)"));
  EXPECT_TRUE(throws<UsageError>("twice", [&] { file.write(slice, {0, 1}); }));
  EXPECT_TRUE(throws<UsageError>("twice", [&] { file.write(slice, {2, 1}); }));
  EXPECT_TRUE(throws<UsageError>("twice", [&] { file.write(pair, {0}); }));
  file.write(slice, {1, 0});
  EXPECT_TRUE(is_missing("(1, 1)"));
  EXPECT_FALSE(std::filesystem::exists(path));
  file.write(slice, {1, 1});
  file.commit();
  EXPECT_EQ(cells_of(load<int, 2>(runtime, path, {.index = {1, 1}})), count_from(0, 20));
  EXPECT_TRUE(throws<UsageError>("after its commit", [&] { file.write(slice, {0, 0}); }));
}

TEST(Parts, FillADatasetAmongOthers) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  const auto path = shared_folder() / "several.h5";
  Hdf5File file(runtime, path, {{{"t", element_of<int>, {2}}, {"u", element_of<int>, {2, 4, 5}}}});
  file.write("t", std::vector{7, 8});
  file.write("u", slice_from(runtime, 20), {1});
  EXPECT_TRUE(throws<UsageError>("the part (0) of the dataset \"u\"", [&] { file.commit(); }));
  file.write("u", slice_from(runtime, 0), {0});
  file.commit();
  EXPECT_EQ(cells_of(load<int, 3>(runtime, path, {.dataset = "u"})), count_from(0, 40));
}

TEST(Parts, ADryRunCountsThemAndMakesNoFile) {
  Runtime dry(DryRun{}, quiet());
  write_stack(dry, shared_folder() / "stack.h5");
  EXPECT_EQ(dry.forecast().bytes_of_files, 2 * 120 * sizeof(int));
  EXPECT_TRUE(std::filesystem::is_empty(shared_folder()));
}

}  // namespace
}  // namespace spillway::test
