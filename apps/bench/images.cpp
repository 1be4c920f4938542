// Corners and steganalysis features.

#include <cstring>
#include <fstream>

#include "bench/child.hpp"
#include "bench/plain_files.hpp"
#include "bench/threads.hpp"
#include "corners/detect.hpp"
#include "spillway/error.hpp"
#include "spillway/files.hpp"

namespace spillway::bench {
namespace {

/// Patches of 16 x 16 with a little noise: a corner every few hundred pixels, as in a busy
/// photograph.
void paint(const Box<2>& box, std::uint8_t* to) {
  const auto mixed = [](std::uint64_t x) {
    return ((x * 0x9E3779B97F4A7C15U >> 29U) ^ x) * 0xBF58476D1CE4E5B9U;
  };
  for (std::int64_t y = box.lo[0]; y < box.hi[0]; ++y) {
    for (std::int64_t x = box.lo[1]; x < box.hi[1]; ++x) {
      *to++ =
          (mixed(y / 16 * 100'003 + x / 16) >> 56U) * 15 / 16 + (mixed(y * 1'000'003 + x) >> 60U);
    }
  }
}

std::string pgm_header(std::int64_t side) {
  return "P5\n" + std::to_string(side) + ' ' + std::to_string(side) + "\n255\n";
}

std::pair<double, std::vector<corners::Corner>> detect_stored(const Options& options,
                                                              std::int64_t side) {
  Runtime runtime(MPI_COMM_SELF, options);
  const auto image = load_with<std::uint8_t>(runtime, Shape<2>{side, side}, paint);
  std::vector<corners::Corner> found;
  const double seconds = median_seconds([&] { found = corners::detect(runtime, image, {}); }, 3);
  return {rate(image.size(), seconds), found};
}

void corners_from_a_file(Bench& bench) {
  const std::int64_t side = 65536 / bench.shrink / bench.shrink;
  require_space(bench.memory_folder, side * side);
  const TemporaryFolder folder(bench.memory_folder);
  const std::string header = pgm_header(side);
  std::ofstream(folder / "large.pgm") << header;
  in_threads(bench.machine.threads, side / 128, [&](std::int64_t band) {
    std::string rows(128 * side, '\0');
    paint({{128 * band, 0}, {128 * band + 128, side}},
          reinterpret_cast<std::uint8_t*>(rows.data()));
    std::fstream(folder / "large.pgm").seekp(std::ssize(header) + band * std::ssize(rows)) << rows;
  });
  const auto run = [&](const std::string& output, std::uint64_t budget) {
    return run_program(
        bench, "corners",
        {folder / "large.pgm", "-o", folder / output, "--device-memory", std::to_string(budget)});
  };
  const std::uint64_t budget = std::max<std::uint64_t>(side * side / 4, MiB);
  const ChildRun tight = run("tight.csv", budget);
  const ChildRun roomy = run("roomy.csv", bench.machine.device_budget);
  if (!same_content(folder / "tight.csv", folder / "roomy.csv", 1))
    throw Error("the corners depend on the budget");
  bench.figures.add(
      {"spillway-corners on a PGM of " + std::to_string(side) + "^2 under " + format_bytes(budget),
       rate(side * side, tight.seconds),
       "Gpixel/s",
       "with all device memory",
       rate(side * side, roomy.seconds),
       {},
       "start to exit in " + rounded(tight.seconds) + " s"});
}

}  // namespace

void measure_corners(Bench& bench) {
  const std::int64_t side = 16384 / bench.shrink;
  const auto [speed, found] = detect_stored(bench.options, side);
  Options on_cpu = bench.options;
  on_cpu.device = DeviceKind::cpu;
  const auto [cpu_speed, expected] =
      bench.on_gpu() ? detect_stored(on_cpu, side) : std::pair(speed, found);
  if (found.size() != 1000 || found.size() != expected.size() ||
      !std::ranges::equal(std::as_bytes(std::span(found)), std::as_bytes(std::span(expected)))) {
    throw Error("the devices do not find the same 1000 corners");
  }
  bench.figures.add({"corners of " + std::to_string(side) + "^2 in device memory",
                     speed,
                     "Gpixel/s",
                     "",
                     {},
                     bench.target(20),
                     "the CPU device makes " + rounded(cpu_speed)});
  corners_from_a_file(bench);
}

void measure_srm(Bench& bench) {
  constexpr std::int64_t features = 34'671;
  const std::int64_t side = bench.shrink > 4 ? 32 : 512;
  const TemporaryFolder folder(bench.memory_folder);
  const auto measure = [&](const std::string& name, bool flat, std::int64_t count,
                           DeviceKind device) {
    require_space(bench.memory_folder, count * (side * side + 4 * features));
    std::filesystem::remove_all(folder / "images");
    std::filesystem::create_directory(folder / "images");
    in_threads(bench.machine.threads, count, [&](std::int64_t i) {
      std::string pixels(side * side, static_cast<char>(i));
      if (!flat)
        paint({{side * i, 0}, {side * i + side, side}},
              reinterpret_cast<std::uint8_t*>(pixels.data()));
      std::ofstream(folder / "images" / (std::to_string(100'000 + i) + ".pgm"))
          << pgm_header(side) << pixels;
    });
    Bench where = bench;
    where.options.device = device;
    const double seconds =
        run_program(where, "srm", {folder / "images", "-o", folder / "out.npy"}).seconds;
    std::vector<float> first(features);
    InputFile(folder / "out.npy")
        .read(read_npy_layout(folder / "out.npy").offset, std::as_writable_bytes(std::span(first)));
    if (flat && first[238] != 4) throw Error("the features of a flat image are wrong");
    bench.figures.add({"spillway-srm on " + std::to_string(count) + ' ' + name,
                       static_cast<double>(count) / seconds,
                       "images/s",
                       "",
                       {},
                       device == DeviceKind::cuda ? bench.target(1000) : std::nullopt,
                       "of " + std::to_string(side) + "^2, start to exit"});
    return first;
  };
  const std::int64_t count = bench.on_gpu() && bench.shrink == 1 ? 10'000 : 32;
  measure("flat images", true, count, bench.machine.device);
  const std::vector<float> row = measure("busy images", false, count, bench.machine.device);
  if (bench.on_gpu() && row != measure("busy images, CPU device", false, 128, DeviceKind::cpu)) {
    throw Error("the devices' features differ");
  }
}

}  // namespace spillway::bench
