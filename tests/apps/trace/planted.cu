// Programs of the library with one fault each, or none, for a trace to find.

#include <chrono>
#include <string>
#include <thread>

#include "apps/trace/stopwatch.hpp"
#include "spillway/spillway.hpp"

namespace spillway {
namespace {

using namespace std::chrono_literals;
using Cells = Array<float, 1>;

/// Sleeping makes the device's speed the same on any machine.
void take_time(Runtime& runtime, std::chrono::nanoseconds for_each_cell) {
  Cells u(runtime, {60'000});
  for (int step = 0; step < 10; ++step) {
    for_each_tile("work", update(u), [=](const Tile<1>& tile, View<float, 1>) {
      std::this_thread::sleep_for(tile.box().volume() * for_each_cell);
    });
    runtime.wait();
  }
}

void wait_in_every_step(Runtime& runtime) {
  Cells u(runtime, {runtime.info().device == DeviceKind::cuda ? 1 << 28 : 1 << 23});
  for (int step = 0; step < 40; ++step) {
    std::ignore = max("largest", update(u), SPILLWAY_KERNEL((float& x) { return x += 1; })).get();
  }
}

#if SPILLWAY_CUDA_SOURCE
/// Each block takes so long, and its first `busy` threads say that they had work.
__global__ void spin(std::uint64_t nanoseconds, unsigned busy, const BlockLog log) {
  log.begin([&] { return threadIdx.x < busy; });
  const auto now = [] {
    std::uint64_t time = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  };
  for (const std::uint64_t end = now() + nanoseconds; now() < end;) __nanosleep(100);
  log.end();
}

void spin_blocks(Runtime& runtime, const std::string& fault) {
  Cells u(runtime, {1000});
  Stopwatch stopwatch;
  for (int step = 0; step < 50; ++step) {
    for_each_tile("spin", update(u), [&](const Tile<1>& tile, View<float, 1>) {
      // Eight blocks of 256 threads fill a multiprocessor.
      const int blocks = fault == "small-grid" ? 4 : 8 * tile.multiprocessors();
      const auto launch = [&] {
        spin<<<blocks, 256, 0, tile.stream()>>>(10'000'000, 192, tile.block_log(blocks, 256));
      };
      fault == "timed" ? stopwatch.time(tile.stream(), launch) : launch();
    });
  }
  runtime.wait();
}
#endif

void plant(Runtime& runtime, const std::string& fault) {
  if (fault == "even-ranks") return take_time(runtime, 4us);
  if (fault == "get-every-step") return wait_in_every_step(runtime);
  if (fault == "slow-rank") return take_time(runtime, runtime.rank() == 1 ? 6us : 2us);
#if SPILLWAY_CUDA_SOURCE
  spin_blocks(runtime, fault);
#endif
}

}  // namespace
}  // namespace spillway

int main(int argc, char** argv) {
  return spillway::run(argc, argv, [&](spillway::Runtime& runtime) {
    spillway::plant(runtime, argc == 2 ? argv[1] : "");
  });
}
