#include <iostream>
#include <optional>

#include "common/program.hpp"
#include "corners/results.hpp"
#include "images/inputs.hpp"
#include "spillway/error.hpp"
#include "spillway/files.hpp"
#include "spillway/load.hpp"

namespace spillway::corners {
namespace {

struct Request {
  std::vector<std::string> images;
  std::string output;
  std::string overlay;
  std::optional<int> window;
  bool whole_pixels = false;
  images::Image::View view = images::Image::View::upright;
  Settings settings;
};

/// An error in a pass would end the run, so a file's is kept until the pass is over.
template <class Pixel>
std::vector<Corner> corners_of(Runtime& runtime, const std::shared_ptr<const images::Image>& image,
                               const Settings& settings, std::exception_ptr& failure) {
  const auto mutex = std::make_shared<std::mutex>();
  const auto reader = [image, mutex, &failure](const Box<2>& box, Pixel* pixels) {
    try {
      image->read(box, pixels);
    } catch (const FileError&) {
      std::fill_n(pixels, box.volume(), 0);
      const std::scoped_lock lock(*mutex);
      failure = std::current_exception();
    }
  };
  return detect(runtime, load_with<Pixel>(runtime, image->shape(), reader), settings);
}

/// Collective. If `work` throws a FileError on any rank, that is said, and this returns false.
bool attempt(Runtime& runtime, const std::function<void()>& work) {
  try {
    runtime.agree(work);
    return true;
  } catch (const FileError& error) {
    if (runtime.rank() == 0) std::cerr << "error: " + std::string(error.what()) + '\n';
    return false;
  }
}

Options without_records(Options options) {
  options.trace = options.report = "";
  options.log = std::min(options.log, std::optional(LogLevel::warning));
  return options;
}

void run(const apps::Program& program, Runtime& runtime, const Request& request) {
  const auto files =
      images::list_together(program, runtime, request.images, {request.output, request.overlay});
  if (!request.overlay.empty() && files.size() > 1) throw UsageError("--overlay is for one image");
  const Drafts drafts(runtime);
  std::optional<DraftFile> csv;
  std::optional<DraftFile> picture;
  std::uint64_t written = 0;
  const auto append = [&](const std::string& text) {
    csv->write(std::exchange(written, written + text.size()), std::as_bytes(std::span(text)));
  };
  runtime.agree([&] {
    if (runtime.rank() != 0) return;
    images::check_output_name(request.output, ".csv");
    images::check_output_name(request.overlay, ".png");
    csv = drafts.create(request.output, {});
    append("file,x,y,response\n");
    if (!request.overlay.empty()) picture = drafts.create(request.overlay, {});
  });

  const auto show = program.meter("corners");
  std::size_t failed = 0;
  std::size_t found = 0;
  std::optional<Runtime> spare;  // A runtime does no more work after an error.
  for (std::size_t i = 0; i < files.size(); ++i) {
    std::shared_ptr<const images::Image> image;
    std::vector<Corner> corners;
    bool good = attempt(runtime, [&] {
      (image = std::make_shared<images::Image>(files[i], request.view))->unpack();
    });
    if (good) {
      std::exception_ptr failure;
      const auto find = image->bits() == 8 ? &corners_of<std::uint8_t> : &corners_of<std::uint16_t>;
      try {
        corners = find(spare ? *spare : runtime, image, request.settings, failure);
      } catch (const BudgetError& error) {
        failure =
            std::make_exception_ptr(FileError('"' + files[i] + "\" is too large: " + error.what()));
        spare.emplace(MPI_COMM_WORLD, without_records(program.options()));
      }
      good = attempt(runtime, [&] {
        if (failure) std::rethrow_exception(failure);
      });
    }
    good ? found += corners.size() : ++failed;
    runtime.agree([&] {
      if (good && csv) append(csv_rows(files[i], corners, !request.whole_pixels));
      if (!good || !picture) return;
      picture->write(0, overlay(*image, corners));
    });
    show(static_cast<double>(i + 1) / static_cast<double>(files.size()));
  }
  runtime.agree([&] {
    if (csv && failed < files.size()) csv->commit();
    if (picture && failed == 0) picture->commit();
  });
  images::end_with_failures(failed, files.size(), request.output);
  program.inform(std::to_string(found) + (found == 1 ? " corner" : " corners"));
}

void add_flags(apps::Program& program, Request& request) {
  Settings& settings = request.settings;
  using Text = const std::string&;
  program.add(
      {"IMAGE", "FILE", "PNG, JPEG, TIFF, PGM, PPM or .npy files, or folders of them", true},
      request.images);
  program.add({"-o,--output", "FILE", "The corners as CSV: file,x,y,response", true},
              request.output);
  program.add({"--gradient", "box|sobel", "LOCOCO's 9 x 9 boxes, or OpenCV's 3 x 3 [box]"},
              [&](Text text) { settings.sobel = apps::parse_choice(text, {"box", "sobel"}) == 1; });
  program.add(
      {"--response", "klt|harris", "The smaller eigenvalue, or Harris's with k = 0.04 [klt]"},
      [&](Text text) { settings.harris = apps::parse_choice(text, {"klt", "harris"}) == 1; });
  program.add({"--window", "N", "The side of the window, 2 to 31 [9; 3 with sobel]"},
              [&](Text text) {
                const std::int64_t side = apps::parse_count(text);
                if (side < 2 || side > largest_window) throw UsageError("give 2 to 31.");
                request.window = static_cast<int>(side);
              });
  program.add({"--max-corners", "N", "The most for each image; 0 is all [1000]"},
              [&](Text text) { settings.max_corners = apps::parse_count(text); });
  program.add({"--quality", "Q", "Keep responses above Q times the strongest [0.01]"},
              [&](Text text) {
                settings.quality = apps::parse_real(text);
                if (settings.quality < 0 || settings.quality >= 1)
                  throw UsageError("give 0 or more, and below 1.");
              });
  program.add({"--min-distance", "D", "The least distance between corners, in pixels [10]"},
              [&](Text text) {
                settings.min_distance = apps::parse_real(text);
                if (settings.min_distance < 0) throw UsageError("a distance is not negative.");
              });
  program.add_switch("--whole-pixels", "Give positions without their fractions",
                     request.whole_pixels);
  program.add_switch("--ignore-orientation",
                     "Take the pixels as stored, whichever way EXIF says is up",
                     [&] { request.view = images::Image::View::as_stored; });
  program.add({"--overlay", "FILE", "Also draw the corners on the image, as a PNG"},
              request.overlay);
  program.before_start([&](Options& /*options*/) {
    settings.window = request.window.value_or(settings.sobel ? 3 : 9);
    if (!request.overlay.empty() &&
        std::filesystem::weakly_canonical(std::filesystem::absolute(request.overlay)) ==
            std::filesystem::weakly_canonical(std::filesystem::absolute(request.output))) {
      throw UsageError("--overlay and -o name the same file");
    }
  });
}

}  // namespace
}  // namespace spillway::corners

int main(int argc, char** argv) {
  using namespace spillway;
  apps::Program program(
      "corners", "Finds the corners in images of any size, the strongest first.",
      "Examples:\n"
      "  spillway-corners photo.jpg -o corners.csv --overlay corners.png\n"
      "  spillway-corners scans/ -o corners.csv --gradient sobel --max-corners 500");
  corners::Request request;
  corners::add_flags(program, request);
  return program.run(argc, argv,
                     [&](Runtime& runtime) { corners::run(program, runtime, request); });
}
