// Whole jobs on arrays of different shapes, most of them larger than the device budget.

#include <atomic>

#include "bench/bench.hpp"
#include "bench/noise.hpp"
#include "examples/multigrid.hpp"

namespace spillway::bench {
namespace {

using Volume = Array<float, 3>;

/// The time of some work, and what it moved.
struct Effort {
  double seconds = 0;
  double up = 0;
  double down = 0;
  std::uint64_t passes = 0;
};

/// The median of three runs after a first one.
Effort effort_of(Runtime& runtime, const std::function<void()>& work) {
  runtime.wait();
  Statistics before;
  const double seconds = median_seconds(
      [&] {
        before = runtime.statistics();
        work();
        runtime.wait();
      },
      3);
  const Statistics after = runtime.statistics();
  return {seconds, static_cast<double>(after.bytes_to_device - before.bytes_to_device),
          static_cast<double>(after.bytes_from_device - before.bytes_from_device),
          after.passes - before.passes};
}

/// A GPU's windows take whole pages of 2 MiB, so its quick runs cannot be tiny.
std::int64_t shrink_of(const Bench& bench) {
  return bench.on_gpu() ? std::min<std::int64_t>(bench.shrink, 4) : bench.shrink;
}

Options limited(const Bench& bench, std::uint64_t budget) {
  Options options = bench.options;
  const std::int64_t shrink = shrink_of(bench);
  options.device_memory = std::max(budget / (shrink * shrink * shrink), MiB);
  return options;
}

std::string under_words(const Options& options) {
  return options.device_memory ? " under " + format_bytes(options.device_memory->bytes_of(0)) : "";
}

void measure_receivers(Bench& bench, const Options& options, int steps) {
  const std::int64_t side = 1024 / shrink_of(bench);
  Runtime runtime(MPI_COMM_SELF, options);
  Volume now = generate("noise", runtime, Shape<3>{side, side, side}, Noise<float>{1});
  Volume old = copy(now);
  const Volume speed = generate("noise", runtime, now.shape(), Noise<float>{2});
  std::vector<Index<3>> cells(2000);
  for (std::size_t k = 0; k < 3 * cells.size(); ++k)
    cells[k / 3][static_cast<int>(k % 3)] = static_cast<std::int64_t>(scrambled(k) % side);
  const Points<3> points(runtime, cells);
  const auto kicks = generate("noise", runtime, Shape<2>{steps, points.size()}, Noise<float>{3});
  Array<float, 2> traces(runtime, kicks.shape());
  const Weights<5> weights{-205.0F / 240, 0.16F, -0.02F, 8.0F / 3150, -1.0F / 5600};
  const auto step = SPILLWAY_KERNEL((float& before, auto p, float c) {
    before = 2 * p(0, 0, 0) - before + c * star_sum(weights, p);
  });
  const auto run = [&](bool with_points) {
    return effort_of(runtime, [&] {
      for (int n = 0; n < steps; ++n) {
        for_each("wave", update(old), read(now, star<4>, constant(0.0F)), read(speed), step);
        std::swap(old, now);
        if (!with_points) continue;
        scatter(now, points, kicks, n);
        sample(now, points, traces, n);
      }
    });
  };
  const Effort alone = run(false);
  const Effort both = run(true);
  if (fetch(traces, Box<2>{{steps - 1, 0}, kicks.shape()}).get() != sample(now, cells).get()) {
    throw Error("the receivers heard wrong values");
  }
  bench.figures.add(
      {"25-point wave on " + text_of(now.shape()) + under_words(options) +
           ", 2,000 sources and receivers",
       rate(now.size() * steps, both.seconds), "Gcell/s", "the wave alone",
       rate(now.size() * steps, alone.seconds), bench.target(0.9),
       "passes: " + std::to_string(both.passes) + " and " + std::to_string(alone.passes)});
}

void measure_long_transposes(Bench& bench) {
  const double bus = two_way_bus_rate(bench);
  const Options options = limited(bench, 2 * GiB);
  Runtime runtime(MPI_COMM_SELF, options);
  const Shape<3> shape{2048 / shrink_of(bench), 2048 / shrink_of(bench), 1024 / shrink_of(bench)};
  const Noise<float> noise{1};
  const Volume u = generate("noise", runtime, shape, noise);
  const auto bytes = static_cast<double>(4 * u.size());
  for (const Index<3>& order : {Index<3>{1, 0, 2}, {0, 2, 1}, {2, 1, 0}}) {
    Volume turned;
    const Effort effort = effort_of(runtime, [&] {
      turned = {};
      turned = transpose(u, order);
    });
    const Index<3> from{shape[0] - 3, 5, shape[2] / 3};
    if (sample(turned, {{from[order[0]], from[order[1]], from[order[2]]}}).get()[0] !=
        noise(from)) {
      throw Error("a transpose gave wrong values");
    }
    const std::string name = "transpose of " + format_bytes(4 * u.size()) + " to " +
                             std::to_string(order[0]) + ' ' + std::to_string(order[1]) + ' ' +
                             std::to_string(order[2]) + under_words(options);
    bench.figures.add({name, (effort.up + effort.down) / 2e9 / effort.seconds, "GB/s",
                       bench.on_gpu() ? "PCIe both ways" : "two memory copies", bus,
                       bench.target(0.7),
                       "counts only what crossed the bus: " + rounded(effort.up / bytes) +
                           " of it up, " + rounded(effort.down / bytes) + " down"});
  }
}

void measure_pyramid(Bench& bench) {
  const Options options = limited(bench, 2 * GiB);
  Runtime runtime(MPI_COMM_SELF, options);
  const std::int64_t side = 1024 / shrink_of(bench);
  const Shape<3> shape{2 * side, side, side};
  const Shape<3> chunk{side / 16, side / 8, side / 8};
  std::atomic<std::int64_t> decoded = 0;
  std::atomic<std::int64_t> right = 0;
  const auto reader = [&](const Box<3>& box, float* cells) {
    std::fill_n(cells, box.volume(), 3.0F);
    decoded += box.volume();
  };
  const auto writer = [&](const Box<3>& box, const float* cells) {
    right += std::count(cells, cells + box.volume(), 21.0F);
  };
  const auto filter = SPILLWAY_KERNEL((auto u) {
    return u(0, 0, 0) + u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) +
           u(0, 0, 1);
  });
  const auto pick = SPILLWAY_KERNEL((float value) { return value; });
  const Effort effort = effort_of(runtime, [&] {
    decoded = right = 0;
    Volume u = load_with<float, 3>(runtime, shape, reader, {.chunk = chunk});
    u = map("filter", read(u, star<1>, clamp), filter);
    u = map("halve", Shape<3>{side, side / 2, side / 2}, read(u, every<2>), pick);
    save_with(std::move(u), writer, {.chunk = chunk});
  });
  const std::int64_t cells = Box<3>{{}, shape}.volume();
  if (8 * right != cells) throw Error("the halved volume has wrong values");
  const std::string name =
      "filter and halve " + format_bytes(4 * cells) + " in chunks" + under_words(options);
  bench.figures.add({name + ", decoded",
                     static_cast<double>(decoded) / static_cast<double>(cells),
                     "times",
                     "",
                     {},
                     bench.target(1, true),
                     "at " + rounded(rate(4 * cells, effort.seconds)) + " GB/s of input"});
  bench.figures.add({name + ", downloaded",
                     effort.down / static_cast<double>(4 * cells),
                     "of the input",
                     "",
                     {},
                     bench.target(0.125, true),
                     "host peak " + format_bytes(runtime.statistics().peak_host_bytes)});
}

void measure_v_cycle(Bench& bench) {
  const std::int64_t side = 1024 / shrink_of(bench);
  const Options options = limited(bench, 4 * GiB);
  Runtime runtime(MPI_COMM_SELF, options);
  const multigrid::Field load =
      generate("load", runtime, Shape<3>{side, side, side},
               SPILLWAY_KERNEL((Index<3> i) { return 2 * i[0] < side ? 1.0 : -1.0; }));
  multigrid::Field u(load, load.shape());
  const Effort effort = effort_of(runtime, [&] { multigrid::v_cycle(u, load); });
  const auto bytes = static_cast<double>(8 * u.size());
  // The second differences of this parabola are 1.
  const double peak = static_cast<double>(side * side) / 32;
  const std::vector<double> found = sample(u, {{side / 4, 1, 2}, {3 * side / 4, 3, 4}}).get();
  if (!(std::abs((found[0] - found[1]) / 2 - peak) < 0.01 * peak))
    throw Error("multigrid has not converged");
  const std::string name = "V-cycle on FP64 " + text_of(u.shape()) + under_words(options);
  const std::string note = "all levels, in " + rounded(effort.seconds) + " s";
  for (const auto& [way, moved] :
       {std::pair{", uploads", effort.up}, {", downloads", effort.down}}) {
    bench.figures.add({name + way, moved / bytes, "fine arrays", "solution and load twice", 4,
                       bench.target(1, true), note});
  }

  const Shape<3> half{side / 2, side / 2, side / 2};
  multigrid::smooth(u, load, 3);
  const multigrid::Field coarse_load = multigrid::coarsen(u, load, half);
  runtime.wait();
  const std::uint64_t before = runtime.statistics().bytes_to_device;
  multigrid::Field correction(coarse_load, half);
  multigrid::v_cycle(correction, coarse_load);
  runtime.wait();
  const auto uploaded = static_cast<double>(runtime.statistics().bytes_to_device - before);
  bench.figures.add({name + ", uploads for the coarser levels", uploaded / bytes, "fine arrays",
                     "their load once", 0.125, bench.target(1, true)});
}

}  // namespace

void measure_shape_jobs(Bench& bench) {
  bench.require_host_memory(bench.sized(40 * GiB));
  if (bench.sized(16 * GiB) > bench.machine.device_budget)
    throw Skip("it needs 16 GiB of device memory");
  measure_receivers(bench, bench.options, 32 / static_cast<int>(bench.shrink));
  measure_receivers(bench, limited(bench, 8 * GiB), 96 / static_cast<int>(bench.shrink));
  measure_long_transposes(bench);
  measure_pyramid(bench);
  measure_v_cycle(bench);
}

}  // namespace spillway::bench
