// Corners and steganalysis features.

// clang-format off: each needs the one before.
#include <cstdio>
#include <jpeglib.h>
// clang-format on

#include <cstring>
#include <fstream>

#include "bench/child.hpp"
#include "bench/plain_files.hpp"
#include "bench/threads.hpp"
#include "corners/detect.hpp"
#include "images/blocks.hpp"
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

/// Of quality 75.
std::string jpeg_number(std::int64_t number, std::int64_t side) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  std::string bytes(4 * side * side, '\0');  // So much that the library never needs more.
  auto* start = reinterpret_cast<unsigned char*>(bytes.data());
  std::size_t size = bytes.size();
  jpeg_mem_dest(&jpeg, &start, &size);
  jpeg.image_width = jpeg.image_height = side;
  jpeg.input_components = 1;
  jpeg.in_color_space = JCS_GRAYSCALE;
  jpeg_set_defaults(&jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  std::vector<std::uint8_t> row(side);
  for (std::int64_t y = number * side + 3; jpeg.next_scanline < jpeg.image_height; ++y) {
    JSAMPROW pixels = row.data();
    paint({{y, 5}, {y + 1, side + 5}}, pixels);  // The patches lie across the blocks.
    jpeg_write_scanlines(&jpeg, &pixels, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  return bytes.substr(0, size);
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

void measure_jpeg_models(Bench& bench) {
  const std::int64_t side = bench.shrink > 4 ? 32 : 512;
  const std::int64_t count = bench.on_gpu() && bench.shrink == 1 ? 10'000 : 32;
  require_space(bench.memory_folder, count * (side * side + 100'000));
  const TemporaryFolder folder(bench.memory_folder);
  std::filesystem::create_directory(folder / "images");
  const auto name = [&](std::int64_t i) {
    return folder / "images" / (std::to_string(100'000 + i) + ".jpg");
  };
  in_threads(bench.machine.threads, count,
             [&](std::int64_t i) { std::ofstream(name(i)) << jpeg_number(i, side); });
  const double decoding = seconds_of([&] {
    in_threads(bench.machine.threads, count, [&](std::int64_t i) {
      images::Blocks::Block first;
      images::Blocks(name(i)).read({{0, 0}, {1, 1}}, &first);
    });
  });
  Bench on_cpu = bench;
  on_cpu.options.device = DeviceKind::cpu;
  const auto first_row = [](const std::filesystem::path& path) {
    const NpyLayout layout = read_npy_layout(path);
    std::vector<float> row(layout.info.shape[1]);
    InputFile(path).read(layout.offset, std::as_writable_bytes(std::span(row)));
    return row;
  };
  for (const auto& [model, target] : {std::pair{"ccjrm", 2000}, {"dctr", 3000}, {"gfr", 500}}) {
    const double seconds =
        run_program(bench, "srm", {folder / "images", "--model", model, "-o", folder / "all.npy"})
            .seconds;
    run_program(on_cpu, "srm", {name(0), "--model", model, "-o", folder / "one.npy"});
    if (first_row(folder / "all.npy") != first_row(folder / "one.npy"))
      throw Error("the devices' features differ");
    const double speed = static_cast<double>(count) / seconds;
    bench.figures.add({model + (" of " + std::to_string(count)) + " JPEGs",
                       speed,
                       "images/s",
                       "",
                       {},
                       bench.target(target),
                       "of " + std::to_string(side) + "^2 and " + format_bytes(file_size(name(0))) +
                           ", start to exit; decoding alone makes " +
                           rounded(static_cast<double>(count) / decoding)});
  }
}

}  // namespace spillway::bench
