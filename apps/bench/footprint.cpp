// What a whole process costs: the time to start and the memory that it holds.

#include "bench/child.hpp"
#include "bench/plain_files.hpp"

namespace spillway::bench {

void measure_start_up(Bench& bench) {
  const TemporaryFolder folder(bench.memory_folder);
  const double seconds = median_seconds(
      [&] { run_program(bench, "heat", {"--shape=16,16", "--steps=1", folder / "tiny.npy"}); },
      bench.shrink == 1 ? 3 : 1);
  bench.figures.add(
      {"a tiny spillway-heat job, start to exit", seconds, "s", "", {}, Target{2, true}});
}

void measure_footprint(Bench& bench) {
  const std::int64_t side = 512 / bench.shrink;
  const std::int64_t planes = 256 / bench.shrink;
  const std::uint64_t budget = planes * side * side * sizeof(double);
  require_space(bench.memory_folder, 10 * budget);
  require_space(bench.machine.scratch, 11 * budget);
  const TemporaryFolder folder(bench.memory_folder);
  for (const std::int64_t times : {1, 10}) {
    const std::string shape =
        std::to_string(times * planes) + ',' + std::to_string(side) + ',' + std::to_string(side);
    // Short passes, so that the array is stored between them.
    const ChildRun run = run_program(
        bench, "heat",
        {"--shape=" + shape, "--steps=8", "--pass-launches=7",
         "--host-memory=" + std::to_string(budget),
         "--device-memory=" + std::to_string(std::max(budget / 2, 8 * MiB)), folder / "end.npy"});
    const auto mebibytes = [](std::uint64_t bytes) { return static_cast<double>(bytes) / MiB; };
    bench.figures.add({"resident memory of heat on " + format_bytes(times * budget),
                       mebibytes(run.peak_resident_bytes), "MiB", "host budget + 1 GiB",
                       mebibytes(budget + GiB), Target{1, true}});
  }
}

}  // namespace spillway::bench
