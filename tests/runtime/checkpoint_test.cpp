#include "spillway/checkpoint.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <set>
#include <tuple>

#include "spillway/load.hpp"
#include "support/errors.hpp"
#include "support/world.hpp"

namespace spillway::test {
namespace {

/// Cells that count from `first`.
template <class T, int N>
Array<T, N> counting(Runtime& runtime, const Shape<N>& shape, T first) {
  std::vector<T> cells(Box<N>{{}, shape}.volume());
  std::iota(cells.begin(), cells.end(), first);
  const auto path = shared_folder() / ("from-" + std::to_string(first));
  OutputFile file(runtime, path, cells.size() * sizeof(T), {.replace = true});
  file.write(0, std::as_bytes(std::span(cells)));
  file.commit();
  return load_raw<T, N>(runtime, path, shape);
}

Checkpoint newest(Checkpoints& checkpoints) {
  auto found = checkpoints.resume();
  if (!found) throw std::logic_error("no checkpoint");
  return *found;
}

TEST(Checkpoints, GiveBackArraysAndStateOnOtherRanksAndBudgets) {
  const std::string state("any\0bytes\xff", 10);
  Runtime writer(MPI_COMM_WORLD, streaming(3));
  const auto u = counting<double, 3>(writer, {23, 31, 45}, 0.5);
  const auto flags = counting<std::uint8_t, 1>(writer, {1001}, 7);
  const Array<float, 2> nothing(writer, {0, 4});
  Checkpoints(writer, shared_folder() / "a/b", "a case")
      .write(12, {{"u", u}, {"flags", flags}, {"nothing", nothing}}, state);
  const auto expected = cells_of(u);
  const auto expected_flags = cells_of(flags);
  if (writer.rank() != 0) return;

  Runtime reader(MPI_COMM_SELF, quiet());
  Checkpoints kept(reader, shared_folder() / "a/b", "a case");
  const Checkpoint found = newest(kept);
  EXPECT_EQ(found.step(), 12);
  EXPECT_EQ(found.state(), state);
  const auto load_all = [&]<class T, int N>(const Array<T, N>& array) {
    save(array, shared_folder() / "back.raw", {.replace = true});
    return cells_in<T>(shared_folder() / "back.raw");
  };
  EXPECT_TRUE(load_all(found.load<double, 3>("u")) == expected);
  EXPECT_TRUE(load_all(found.load<std::uint8_t, 1>("flags")) == expected_flags);
  EXPECT_EQ((found.load<float, 2>("nothing").shape()), (Shape<2>{0, 4}));
  EXPECT_TRUE(
      throws<FileError>("has no array \"v\"", [&] { std::ignore = found.load<double, 3>("v"); }));
  EXPECT_TRUE(
      throws<FileError>("not as float32 on 3", [&] { std::ignore = found.load<float, 3>("u"); }));
}

TEST(Checkpoints, KeepTheNewestTwoAndLeaveOtherFilesAlone) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  const auto folder = shared_folder() / "kept";
  Checkpoints kept(runtime, folder, "");
  EXPECT_FALSE(kept.resume());
  runtime.agree([&] {
    if (runtime.rank() != 0) return;
    write_file(folder / "step-notes.txt", "mine");
    write_file(folder / "step-000000001.checkpoint.partial-abc", "left by a killed run");
  });
  const auto u = counting<int, 2>(runtime, {9, 9}, 0);
  for (const int step : {1, 2, 3}) kept.write(step, {{"u", u}});
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    names.insert(entry.path().filename());
  EXPECT_EQ(names, (std::set<std::string>{"step-000000002.checkpoint", "step-000000003.checkpoint",
                                          "step-notes.txt"}));
  EXPECT_TRUE(throws<UsageError>("different names", [&] { kept.write(4, {{"u", u}, {"u", u}}); }));
}

TEST(Checkpoints, AChangeToAnyByteFallsBackToThePreviousOne) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  Checkpoints kept(runtime, shared_folder(), "a case");
  const auto u = counting<std::int16_t, 1>(runtime, {9}, 1);
  kept.write(1, {{"u", u}});
  const auto path = kept.write(2, {{"u", u}}, "state");
  const std::string whole = read_file(path);
  for (std::size_t at = 0; at < whole.size(); at += runtime.ranks()) {
    std::string changed = whole;
    changed[at] ^= 4;
    runtime.wait();
    runtime.agree([&] {
      if (runtime.rank() == 0) write_file(path, changed);
    });
    EXPECT_EQ(newest(kept).step(), 1) << "byte " << at;
  }
}

}  // namespace
}  // namespace spillway::test
