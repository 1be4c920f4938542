#include <gtest/gtest.h>

#include <complex>

#include "runtime/kernels.hpp"
#include "support/errors.hpp"
#include "support/world.hpp"

namespace spillway::test {
namespace {

namespace fs = std::filesystem;

fs::path file_with(Runtime& runtime, const std::string& content) {
  fs::path path = shared_folder() / "given.bin";
  runtime.wait();
  runtime.agree([&] {
    if (runtime.rank() == 0) write_file(path, content);
  });
  return path;
}

template <class T>
void expect_round_trip(Runtime& runtime) {
  std::string bytes(sizeof(T) * 35, '\0');
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    bytes[i] = static_cast<char>(std::is_same_v<T, bool> ? i % 2 : i);
  }
  const auto u = load_raw<T, 2>(runtime, file_with(runtime, bytes), {5, 7});
  for (const char* name : {"copy.npy", "copy.H5"}) {
    save(u, shared_folder() / name, {.replace = true});
    const FileInfo info = inspect(runtime, shared_folder() / name);
    EXPECT_EQ(info.element, element_of<T>);
    EXPECT_EQ(info.shape, (std::vector<std::int64_t>{5, 7}));
    save(load<T, 2>(runtime, shared_folder() / name), shared_folder() / "back.raw",
         {.replace = true});
    EXPECT_EQ(read_file(shared_folder() / "back.raw"), bytes)
        << name << " of " << info.element.name();
  }
}

TEST(Files, GiveTheNumbersOfACellALastAxisAndStillReadThemAsBytes) {
  using Cell = std::array<float, 8>;
  struct Fields {
    float values[8];
  };
  Runtime runtime(MPI_COMM_WORLD, quiet());
  std::vector<Cell> cells(6);
  for (int i = 0; i < 48; ++i) cells[i / 8][i % 8] = static_cast<float>(i);
  const fs::path raw =
      file_with(runtime, {reinterpret_cast<const char*>(cells.data()), 6 * sizeof(Cell)});
  for (const fs::path& path : {shared_folder() / "cells.npy", shared_folder() / "cells.h5"}) {
    save(load_raw<Cell, 2>(runtime, raw, {2, 3}), path);
    const FileInfo info = inspect(runtime, path);
    EXPECT_EQ(info.element, element_of<float>);
    EXPECT_EQ(info.shape, (std::vector<std::int64_t>{2, 3, 8}));
    EXPECT_EQ(cells_of(load<Cell, 2>(runtime, path)), cells);
    EXPECT_EQ(cells_of(load<Fields, 2>(runtime, path)).at(5).values[7], 47);
    // A struct is saved as the first release saved an array.
    save(load_raw<Fields, 2>(runtime, raw, {2, 3}), path, {.replace = true});
    EXPECT_EQ(inspect(runtime, path).element.name(), "void256");
    EXPECT_EQ(cells_of(load<Cell, 2>(runtime, path)), cells);
  }
}

TEST(Files, ThatArePackedKeepTheirStoredValuesWithAWarningUnlessUnpacked) {
  Options options = quiet();
  options.log = LogLevel::warning;
  Runtime runtime(MPI_COMM_WORLD, options);
  const fs::path path = shared_folder() / "packed.nc";
  const std::vector<std::int16_t> stored{4, -1, 6};
  Hdf5File file(
      runtime, path,
      {{{"T", element_of<std::int16_t>, {3}}},
       {{"T", "scale_factor", std::vector{0.5}}, {"T", "_FillValue", std::vector{-1.0}}}});
  file.write("T", stored);
  file.commit();
  const auto is_warned = [&](std::optional<bool> unpack) {
    testing::internal::CaptureStderr();
    EXPECT_EQ(cells_of(load<std::int16_t, 1>(runtime, path, {.unpack = unpack})), stored);
    return runtime.any(testing::internal::GetCapturedStderr().find("scale_factor, _FillValue") !=
                       std::string::npos);
  };
  EXPECT_TRUE(is_warned(std::nullopt));
  EXPECT_FALSE(is_warned(false));
  const std::vector<float> meant = cells_of(load<float, 1>(runtime, path, {.unpack = true}));
  EXPECT_TRUE(meant[0] == 2 && std::isnan(meant[1]) && meant[2] == 3);
  EXPECT_TRUE(throws<FileError>("unpacks to float or double", [&] {
    std::ignore = load<int, 1>(runtime, path, {.unpack = true});
  }));
}

TEST(Files, KeepEveryKindOfCellBitForBit) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  expect_round_trip<bool>(runtime);
  expect_round_trip<std::int16_t>(runtime);
  expect_round_trip<std::uint64_t>(runtime);
  expect_round_trip<float>(runtime);
  expect_round_trip<std::complex<double>>(runtime);
  expect_round_trip<std::array<char, 37>>(runtime);
}

TEST(Files, MayHoldNoCells) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  for (const char* name : {"empty.npy", "empty.h5"}) {
    save(rolled(numbered(runtime, {0, 5})), shared_folder() / name);
    EXPECT_EQ((load<double, 2>(runtime, shared_folder() / name).shape()), (Shape<2>{0, 5}));
  }
}

TEST(Save, MayReplaceTheFileThatIsStillBeingLoaded) {
  Runtime runtime(MPI_COMM_WORLD, streaming(3));
  const fs::path path = shared_folder() / "u.npy";
  save(numbered(runtime, {30, 4}), path);
  const auto old = load<double, 2>(runtime, path);
  EXPECT_TRUE(throws<FileError>("exists", [&] { save(rolled(old), path); }));
  save(rolled(old), path, {.replace = true});
  EXPECT_EQ(sample(load<double, 2>(runtime, path), {{5, 1}}).get()[0], 4001);
  EXPECT_EQ(sample(old, {{5, 1}}).get()[0], 5001);
}

TEST(Save, StreamsFromFileToFileWithoutStoringAnything) {
  const fs::path input = shared_folder() / "in.npy";
  Options options = quiet();
  options.host_memory = 256 * KiB;
  Runtime runtime(MPI_COMM_WORLD, options);
  save(numbered(runtime, {4000, 100}), input);
  const auto u = load<double, 2>(runtime, input);
  save(rolled(u), shared_folder() / "out.raw");
  EXPECT_EQ(cells_in<double>(shared_folder() / "out.raw")[3], 3'999'003);
  EXPECT_EQ(runtime.statistics().bytes_to_scratch, 0U);
  EXPECT_EQ(runtime.statistics().bytes_between_ranks, 0U);
}

TEST(Load, RefusesWhatItCannotReadWithoutLoss) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  const fs::path path = shared_folder() / "u.npy";
  save(numbered(runtime, {3, 4}), path);
  EXPECT_TRUE(throws<FileError>("float64, which cannot be read as float32",
                                [&] { std::ignore = load<float, 2>(runtime, path); }));
  EXPECT_TRUE(
      throws<FileError>("2 axes, not 3", [&] { std::ignore = load<double, 3>(runtime, path); }));
  EXPECT_TRUE(throws<FileError>("take 104", [&] {
    std::ignore = load_raw<double, 1>(runtime, path, {13}, {.offset = 128});
  }));
  EXPECT_TRUE(throws<FileError>(
      "truncated", [&] { std::ignore = load_records<int>(runtime, path, {.offset = 999}); }));
  EXPECT_EQ(cells_of(load_raw<double, 1>(runtime, path, {2}, {.offset = 136, .bytes = 16})),
            (std::vector{1.0, 2.0}));
}

TEST(Load, SeesASaveThatIsStillPending) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  const fs::path path = shared_folder() / "u.npy";
  save_async(numbered(runtime, {3, 4}), path);
  save_async(rolled(numbered(runtime, {30, 4})), path, {.replace = true});
  EXPECT_EQ(sample(load<double, 2>(runtime, path), {{0, 0}}).get()[0], 29'000);
}

TEST(Load, DoesNotLetRecordedLaunchesHoldManyFilesOpen) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  const fs::path path = shared_folder() / "u.npy";
  save(numbered(runtime, {2, 2}), path);
  const auto open_files = [] { return std::distance(fs::directory_iterator("/proc/self/fd"), {}); };
  const auto before = open_files();
  std::vector<Future<double>> sums;
  sums.reserve(200);
  while (sums.size() < 200) sums.push_back(sum(load<double, 2>(runtime, path)));
  EXPECT_LT(open_files(), before + 100);
  for (const auto& total : sums) EXPECT_EQ(total.get(), 2002);
}

TEST(Load, NoticesAFileThatChangesBeforeItIsRead) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  const auto data = load_records<char>(runtime, file_with(runtime, "0123456789"));
  file_with(runtime, "0123456789 and more");
  EXPECT_TRUE(throws<FileError>("was changed", [&] { cells_of(data.array); }));
}

using Three = std::array<char, 3>;
using Four = std::array<char, 4>;

Array<Four, 1> with_separators(const Array<Three, 1>& records) {
  return map("separate", read(records),
             SPILLWAY_KERNEL((const Three& in) { return Four{in[0], in[1], in[2], '|'}; }));
}

Hdf5Contents two_datasets() {
  return {.datasets = {{"a/pairs", element_of<std::int16_t>, {1, 2, 2, 2}},
                       {"a/b/plain", element_of<double>, {6}}},
          .attributes = {{"a", "name", "text"},
                         {"a/pairs", "counts", std::vector<std::int64_t>{3, -4}},
                         {"c/d", "time", std::vector{0.1}}}};
}

TEST(Hdf5File, HoldsDatasetsOfAnyShapeAndAttributes) {
  Runtime runtime(MPI_COMM_WORLD, streaming(1));
  const fs::path path = shared_folder() / "several.h5";
  const std::string numbers("\1\0\2\0\3\0\4\0\5\0\6\0\7\0\377\377", 16);
  Hdf5File file(runtime, path, two_datasets());
  file.write("a/b/plain", numbered(runtime, {2, 3}));
  file.write("a/pairs",
             load_raw<std::array<std::int16_t, 2>, 1>(runtime, file_with(runtime, numbers), {4}));
  file.commit();

  using Pair = std::array<float, 2>;
  EXPECT_EQ(cells_of(load<Pair, 2>(runtime, path, {.dataset = "a/pairs"})),
            (std::vector<Pair>{{1, 2}, {3, 4}, {5, 6}, {7, -1}}));
  EXPECT_EQ(cells_of(load<double, 1>(runtime, path, {.dataset = "a/b/plain"})),
            (std::vector<double>{0, 1, 2, 1000, 1001, 1002}));
  EXPECT_EQ(load_attribute(runtime, path, "a/pairs", "counts"), (std::vector<double>{3, -4}));
  EXPECT_EQ(load_attribute(runtime, path, "c/d", "time"), std::vector{0.1});
  EXPECT_FALSE(load_attribute(runtime, path, "e", "time"));
  EXPECT_TRUE(throws<FileError>("not a list",
                                [&] { std::ignore = load_attribute(runtime, path, "a", "name"); }));
  EXPECT_TRUE(throws<FileError>("a last axis of 3", [&] {
    std::ignore = load<std::array<float, 3>, 2>(runtime, path, {.dataset = "a/pairs"});
  }));
}

TEST(Hdf5File, RefusesWhatDoesNotMatchItsContents) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  Hdf5File file(runtime, shared_folder() / "several.h5", two_datasets());
  const auto six = numbered(runtime, {2, 3});
  EXPECT_TRUE(throws<UsageError>("no dataset", [&] { file.write("plain", six); }));
  EXPECT_TRUE(throws<UsageError>("takes 8 values of int16, but the array has 2 of float64",
                                 [&] { file.write("a/pairs", numbered(runtime, {1, 2})); }));
  file.write("a/b/plain", six);
  EXPECT_TRUE(throws<UsageError>("twice", [&] { file.write("a/b/plain", six); }));
  EXPECT_TRUE(throws<UsageError>("has not been written", [&] { file.commit(); }));
  EXPECT_FALSE(fs::exists(shared_folder() / "several.h5"));
}

TEST(OutputFile, JoinsAHeaderAndRecordsOfAnotherSizeWithAShortLastOne) {
  Runtime runtime(MPI_COMM_WORLD, streaming(1));
  const auto data = load_records<Three>(runtime, file_with(runtime, "..abcdefgh"), {.offset = 2});
  EXPECT_EQ(data.bytes, 8U);
  OutputFile file(runtime, shared_folder() / "joined", 13);
  file.write(0, std::as_bytes(std::span(std::string_view("> "))));
  file.write(2, with_separators(data.array), 11);
  EXPECT_TRUE(throws<UsageError>("do not fit", [&] { file.write(5, data.array); }));
  file.commit();
  EXPECT_EQ(read_file(shared_folder() / "joined"), std::string("> abc|def|gh\0", 13));
  EXPECT_TRUE(throws<UsageError>("after its commit", [&] { file.commit(); }));
}

TEST(OutputFile, LeavesNothingIfTheCommitIsWithheld) {
  Runtime runtime(MPI_COMM_WORLD, streaming(4));
  {
    const auto u = numbered(runtime, {20, 2});
    OutputFile file(runtime, shared_folder() / "withheld", 320);
    file.write(0, u);
    EXPECT_EQ(max(u).get(), 19'001);
  }
  runtime.wait();
  EXPECT_TRUE(fs::is_empty(shared_folder()));
}

}  // namespace
}  // namespace spillway::test
