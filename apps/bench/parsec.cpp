// Pricing in device memory, and PARSEC's largest runs on both devices.

#include <cmath>
#include <fstream>
#include <iomanip>
#include <numbers>
#include <sstream>

#include "bench/child.hpp"
#include "bench/plain_files.hpp"
#include "parsec/pricing.hpp"
#include "spillway/load.hpp"
#include "spillway/reduce.hpp"
#include "spillway/tile.hpp"

namespace spillway::bench {
namespace {

using parsec::Option;

Option option_number(std::int64_t i) {
  const auto step = [&](int kinds, float each) { return static_cast<float>(i % kinds) * each; };
  return {40 + step(61, 1),       40 + step(13, 5),      0.02F + step(7, 0.01F),
          0.1F + step(11, 0.05F), 0.1F + step(17, 0.1F), i % 2 == 0 ? 1.F : -1.F};
}

double exact_price(const Option& o) {
  const double spread = o.volatility * std::sqrt(double{o.years});
  const double cash = o.strike * std::exp(-double{o.rate} * o.years);
  const double d = std::log(o.spot / cash) / spread + spread / 2;
  const auto normal = [&](double x) { return std::erfc(-o.sign * x / std::numbers::sqrt2) / 2; };
  return o.sign * (o.spot * normal(d) - cash * normal(d - spread));
}

/// `run` gets the device and a file for the result. Returns the seconds on the benchmark's device.
double compare_devices(Bench& bench, const std::string& name, const TemporaryFolder& folder,
                       const std::function<ChildRun(const Bench&, const std::string&)>& run) {
  Bench on_cpu = bench;
  on_cpu.options.device = DeviceKind::cpu;
  const double cpu = run(on_cpu, folder / "cpu").seconds;
  const double own = run(bench, folder / "own").seconds;
  if (!same_content(folder / "cpu", folder / "own", bench.machine.threads)) {
    throw Error("the devices' results of " + name + " differ");
  }
  bench.figures.add({name, own, "s", "CPU device", cpu, {}, "start to exit"});
  return own;
}

/// The serial rates are those of PARSEC 3.0 on one core of a 2.0 GHz Xeon, in millions a second.
void add_speedup(Bench& bench, const std::string& name, double work, double seconds, double serial,
                 double target, const std::string& note) {
  bench.figures.add({name + " over PARSEC's serial rate",
                     work / seconds / (1e6 * serial),
                     "times",
                     "",
                     {},
                     bench.target(target),
                     "that was measured on another machine" + note});
}

}  // namespace

void measure_pricing(Bench& bench) {
  const double ceiling = device_copy_rate(bench);
  const auto count = static_cast<std::int64_t>(bench.sized(128 * MiB));
  Runtime runtime(MPI_COMM_SELF, bench.options);
  const auto options =
      load_with<Option>(runtime, Shape<1>{count}, [](const Box<1>& box, Option* to) {
        for (std::int64_t i = box.lo[0]; i < box.hi[0]; ++i) *to++ = option_number(i);
      });
  Array<float, 1> prices(runtime, {count});
  constexpr int launches = 16;
  const double seconds = median_seconds([&] {
    for (int launch = 0; launch < launches; ++launch) {
      // As an update, no launch is left out.
      for_each_tile("price", read(options), update(prices),
                    [](const Tile<1>& tile, View<const Option, 1> in, View<float, 1> out) {
                      parsec::price(tile, in.data, tile.box().volume(), out.data);
                    });
    }
    runtime.wait();
  });
  std::vector<Index<1>> cells;
  for (std::int64_t i = count - 1; i >= 0; i -= 1009) cells.emplace_back(i);
  const std::vector<float> some = sample(prices, cells).get();
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const bool close = std::abs(some[i] - exact_price(option_number(cells[i][0]))) < 1e-4;
    if (!close) throw Error("a price is wrong");
  }
  bench.figures.add({"pricing in device memory",
                     rate(launches * count * (sizeof(Option) + sizeof(float)), seconds), "GB/s",
                     "device copy", ceiling, bench.target(0.8),
                     rounded(rate(launches * count, seconds)) + " G options/s"});
}

void measure_parsec(Bench& bench) {
  const TemporaryFolder folder(bench.memory_folder);
  const auto thousands = static_cast<std::int64_t>(bench.sized(10'000));
  require_space(bench.memory_folder, thousands * 120'000);
  std::ostringstream rows;
  for (int i = 0; i < 1000; ++i) {
    const Option o = option_number(i);
    rows << std::fixed << std::setprecision(2) << o.spot << ' ' << o.strike << ' '
         << std::setprecision(4) << o.rate << std::setprecision(2) << " 0.00 " << o.volatility
         << ' ' << o.years << (o.sign > 0 ? " C" : " P") << " 0.00 " << std::setprecision(18)
         << exact_price(o) << '\n';
  }
  std::ofstream input(folder / "options.txt");
  input << 1000 * thousands << '\n';
  for (std::int64_t i = 0; i < thousands; ++i) input << rows.view();
  input.close();
  const std::string threads = std::to_string(bench.machine.threads);
  compare_devices(bench, "blackscholes on " + std::to_string(1000 * thousands) + " options", folder,
                  [&](const Bench& where, const std::string& output) {
                    return run_program(where, "parsec",
                                       {"blackscholes", threads, folder / "options.txt", output});
                  });
  const std::uint64_t chunk = bench.sized(200'000);
  compare_devices(bench, "streamcluster on " + std::to_string(5 * chunk) + " points", folder,
                  [&](const Bench& where, const std::string& output) {
                    return run_program(
                        where, "parsec",
                        {"streamcluster", "10", "20", "128", std::to_string(5 * chunk),
                         std::to_string(chunk), "5000", "none", output, threads});
                  });
}

void measure_swaptions(Bench& bench) {
  const TemporaryFolder folder(bench.memory_folder);
  const std::string trials = std::to_string(bench.sized(1'000'000));
  const double seconds =
      compare_devices(bench, "swaptions -ns 128 -sm " + trials, folder,
                      [&](const Bench& where, const std::string& output) {
                        return run_program(where, "parsec",
                                           {"swaptions", "-ns", "128", "-sm", trials, "-nt",
                                            std::to_string(bench.machine.threads)},
                                           output);
                      });
  add_speedup(bench, "swaptions", 128 * std::stod(trials), seconds, 0.72, 200,
              ", and draws 30 numbers a trial where this draws the 3 or 6 that count");
}

void measure_fluidanimate(Bench& bench) {
  const TemporaryFolder folder(bench.memory_folder);
  const std::string particles = std::to_string(bench.sized(500'000));
  const std::string frames = std::to_string(500 / bench.shrink);
  run_program(bench, "parsec", {"make-fluid", particles, folder / "dam.fluid"});
  const double seconds = compare_devices(
      bench, "fluidanimate on " + particles + " particles for " + frames + " frames", folder,
      [&](const Bench& where, const std::string& output) {
        return run_program(where, "parsec",
                           {"fluidanimate", std::to_string(bench.machine.threads), frames,
                            folder / "dam.fluid", output});
      });
  add_speedup(bench, "fluidanimate", std::stod(particles) * std::stod(frames), seconds, 0.54, 100,
              "");
}

}  // namespace spillway::bench
