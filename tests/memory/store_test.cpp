#include "memory/store.hpp"

#include <gtest/gtest.h>

#include "device/cpu/cpu_device.hpp"
#include "memory/device_pool.hpp"
#include "support/dice.hpp"
#include "support/errors.hpp"
#include "support/folder.hpp"

namespace spillway::detail {
namespace {

class Stores : public testing::Test {
 protected:
  static constexpr std::size_t page = 16 * KiB;
  test::Folder folder;
  std::unique_ptr<Device> device = make_cpu_device(1, std::nullopt);
  ThreadPool threads{1};
  HostPool host{*device, threads, 16 * page, page, true};
  Scratch scratch{folder.path, page};
};

TEST_F(Stores, AStoreReadsBackAnyWritesAcrossMemoryAndDisk) {
  constexpr int bytes = 40 * page + 123;
  Store store(host, scratch, bytes, true);
  store.reserve(0, bytes);
  const StagingPage from(host);
  const StagingPage spare(host);
  std::vector<std::byte> expected(bytes);
  store.write({.width = bytes}, 0, expected.data());
  test::Dice dice(7);
  for (int round = 0; round < 300; ++round) {
    // At the same place in a page as in the store, which is what lets whole sectors go directly.
    const std::size_t at = dice.between(0, bytes - 1);
    const std::size_t length =
        dice.between(1, static_cast<int>(std::min(page - at % page, bytes - at)));
    for (std::size_t i = at; i < at + length; ++i) {
      from.get()[i % page] = expected[i] = static_cast<std::byte>(dice.bits());
    }
    store.write({.width = length}, at, from.get() + at % page);
  }
  std::vector<std::byte> found(bytes);
  store.read({.width = bytes}, 0, found.data(), spare.get());
  EXPECT_TRUE(found == expected);
  EXPECT_LE(host.peak(), 16 * page);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path));
}

TEST_F(Stores, AStoreReleasesOnlyWholePages) {
  Store store(host, scratch, 4 * page, false);
  store.reserve(0, 4 * page);
  store.release(1, 3 * page - 1);
  EXPECT_NE(store.find(0).memory, nullptr);
  EXPECT_THROW(std::ignore = store.find(page), Error);
  EXPECT_NE(store.find(2 * page).memory, nullptr);
}

TEST_F(Stores, AnAbsurdStoreIsRefusedBeforeAnythingIsTaken) {
  EXPECT_TRUE(test::throws<BudgetError>(
      "1 PiB", [&] { Store(host, scratch, std::size_t{1} << 50U, true); }));
  EXPECT_EQ(host.peak(), 0U);
}

TEST_F(Stores, TheDevicePoolReusesBuffersAndDropsSparesToStayInBudget) {
  DevicePool pool(*device, 10 * page);
  const auto take = [&](std::size_t pages) {
    return pool.take(std::array{SlotSize{pages * page}})[0];
  };
  const std::byte* first = take(6)->memory.get();
  EXPECT_EQ(take(6)->memory.get(), first);
  const auto held = take(7);
  EXPECT_EQ(pool.room(), 3 * page);
  EXPECT_THROW(take(4), BudgetError);
  EXPECT_EQ(pool.peak(), 7 * page);
}

TEST_F(Stores, TheDevicePoolFreesALargeSpareOfAnotherSizeUnlessThatSizeComesBack) {
  DevicePool pool(*device, GiB);
  const auto take = [&](std::size_t bytes) { return pool.take(std::array{SlotSize{bytes}})[0]; };
  take(2 * MiB);
  take(3 * MiB);
  EXPECT_EQ(pool.peak(), 3 * MiB);
  take(2 * MiB);
  take(3 * MiB);
  EXPECT_EQ(pool.peak(), 5 * MiB);
}

}  // namespace
}  // namespace spillway::detail
