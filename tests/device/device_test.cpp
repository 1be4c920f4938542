// One suite for every implementation of Device.

#include <gtest/gtest.h>

#include <cstring>
#include <set>
#include <string>

#include "base/box.hpp"
#include "device/cpu/cpu_device.hpp"
#include "device/cuda/cuda_device.hpp"
#include "memory/host_pool.hpp"
#include "support/dice.hpp"

namespace spillway::detail {
namespace {

void finish(Device& device, Queue queue) {
  for (const Ticket ticket = device.ticket(queue); !device.done(ticket);) std::this_thread::yield();
}

class EveryDevice : public testing::TestWithParam<std::string> {
 protected:
  static constexpr std::size_t page_bytes = 8 * MiB;

  void SetUp() override {
    if (GetParam() == "cuda") {
      if (count_gpus().gpus.empty()) GTEST_SKIP() << count_gpus().why_none;
      device = open_gpu(0);
    } else {
      device = make_cpu_device(2, GetParam() == "shuffled" ? std::optional(1) : std::nullopt);
    }
    pool = std::make_unique<HostPool>(*device, threads, 16 * page_bytes, page_bytes, false);
    source = pool->take();
    result = pool->take();
    for (std::size_t i = 0; i < page_bytes; ++i) source[i] = static_cast<std::byte>(i % 251 + 1);
  }

  std::unique_ptr<Device> device;
  ThreadPool threads{2};
  std::unique_ptr<HostPool> pool;
  std::byte* source = nullptr;
  std::byte* result = nullptr;
};

TEST_P(EveryDevice, ARingContinuesPastItsEnd) {
  const std::size_t bytes = device->facts().granularity;
  const DeviceMemory ring = device->allocate(bytes, true);
  device->copy(Queue::up, {.width = 1000}, ring.get() + bytes - 300, source, Toward::near);
  device->wait(Queue::down, device->ticket(Queue::up));
  device->copy(Queue::down, {.width = 700}, ring.get(), result, Toward::far);
  finish(*device, Queue::down);
  EXPECT_TRUE(std::equal(result, result + 700, source + 300));
}

TEST_P(EveryDevice, StridedCopiesMoveTheirBoxAndNothingElse) {
  const Box3 whole{{}, {4, 300, 400}};
  const DeviceMemory memory = device->allocate(page_bytes, false);
  const DeviceMemory page = device->allocate(page_bytes, false);
  device->copy_now({{.width = page_bytes}, source, page.get()}, Toward::far);
  const std::array<std::function<void(const Block&, std::byte*)>, 3> ways{
      [&](const Block& block, std::byte* to) {
        device->copy(Queue::within, block, to, source, Toward::near);
      },
      [&](const Block& block, std::byte* to) {
        device->copy_many(Queue::within, {{block, to, page.get()}}, Toward::near);
      },
      [&](const Block& block, std::byte* to) {  // A GPU uploads so many with a kernel.
        std::vector<Copy> copies{{block, to, source}};
        for (int i = 0; i < 60; ++i) copies.push_back({{.width = 1}, page.get() + i, source + i});
        device->wait(Queue::up, device->ticket(Queue::within));
        device->copy_many(Queue::up, copies, Toward::near);
        device->wait(Queue::within, device->ticket(Queue::up));
      }};
  // Short and long rows, in one plane and in several, go by different routes on a GPU.
  for (const Box3& box :
       {Box3{{1, 2, 3}, {3, 9, 6}}, Box3{{0, 1, 1}, {3, 299, 399}}, Box3{{2, 5, 0}, {3, 9, 350}}}) {
    for (const std::size_t cell_bytes : {1, 4, 8, 16}) {
      const Dense layout{whole, cell_bytes};
      const Dense packed{box, cell_bytes};
      std::byte* const first = memory.get() + layout.offset(box.lo);
      std::string expected(layout.bytes(), '\0');
      test::each_cell(box, [&](const Index3& cell) {
        std::memcpy(&expected[layout.offset(cell)], source + packed.offset(cell), cell_bytes);
      });
      for (const auto& copy : ways) {
        device->fill(Queue::within, {.width = layout.bytes()}, memory.get(), 0);
        copy(block_of(box, layout, packed), first);
        device->copy(Queue::within, {.width = layout.bytes()}, memory.get(), result, Toward::far);
        finish(*device, Queue::within);
        EXPECT_EQ(std::memcmp(expected.data(), result, layout.bytes()), 0);
      }
      std::vector<std::byte> back(packed.bytes());
      device->copy_now({block_of(box, packed, layout), back.data(), first}, Toward::near);
      EXPECT_EQ(std::memcmp(back.data(), source, back.size()), 0);
    }
  }
}

TEST_P(EveryDevice, TicketsOrderTheQueues) {
  const DeviceMemory memory = device->allocate(MiB, false);
  for (std::uint8_t round = 0; round < 100; ++round) {
    device->wait(Queue::compute, device->ticket(Queue::down));
    device->fill(Queue::compute, {.width = MiB}, memory.get(), round);
    device->wait(Queue::down, device->ticket(Queue::compute));
    device->copy(Queue::down, {.width = 1}, memory.get() + MiB - 1, result + round, Toward::far);
  }
  finish(*device, Queue::down);
  for (int round = 0; round < 100; ++round) EXPECT_EQ(static_cast<int>(result[round]), round);
}

INSTANTIATE_TEST_SUITE_P(Devices, EveryDevice, testing::Values("cpu", "shuffled", "cuda"),
                         [](const auto& instance) { return instance.param; });

TEST(ShuffledCpu, ShowsAMissingTicket) {
  std::set<int> outcomes;
  for (int seed = 0; seed < 20; ++seed) {
    const auto device = make_cpu_device(1, seed);
    std::byte cell{};
    device->fill(Queue::up, {.width = 1}, &cell, 1);
    device->fill(Queue::down, {.width = 1}, &cell, 2);
    finish(*device, Queue::up);
    finish(*device, Queue::down);
    outcomes.insert(static_cast<int>(cell));
  }
  EXPECT_EQ(outcomes, (std::set{1, 2}));
}

}  // namespace
}  // namespace spillway::detail
