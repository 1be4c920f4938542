#include <algorithm>
#include <iostream>
#include <sstream>

#include "heat/run.hpp"
#include "spillway/error.hpp"

namespace spillway::heat {
namespace {

std::vector<std::int64_t> parse_shape(std::string text) {
  const std::string given = text;
  std::erase_if(text, [](char c) { return c == '(' || c == ')'; });
  std::ranges::replace(text, 'x', ',');
  std::vector<std::int64_t> shape;
  std::istringstream extents(text);
  for (std::string extent; std::getline(extents, extent, ',');) {
    shape.push_back(apps::parse_count(extent));
  }
  if (shape.empty() || shape.size() > 3 || std::ranges::count(shape, 0) > 0) {
    throw UsageError('"' + given +
                     "\" is not one to three extents above zero, such as 512,512,512");
  }
  return shape;
}

/// With a shape, the one file that is given is the output.
Settings checked(Settings settings) {
  if (settings.input.empty() || settings.shape.empty() == settings.output.empty()) {
    throw UsageError("give an input and an output file, or --shape and an output file");
  }
  if (settings.output.empty()) std::swap(settings.input, settings.output);
  settings.checkpoints.check();
  return settings;
}

}  // namespace
}  // namespace spillway::heat

int main(int argc, char** argv) {
  using namespace spillway;
  heat::Settings settings;
  apps::Program program(
      "heat",
      "Steps the heat equation on an array of 1 to 3 axes, and prints the "
      "result's least value, largest value and sum.",
      "Examples:\n"
      "  spillway-heat start.npy end.npy --steps 100\n"
      "  mpirun -n 2 --bind-to none spillway-heat --shape 512,512,512 end.h5 --steps 100");
  program.add({"IN", "FILE", "The start: a .npy or HDF5 file. Leave it out with --shape"},
              settings.input);
  program.add({"OUT", "FILE", "The result: .npy, .h5 or .raw"}, settings.output);
  program.add({"--steps", "N", "How many steps to take", true},
              [&](const std::string& text) { settings.steps = apps::parse_count(text); });
  program.add({"--alpha", "A", "Each step adds A times the discrete Laplacian [0.1]"},
              [&](const std::string& text) { settings.alpha = apps::parse_real(text); });
  program.add({"--edge", "periodic|clamp|mirror|zero", "What lies beyond the faces [periodic]"},
              [&](const std::string& text) {
                settings.boundary = static_cast<heat::Boundary>(
                    apps::parse_choice(text, {"periodic", "clamp", "mirror", "zero"}));
              });
  program.add({"--shape", "N,N,N", "Start from a sine wave of this shape"},
              [&](const std::string& text) { settings.shape = heat::parse_shape(text); });
  program.add({"--dtype", "float32|float64", "The precision [the input's; float64 for integers]"},
              [&](const std::string& text) {
                settings.single_precision = apps::parse_choice(text, {"float32", "float64"}) == 0;
              });
  program.add({"--dataset", "NAME", "The dataset in HDF5 files [the only one; data]"},
              settings.dataset);
  settings.checkpoints.add_to(program, std::span(argv, argc));
  program.offer_dry_run([&](const DryRun& dry_run) {
    const auto inspector = apps::make_inspector();
    const apps::Work work = heat::work_of(*inspector, heat::checked(settings));
    apps::print_prediction(std::cout, apps::predict(program.options(), dry_run, work));
  });
  return program.run(
      argc, argv, [&](Runtime& runtime) { heat::run(program, runtime, heat::checked(settings)); });
}
