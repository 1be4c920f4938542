#include "spillway/batches.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "spillway/files.hpp"
#include "spillway/kernel.hpp"
#include "support/errors.hpp"
#include "support/world.hpp"

namespace spillway {
namespace {

void copy_on([[maybe_unused]] const Worker& worker, std::span<const std::byte> from,
             std::byte* to) {
#if SPILLWAY_CUDA_SOURCE
  if (worker.on_gpu()) {
    EXPECT_EQ(cudaMemcpyAsync(to, from.data(), from.size(), cudaMemcpyDefault, worker.stream()),
              cudaSuccess);
    return;
  }
#endif
  std::ranges::copy(from, to);
}

/// Fills one half with its number and the other with the next, and has the device swap them.
class Numbered : public Batch {
 public:
  Numbered(int number, std::function<void(int)> drained)
      : number_(number), drained_(std::move(drained)) {}

  Load fill(std::span<std::byte> host, const std::atomic<bool>& /*stop*/) override {
    std::ranges::fill(host.first(host.size() / 2), static_cast<std::byte>(number_));
    std::ranges::fill(host.last(host.size() / 2), static_cast<std::byte>(number_ + 1));
    return {host.size(), host.size()};
  }

  void compute(const Worker& worker, std::span<const std::byte> in,
               std::span<std::byte> out) override {
    copy_on(worker, in.last(in.size() / 2), out.data());
    copy_on(worker, in.first(in.size() / 2), out.data() + in.size() / 2);
  }

  void drain(std::span<const std::byte> host, const std::atomic<bool>& /*stop*/) override {
    const std::size_t half = host.size() / 2;
    EXPECT_EQ(std::ranges::count(host.first(half), static_cast<std::byte>(number_ + 1)), half);
    EXPECT_EQ(std::ranges::count(host.last(half), static_cast<std::byte>(number_)), half);
    drained_(number_);
  }

 private:
  int number_;
  std::function<void(int)> drained_;
};

TEST(Batches, ComeBackComputedAndInTurnWithinTheBudgets) {
  for (const std::uint64_t device_memory : {4 * KiB, 64 * KiB}) {
    Options options = test::quiet();
    options.device_memory = device_memory;
    options.host_memory = MiB;
    options.shuffle = device_memory;
    Runtime runtime(MPI_COMM_WORLD, options);
    const int count = 40 * ((runtime.rank() + 1) % 3);
    int made = 0;
    int drained = 0;
    run_batches(runtime, "swap", [&](std::size_t) -> std::unique_ptr<Batch> {
      if (made == count) return nullptr;
      auto batch =
          std::make_unique<Numbered>(made++, [&](int number) { EXPECT_EQ(number, drained++); });
      batch->drains_in_turn = true;
      return batch;
    });
    EXPECT_EQ(drained, count);
    const Statistics totals = runtime.statistics();
    EXPECT_LE(totals.peak_device_bytes, device_memory);
    EXPECT_GE(totals.bytes_to_device, 40 * KiB);
    EXPECT_TRUE(test::throws<BudgetError>("needs at least 4 MiB of host memory", [&] {
      run_batches(runtime, "large", [](std::size_t) { return nullptr; }, {.least_bytes = 20'000});
    }));
  }
}

/// Waits in `fill` until the run has failed.
class Stuck : public Numbered {
 public:
  Stuck() : Numbered(0, [](int) {}) {}
  Load fill(std::span<std::byte> /*host*/, const std::atomic<bool>& stop) override {
    while (!stop) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return {};
  }
};

TEST(Batches, AFailureStopsEveryRankAndIsFollowedByTheWipe) {
  Runtime runtime(MPI_COMM_WORLD, test::quiet());
  int made = 0;
  const auto next = [&](std::size_t) -> std::unique_ptr<Batch> {
    if (++made == 1) return std::make_unique<Stuck>();
    if (made > 2 || runtime.rank() + 1 < runtime.ranks()) return nullptr;
    return std::make_unique<Numbered>(7, [](int) { throw FileError("the disk is full"); });
  };
  EXPECT_TRUE(test::throws<FileError>("the disk is full", [&] {
    run_batches(runtime, "fails", next, {.bytes = 4 * KiB, .wipe = true});
  }));

  // The next run gets the same memory.
  struct Inspector : Batch {
    Load fill(std::span<std::byte> host, const std::atomic<bool>& /*stop*/) override {
      EXPECT_EQ(std::ranges::count(host, std::byte{0}), host.size());
      return {1, host.size()};
    }
    void compute(const Worker& /*worker*/, std::span<const std::byte> /*in*/,
                 std::span<std::byte> /*out*/) override {}
    void drain(std::span<const std::byte> host, const std::atomic<bool>& /*stop*/) override {
      EXPECT_EQ(std::ranges::count(host, std::byte{0}), host.size());
    }
  };
  bool wanted = runtime.rank() + 1 == runtime.ranks();
  run_batches(runtime, "inspects",
              [&](std::size_t) -> std::unique_ptr<Batch> {
                return std::exchange(wanted, false) ? std::make_unique<Inspector>() : nullptr;
              },
              {.bytes = 4 * KiB});
}

TEST(Shares, CoverTheTotalInRankOrderAndFollowTheWeights) {
  Options options = test::quiet();
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  options.weights = std::vector<double>(ranks, 1);
  options.weights->front() = 3;
  Runtime runtime(MPI_COMM_WORLD, options);
  const Share share = share_of(runtime, 100 * (ranks + 2));
  EXPECT_EQ(share.first, runtime.rank() == 0 ? 0 : 200 + 100 * runtime.rank());
  EXPECT_EQ(share.end, 300 + 100 * runtime.rank());
}

TEST(DraftFiles, AreWrittenByAllRanksAndNamedByTheirCreator) {
  Runtime runtime(MPI_COMM_WORLD, test::quiet());
  const Drafts drafts(runtime);
  const std::filesystem::path path = test::shared_folder() / "letters";
  const bool creator = runtime.rank() + 1 == runtime.ranks();
  std::optional<DraftFile> own;
  if (creator) own = drafts.create(path, {.bytes = runtime.ranks(), .shared = true});
  const std::string invitation = runtime.gather(own ? own->invitation() : "").back();
  DraftFile file = own ? std::move(*own) : drafts.join(path, invitation);
  const char letter = static_cast<char>('a' + runtime.rank());
  file.write(runtime.rank(), std::as_bytes(std::span(&letter, 1)));
  runtime.agree([&] {
    if (!creator) file.commit();
    EXPECT_FALSE(std::filesystem::exists(path));
  });
  runtime.agree([&] {
    if (creator) file.commit(1'000'000'000'000'000'000);
  });
  EXPECT_EQ(test::read_file(path), std::string("abcdefg").substr(0, runtime.ranks()));
  EXPECT_EQ(InputFile(path).stamp().modified, 1'000'000'000'000'000'000);
  EXPECT_TRUE(test::throws<FileError>("exists", [&] { std::ignore = drafts.create(path, {}); }));
}

TEST(InputFiles, NoticeAChangeAndASizeThatLies) {
  const test::Folder folder;
  std::ofstream(folder.path / "data") << "abc";
  const InputFile file(folder.path / "data");
  const FileStamp before = file.stamp();
  file.check_unchanged(before);
  std::ofstream(folder.path / "data", std::ios::app) << "d";
  EXPECT_TRUE(test::throws<FileError>("was changed", [&] { file.check_unchanged(before); }));
  const InputFile status("/proc/self/status");
  EXPECT_TRUE(test::throws<FileError>("more bytes than its size says",
                                      [&] { status.check_unchanged(status.stamp()); }));
}

}  // namespace
}  // namespace spillway
