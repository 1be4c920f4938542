// Arrays that are read and written in chunks.

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <numeric>
#include <thread>
#include <tuple>

#include "base/box.hpp"
#include "spillway/spillway.hpp"
#include "support/errors.hpp"
#include "support/world.hpp"

namespace spillway::test {
namespace {

using Volume = Array<std::int32_t, 3>;

/// Brings each cell the one from across its lower corner.
struct FromCorner {
  SPILLWAY_HOST_DEVICE std::int32_t operator()(const auto& u) const { return u(-1, -1, -1); }
};

/// A format in chunks whose cells hold their places in C order, and which counts this rank's calls.
class ChunkedFormat {
 public:
  ChunkedFormat(const Shape<3>& array, const Shape<3>& block)
      : shape(array),
        chunk(block),
        chunks_(detail::split({{}, array}, block)),
        reads_(chunks_.size()),
        writes_(chunks_.size()) {}

  Volume load(Runtime& runtime, const Layout& layout = {}) {
    const auto reader = [this](const Box<3>& box, std::int32_t* cells) {
      count(reads_, box);
      std::ranges::copy(cells_in(box, 0), cells);
    };
    return load_with<std::int32_t>(runtime, shape, reader, {.chunk = chunk, .layout = layout});
  }

  /// It expects cells that have come `steps` times from across their corners.
  auto writer(int steps) {
    return [this, steps](const Box<3>& box, const std::int32_t* cells) {
      count(writes_, box);
      EXPECT_TRUE(std::ranges::equal(cells_in(box, steps), std::span(cells, box.volume())));
    };
  }

  [[nodiscard]] std::vector<std::int32_t> cells_in(const Box<3>& box, int steps) const {
    const auto from = [&](std::int64_t i, int axis) {
      return (i + steps * (shape[axis] - 1)) % shape[axis];
    };
    std::vector<std::int32_t> cells;
    for (std::int64_t i = box.lo[0]; i < box.hi[0]; ++i) {
      for (std::int64_t j = box.lo[1]; j < box.hi[1]; ++j) {
        for (std::int64_t k = box.lo[2]; k < box.hi[2]; ++k) {
          cells.push_back(static_cast<std::int32_t>(
              (from(i, 0) * shape[1] + from(j, 1)) * shape[2] + from(k, 2)));
        }
      }
    }
    return cells;
  }

  /// The most that any rank has read any chunk since the last call.
  int most_reads() {
    int most = std::ranges::max(reads_);
    std::ranges::fill(reads_, 0);
    MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return most;
  }

  [[nodiscard]] int all_reads() const {
    int all = std::reduce(reads_.begin(), reads_.end());
    MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return all;
  }

  /// True if all ranks together have written each chunk so many times.
  [[nodiscard]] bool each_written(int times) const {
    std::vector<int> all = writes_;
    MPI_Allreduce(MPI_IN_PLACE, all.data(), static_cast<int>(all.size()), MPI_INT, MPI_SUM,
                  MPI_COMM_WORLD);
    return std::ranges::count(all, times) == std::ssize(all);
  }

  Shape<3> shape;
  Shape<3> chunk;

 private:
  void count(std::vector<int>& calls, const Box<3>& box) {
    const auto place = static_cast<std::size_t>(std::ranges::find(chunks_, box) - chunks_.begin());
    const std::scoped_lock lock(mutex_);
    ++calls.at(place);  // A box that is no whole chunk throws.
  }

  std::vector<Box<3>> chunks_;
  std::mutex mutex_;
  std::vector<int> reads_;
  std::vector<int> writes_;
};

Volume from_corner(const Volume& u) {
  return map("slide", read(u, box<1>, periodic), FromCorner{});
}

Options streaming_along(int axis, std::uint64_t host_bytes = 64 * MiB) {
  Options options = streaming(2);
  options.stream_axis = axis;
  options.host_memory = host_bytes;
  return options;
}

/// One step of a periodic stencil from chunks to chunks.
Statistics slide_between(ChunkedFormat& from, ChunkedFormat& to, const Options& options,
                         const Layout& layout = {}) {
  Runtime runtime(MPI_COMM_WORLD, options);
  Volume u = from.load(runtime, layout);
  u = from_corner(u);
  save_with(std::move(u), to.writer(1), {.chunk = to.chunk});
  EXPECT_TRUE(to.each_written(1));
  return runtime.statistics();
}

TEST(Chunks, AreReadOnceOnEachRankAndWrittenOnceOnOne) {
  const Shape<3> shape{23, 19, 17};
  const std::vector<Shape<3>> chunks{{5, 4, 6}, {1, 19, 17}, {99, 3, 2}, {23, 19, 17}};
  for (const Options& options : {quiet(), streaming_along(0), streaming_along(1)}) {
    for (const Layout& layout : {Layout{}, Layout{.ranks = {1, 0, 0}}}) {
      for (std::size_t i = 0; i < chunks.size(); ++i) {
        ChunkedFormat from(shape, chunks[i]);
        ChunkedFormat to(shape, chunks[(i + 1) % chunks.size()]);
        slide_between(from, to, options, layout);
        EXPECT_EQ(from.most_reads(), 1) << "chunks of the shape " << i;
      }
    }
  }
}

TEST(Chunks, StreamThroughAHostBudgetFarBelowTheArray) {
  constexpr std::uint64_t budget = 512 * KiB;
  for (const int axis : {0, 1}) {
    Shape<3> shape{32, 32, 30};
    shape[axis] = 2000;  // 7.3 MiB in all, and 30 KiB in a row of chunks.
    Layout slabs{.ranks = {1, 1, 1}};
    slabs.ranks[axis] = 0;
    ChunkedFormat from(shape, {8, 8, 16});
    ChunkedFormat to(shape, {7, 7, 30});
    Options options = streaming_along(axis, budget);
    options.tile_planes = 5;
    const Statistics statistics = slide_between(from, to, options, slabs);
    EXPECT_EQ(from.most_reads(), 1);
    EXPECT_EQ(statistics.passes, 1U);
    EXPECT_EQ(statistics.bytes_to_scratch, 0U);
    EXPECT_LE(statistics.peak_host_bytes, budget);
    EXPECT_GE(statistics.peak_host_bytes, 60 * KiB);
  }
}

TEST(Chunks, OfOnePlaneEachAreProjectedInTheirOrder) {
  ChunkedFormat stack({200, 96, 96}, {1, 96, 96});
  Options options = streaming(2);
  options.stream_axis.reset();
  options.host_memory = 2 * MiB;
  Runtime runtime(MPI_COMM_WORLD, options);
  const auto brightest = max(stack.load(runtime, {.ranks = {0, 1, 1}}), over<0>);
  EXPECT_EQ(cells_of(brightest), stack.cells_in({{199, 0, 0}, stack.shape}, 0));
  EXPECT_EQ(stack.all_reads(), 200);
  EXPECT_EQ(runtime.statistics().bytes_to_scratch, 0U);
}

TEST(Chunks, WaitInScratchIfARowOfThemDoesNotFit) {
  constexpr std::uint64_t budget = 128 * KiB;
  const Shape<3> shape{12, 210, 200};
  ChunkedFormat from(shape, {12, 30, 20});
  ChunkedFormat to(shape, {11, 25, 25});
  const Statistics statistics =
      slide_between(from, to, streaming_along(0, budget), {.ranks = {1, 0, 1}});
  EXPECT_EQ(from.most_reads(), 1);
  EXPECT_GT(statistics.bytes_to_scratch, 0U);
  EXPECT_LE(statistics.peak_host_bytes, budget);
}

TEST(Chunks, ThatMayNotGoToScratchAreReadAgainButCannotBeWritten) {
  const Layout secret{.ranks = {1, 0, 1}, .scratch = false};
  ChunkedFormat format({6, 280, 200}, {6, 40, 20});
  Runtime runtime(MPI_COMM_WORLD, streaming_along(0, 128 * KiB));
  const Future<std::vector<std::int32_t>> cells =
      fetch(from_corner(format.load(runtime, secret)), {{}, format.shape});
  EXPECT_TRUE(cells.get() == format.cells_in({{}, format.shape}, 1));
  EXPECT_GT(format.most_reads(), 1);
  EXPECT_EQ(runtime.statistics().bytes_to_scratch, 0U);
  EXPECT_TRUE(throws<BudgetError>("may not go to scratch", [&] {
    save_with(Volume(runtime, format.shape, secret), [](const Box<3>&, const std::int32_t*) {},
              {.chunk = format.chunk});
  }));
}

TEST(Chunks, AreReadAtMostOnceInEachPassWhileTheirCopyComesAndGoes) {
  ChunkedFormat format({64, 40, 40}, {9, 16, 16});
  Runtime runtime(MPI_COMM_WORLD, streaming_along(0, 4 * MiB));
  const Volume u = format.load(runtime);
  std::vector<Volume> results;
  for (int pass = 0; pass < 12; ++pass) {  // The results fill the host, and push the copy out.
    results.push_back(from_corner(u));
    runtime.wait();
    EXPECT_LE(format.most_reads(), 1) << "pass " << pass;
  }
  for (const Volume& result : results) {
    EXPECT_TRUE(cells_of(result) == format.cells_in(u.domain(), 1));
  }
  EXPECT_LE(runtime.statistics().peak_host_bytes, 4 * MiB);
}

TEST(Chunks, AreReadOnlyWhereASampleAFetchOrAnExportWantsThem) {
  ChunkedFormat format({40, 30, 20}, {8, 8, 8});
  Runtime runtime(MPI_COMM_WORLD, streaming_along(0, 256 * KiB));
  const Volume u = format.load(runtime);
  EXPECT_EQ(sample(u, {{0, 0, 1}, {39, 29, 19}, {7, 7, 7}}).get(),
            (std::vector<std::int32_t>{1, 23999, 4347}));
  EXPECT_EQ(format.all_reads(), 2);
  EXPECT_EQ(format.most_reads(), 1);
  EXPECT_EQ(fetch(u, {{3, 7, 0}, {40, 9, 1}}, {30, 1, 1}).get(),
            (std::vector<std::int32_t>{1940, 1960, 19940, 19960}));
  EXPECT_EQ(format.all_reads(), 4);
  EXPECT_EQ(format.most_reads(), 1);
  const Box<3> wanted{{runtime.rank(), 2, 3}, {33, 29, 20}};
  std::vector<std::int32_t> cells(wanted.volume());
  export_to(Local(cells.data(), wanted), u);
  EXPECT_TRUE(cells == format.cells_in(wanted, 0));
  EXPECT_EQ(format.most_reads(), 1);
}

TEST(Chunks, AreReadAndWrittenBySeveralThreadsAtOnce) {
  // The first call returns only when a second has begun.
  const auto meet = [](std::atomic<int>& calls) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
    for (++calls; calls < 2; std::this_thread::yield()) {
      if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("it is alone");
    }
  };
  std::atomic<int> reads = 0;
  std::atomic<int> writes = 0;
  Runtime runtime(MPI_COMM_SELF, quiet());
  const auto reader = [&](const Box<1>& box, char* cells) {
    meet(reads);
    std::fill_n(cells, box.volume(), 'a');
  };
  save_with(load_with<char>(runtime, Shape<1>{100}, reader, {.chunk = {10}}),
            [&](const Box<1>&, const char*) { meet(writes); }, {.chunk = {30}});
  EXPECT_EQ(reads, 10);
  EXPECT_EQ(writes, 4);
}

TEST(Chunks, AnAsynchronousSaveRidesAlongEvenIfItsFutureIsDropped) {
  ChunkedFormat format({20, 9, 9}, {6, 6, 6});
  Runtime runtime(MPI_COMM_WORLD, streaming(3));
  Volume u = from_corner(format.load(runtime));
  save_with_async(u, format.writer(1), {.chunk = format.chunk});
  u = from_corner(u);
  const Future<void> second = save_with_async(u, format.writer(2), {.chunk = format.chunk});
  EXPECT_TRUE(format.each_written(0));
  second.get();
  EXPECT_TRUE(format.each_written(2));
  EXPECT_EQ(runtime.statistics().passes, 1U);
}

TEST(Chunks, AnExceptionInOneCallFailsAllRanks) {
  const Shape<2> shape{64, 64};
  const auto fail_at = [](const Index<2>& cell) {
    return [cell](const Box<2>& box, const std::int32_t* /*cells*/) {
      if (box.contains(cell)) throw std::runtime_error("a planted fault");
    };
  };
  for (const Options& options : {quiet(), streaming(2)}) {
    for (const Shape<2>& chunk : {Shape<2>{4, 4}, Shape<2>{64, 5}}) {
      Runtime reading(MPI_COMM_WORLD, options);
      const auto u = load_with<std::int32_t>(reading, shape, fail_at({41, 7}), {.chunk = chunk});
      EXPECT_TRUE(throws<Error>("a planted fault", [&] { std::ignore = sample(u, {{41, 7}}); }));
      EXPECT_TRUE(throws<Error>("a planted fault", [&] { cells_of(u); }));
      Runtime writing(MPI_COMM_WORLD, options);
      EXPECT_TRUE(throws<Error>("a planted fault", [&] {
        save_with(Array<std::int32_t, 2>(writing, shape), fail_at({41, 7}), {.chunk = chunk});
      }));
    }
  }
}

TEST(Chunks, ThatAreEmptyOrTooLargeAreRefused) {
  Runtime runtime(MPI_COMM_WORLD, streaming_along(0, MiB));
  const Shape<2> shape{1000, 1000};
  const auto ignore = [](const Box<2>&, const float*) { ADD_FAILURE(); };
  const auto load_in = [&](const Shape<2>& chunk) {
    std::ignore = load_with<float>(runtime, shape, ignore, {.chunk = chunk});
  };
  const auto save_in = [&](const Shape<2>& chunk) {
    save_with(Array<float, 2>(runtime, shape), ignore, {.chunk = chunk});
  };
  EXPECT_TRUE(throws<UsageError>("not 4 x 0", [&] { load_in({4, 0}); }));
  EXPECT_TRUE(throws<UsageError>("not -1 x 4", [&] { save_in({-1, 4}); }));
  EXPECT_TRUE(throws<BudgetError>("at least 2 MiB", [&] { load_in({512, 512}); }));
  EXPECT_TRUE(throws<BudgetError>("a chunk of 1000 x 256", [&] { save_in({5000, 256}); }));
  save_with(load_with<float>(runtime, Shape<2>{0, 7}, ignore, {.chunk = {4, 4}}), ignore,
            {.chunk = {2, 2}});
}

TEST(Chunks, BracesWithoutAChunkStillMeanALayout) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  const Shape<2> shape{14, 14};
  const auto ones = [](const Box<2>& box, int* cells) { std::fill_n(cells, box.volume(), 1); };
  const Layout rows{.ranks = {0, 1}};
  EXPECT_EQ(cells_of(load_with<int>(runtime, shape, ones, {})), std::vector(196, 1));
  EXPECT_EQ(load_with<int>(runtime, shape, ones, {{0, 1}}).owned().extent(1), 14);
  EXPECT_EQ(load_with<int>(runtime, shape, ones, {{1, 0}, false}).owned().extent(0), 14);
  EXPECT_EQ(load_with<int>(runtime, shape, ones, {.ranks = {1, 0}}).owned().extent(0), 14);
  EXPECT_EQ(load_with<int>(runtime, shape, ones, rows).owned().extent(1), 14);
  EXPECT_EQ(load_with<int>(runtime, shape, ones, {rows}).owned().extent(1), 14);
}

TEST(Chunks, ADryRunCallsNothingAndCountsTheRowsThatWait) {
  Options options = streaming_along(0, 64 * GiB);
  Runtime dry(DryRun{}, options);
  const auto never = [](const Box<3>&, const std::int32_t*) { ADD_FAILURE(); };
  Volume u = load_with<std::int32_t, 3>(dry, {8192, 1024, 1024}, never, {.chunk = {64, 64, 64}});
  u = from_corner(u);
  save_with(std::move(u), never, {.chunk = {32, 64, 64}});
  EXPECT_GE(dry.forecast().bytes_of_files, 64.0 * GiB);
  EXPECT_GE(dry.forecast().host_bytes, 384 * MiB);
  EXPECT_LE(dry.forecast().host_bytes, GiB);

  // Every tile of a transpose needs all the planes.
  u = load_with<std::int32_t, 3>(dry, {2048, 1024, 1024}, never, {.chunk = {1, 1024, 1024}});
  u = transpose(u, {1, 0, 2});
  save_with(std::move(u), never, {.chunk = {1, 2048, 1024}});
  EXPECT_GE(dry.forecast().host_bytes + dry.forecast().scratch_bytes, 7 * GiB / dry.ranks());
}

}  // namespace
}  // namespace spillway::test
