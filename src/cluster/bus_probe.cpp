#include "cluster/bus_probe.hpp"

#include <algorithm>
#include <array>
#include <chrono>

namespace spillway::detail {
namespace {

constexpr std::size_t probe_pages = 16;
constexpr int probe_rounds = 3;

/// Bytes a second, of `pages` that `move` moves.
double rate_of(std::size_t pages, std::size_t page_bytes, const std::function<void()>& move) {
  const auto start = std::chrono::steady_clock::now();
  move();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  return static_cast<double>(pages * page_bytes) / taken.count();
}

HostRates time_copies(Residents& residents) {
  Tiers& tiers = residents.tiers();
  Device& device = tiers.device;
  const std::size_t page_bytes = tiers.host.page_bytes();
  const SlotSize size{plan::buffer_bytes(2 * page_bytes, device.facts().granularity)};
  std::vector<std::shared_ptr<DeviceBuffer>> buffers;
  std::vector<StagingPage> pages;
  try {
    residents.make_room(size.bytes);
    buffers = tiers.device_pool.take(std::array{size});
    const std::size_t each_way = std::min(tiers.host.staging_pages(), probe_pages / 2);
    for (std::size_t i = 0; i < 2 * each_way; ++i) pages.emplace_back(tiers.host);
    std::byte* memory = buffers[0]->memory.get();
    device.fill(Queue::down, {.width = page_bytes}, memory + page_bytes, 0);

    const auto cross_bus = [&] {
      for (std::size_t i = 0; i < probe_pages; ++i) {
        const std::size_t pair = 2 * (i % each_way);
        device.copy(Queue::up, {.width = page_bytes}, memory, pages[pair].get(), Toward::near);
        device.copy(Queue::down, {.width = page_bytes}, memory + page_bytes, pages[pair + 1].get(),
                    Toward::far);
      }
      for (const Queue queue : {Queue::up, Queue::down}) await(device, device.ticket(queue));
    };
    const auto send = [&, bytes = static_cast<int>(page_bytes)] {
      for (std::size_t i = 0; i < probe_pages; ++i) {
        const std::size_t pair = 2 * (i % each_way);
        MPI_Sendrecv(pages[pair].get(), bytes, MPI_BYTE, 0, 0, pages[pair + 1].get(), bytes,
                     MPI_BYTE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
      }
    };
    HostRates best{.mpi = rate_of(probe_pages, page_bytes, send)};
    for (int round = 0; round < probe_rounds; ++round) {
      best.bus = std::max(best.bus, rate_of(probe_pages, page_bytes, cross_bus));
    }
    return best;
  } catch (...) {
    device.abandon();
    throw;
  }
}

}  // namespace

bool depends_on_bus(const plan::Pass& pass, const plan::Machine& machine, std::size_t page_bytes) {
  const Dense share{{{}, pass.partition().widest(pass.frame.extent)}, pass.slots[0].cell_bytes};
  return pass.streamed && !machine.pass_launches &&
         pass.frame.halo.depth.below[pass.axis] + pass.frame.halo.depth.above[pass.axis] > 0 &&
         share.bytes() >= 4 * probe_pages * page_bytes &&
         plan::buffer_bytes(2 * page_bytes, machine.granularity) <= machine.device_bytes;
}

HostRates measure_host(Communicator& comm, Residents& residents) {
  std::array<Word, 2> slowest{};
  comm.together("meet to measure the bus");
  comm.together("measure the bus", [&] {
    const HostRates own = time_copies(residents);
    slowest = {~static_cast<Word>(own.bus + 1), ~static_cast<Word>(own.mpi + 1)};
  });
  comm.combine(slowest, Combine::max);
  return {static_cast<double>(~slowest[0]), static_cast<double>(~slowest[1])};
}

}  // namespace spillway::detail
