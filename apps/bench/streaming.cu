// A map that does next to nothing, so that the transfers are all there is.

#include "bench/bench.hpp"
#include "bench/plain_files.hpp"
#include "spillway/launch.hpp"
#include "spillway/reduce.hpp"

namespace spillway::bench {
namespace {

struct Streamed {
  double seconds;
  std::uint64_t bytes_to_device;
  std::uint64_t bytes_to_scratch;
};

SPILLWAY_HOST_DEVICE std::uint64_t noise(std::int64_t i) { return i * 0x9E3779B97F4A7C15ULL; }

/// The median of `runs` passes over `bytes` of data.
Streamed stream_map(const Options& options, std::uint64_t bytes, int runs) {
  Runtime runtime(MPI_COMM_SELF, options);
  auto u = generate("noise", runtime, Shape<1>{bytes / 8},
                    SPILLWAY_KERNEL((Index<1> i) { return noise(i[0]); }));
  runtime.wait();
  const Statistics before = runtime.statistics();
  std::vector<double> times;
  for (int run = 0; run <= runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    u = map("increment", read(u), SPILLWAY_KERNEL((std::uint64_t value) { return value + 1; }));
    runtime.wait();
    if (run > 0) {
      times.push_back(
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
  }
  const Statistics after = runtime.statistics();
  const auto wrong =
      sum("check", read(u), position, SPILLWAY_KERNEL((std::uint64_t value, Index<1> i) {
            return value != noise(i[0]) + runs + 1;
          }));
  if (wrong.get() != 0) throw Error("a streamed map gave wrong values");
  const std::uint64_t uploaded = (after.bytes_to_device - before.bytes_to_device) / (runs + 1);
  if (uploaded + runtime.info().device_budget < bytes) {
    throw Error("a map that should have streamed did not");
  }
  return {median(times), uploaded, (after.bytes_to_scratch - before.bytes_to_scratch) / (runs + 1)};
}

Options with_window(const Bench& bench) {
  Options options = bench.options;
  options.device_memory = std::max(bench.sized(2 * GiB), 8 * MiB);
  return options;
}

}  // namespace

void measure_stream(Bench& bench) {
  const std::uint64_t bytes = std::max(bench.sized(16 * GiB), 32 * MiB);
  bench.require_host_memory(bytes + bytes / 8);
  const double ceiling = two_way_bus_rate(bench);
  const Streamed run = stream_map(with_window(bench), bytes, 5);
  bench.figures.add({"map of " + format_bytes(bytes) + ", pinned host to pinned host",
                     rate(run.bytes_to_device, run.seconds), "GB/s",
                     bench.on_gpu() ? "PCIe both ways" : "two memory copies", ceiling,
                     bench.target(0.9), "counts only what crossed the bus"});
}

void measure_scratch(Bench& bench) {
  const std::uint64_t bytes = std::max(bench.sized(4 * GiB), 32 * MiB);
  require_space(bench.machine.scratch, 2 * bytes);
  Options options = with_window(bench);
  options.host_memory = bytes / 8;
  const Streamed run = stream_map(options, bytes, 3);
  const Baseline disk = best_disk_rewrite(bench.machine.scratch, bytes);
  bench.figures.add({"map of " + format_bytes(bytes) + " through scratch files",
                     rate(run.bytes_to_scratch, run.seconds), "GB/s", "plain reads and writes",
                     disk.rate, bench.target(0.8),
                     "counts only what reached the disk; baseline " + disk.method});
}

}  // namespace spillway::bench
