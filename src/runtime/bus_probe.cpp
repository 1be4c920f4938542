#include "runtime/bus_probe.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "base/text.hpp"

namespace spillway::detail {
namespace {

constexpr std::size_t probe_pages = 16;

/// Bytes a second each way.
double time_copies(Resources& resources, Residents& residents) {
  Device& device = *resources.device;
  const std::size_t page_bytes = resources.host.page_bytes();
  const plan::SlotSize size{plan::buffer_bytes(2 * page_bytes, device.facts().granularity)};
  Lane down(resources, Toward::far);
  std::vector<std::shared_ptr<DeviceBuffer>> buffers;
  std::vector<StagingPage> pages;
  try {
    residents.make_room(down, size.bytes);
    buffers = resources.device_pool.take(std::array{size});
    const std::size_t each_way = std::min(resources.host.staging_pages(), probe_pages / 2);
    for (std::size_t i = 0; i < 2 * each_way; ++i) pages.emplace_back(resources.host);
    std::byte* memory = buffers[0]->memory.get();
    device.fill(Queue::down, memory + page_bytes, page_bytes, 0);

    double best = 0;
    for (int round = 0; round < 3; ++round) {
      const auto start = std::chrono::steady_clock::now();
      for (std::size_t i = 0; i < probe_pages; ++i) {
        const std::size_t pair = 2 * (i % each_way);
        device.copy(Queue::up, {.width = page_bytes}, memory, pages[pair].get(), Toward::near);
        device.copy(Queue::down, {.width = page_bytes}, memory + page_bytes, pages[pair + 1].get(),
                    Toward::far);
      }
      for (const Queue queue : {Queue::up, Queue::down}) await(resources, device.ticket(queue));
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      best = std::max(best, static_cast<double>(probe_pages * page_bytes) / taken.count());
    }
    return best;
  } catch (...) {
    device.abandon();
    throw;
  }
}

}  // namespace

bool depends_on_bus(const plan::Pass& pass, const Resources& resources) {
  const plan::Machine& machine = resources.weakest;
  const std::size_t page_bytes = resources.host.page_bytes();
  const Dense share{{{}, pass.partition().widest(pass.frame.extent)}, pass.slots[0].cell_bytes};
  return pass.streamed && !machine.pass_launches && !resources.imagined &&
         pass.frame.halo.depth.below[0] + pass.frame.halo.depth.above[0] > 0 &&
         share.bytes() >= 4 * probe_pages * page_bytes &&
         plan::buffer_bytes(2 * page_bytes, machine.granularity) <= machine.device_bytes;
}

void measure_bus(Resources& resources, Residents& residents) {
  std::array<Word, 1> slowest{};
  resources.comm.together("meet to measure the bus");
  resources.comm.together("measure the bus", [&] {
    slowest[0] = ~static_cast<Word>(std::max(time_copies(resources, residents), 1.0));
  });
  resources.comm.combine(slowest, Combine::max);
  resources.log.debug(concat("the bus moves ", format_bytes(~slowest[0]), " a second each way"));
  resources.mine.bus_rate = resources.weakest.bus_rate =
      sustained_share * static_cast<double>(~slowest[0]);
}

}  // namespace spillway::detail
