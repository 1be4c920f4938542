#include "memory/store.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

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
  Tiers tiers{*device,
              {.device_bytes = 1000 * page,
               .host_bytes = 16 * page,
               .page_bytes = page,
               .scratch_folder = folder.path,
               .poison = true}};
  HostPool& host = tiers.host;

  /// The pages that are on the device.
  static std::set<std::size_t> resident(const Store& store) {
    std::set<std::size_t> pages;
    for (std::size_t at = 0; at < store.size(); at += page) {
      if (store.find(at).on_device) pages.insert(at / page);
    }
    return pages;
  }
};

TEST_F(Stores, AStoreReadsBackAnyWritesAcrossAllTiersAsItsPagesMove) {
  constexpr int bytes = 40 * page + 123;
  Store store(tiers, bytes, true, 10 * page);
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
    if (round % 10 != 0) continue;
    const std::size_t wanted = dice.between(0, 41) * page;
    store.settle(wanted);
    EXPECT_EQ(store.device_bytes(), wanted);
    EXPECT_EQ(tiers.device_pool.room(), 1000 * page - wanted);
  }
  std::vector<std::byte> found(bytes);
  store.read({.width = bytes}, 0, found.data(), spare.get());
  EXPECT_TRUE(found == expected);
  EXPECT_LE(host.peak(), 16 * page);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path));
}

TEST_F(Stores, ResidentPagesAreSpreadEvenlyAndFewerAreSomeOfTheSame) {
  Store store(tiers, 500 * page, true, 400 * page);
  store.reserve(0, store.size());
  const std::set<std::size_t> many = resident(store);
  for (std::size_t first = 0; first < 500; first += 20) {
    EXPECT_NEAR(std::distance(many.lower_bound(first), many.lower_bound(first + 20)), 16, 2);
  }
  store.settle(390 * page);
  EXPECT_TRUE(std::ranges::includes(many, resident(store)));
  EXPECT_EQ(tiers.bytes_from_device, 10 * page);
}

TEST_F(Stores, PagesLeaveTheRoomThatIsToBeKeptAndAStoreThatCannotMoveIsUnharmed) {
  tiers.device_pool.keep_free(980 * page);
  Store store(tiers, 30 * page, false, 30 * page);
  store.reserve(0, store.size());
  EXPECT_EQ(store.device_bytes(), 20 * page);
  const std::uint64_t room = host.room();
  EXPECT_THROW(store.settle(0), BudgetError);
  EXPECT_EQ(resident(store).size(), 20U);
  EXPECT_EQ(host.room(), room);
}

TEST_F(Stores, AStoreReleasesOnlyWholePages) {
  Store store(tiers, 4 * page, false);
  store.reserve(0, 4 * page);
  store.release(1, 3 * page - 1);
  EXPECT_NE(store.find(0).memory, nullptr);
  EXPECT_THROW(std::ignore = store.find(page), Error);
  EXPECT_NE(store.find(2 * page).memory, nullptr);
}

TEST_F(Stores, AnAbsurdStoreIsRefusedBeforeAnythingIsTaken) {
  EXPECT_TRUE(
      test::throws<BudgetError>("1 PiB", [&] { Store(tiers, std::size_t{1} << 50U, true); }));
  EXPECT_EQ(host.peak(), 0U);
}

TEST_F(Stores, TheDevicePoolReusesBuffersAndDropsSparesToStayInBudget) {
  DevicePool pool(*device, 10 * page, page);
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
  DevicePool pool(*device, GiB, page);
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
