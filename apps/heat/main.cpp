#include <algorithm>
#include <iomanip>
#include <iostream>
#include <optional>
#include <sstream>

#include "common/program.hpp"
#include "heat/heat.hpp"
#include "spillway/error.hpp"
#include "spillway/load.hpp"
#include "spillway/save.hpp"

namespace spillway::heat {
namespace {

struct Settings {
  std::string first_file;
  std::string second_file;
  std::vector<std::int64_t> shape;
  std::string dataset;
  std::int64_t steps = 0;
  double alpha = 0.1;
  Boundary boundary = Boundary::periodic;
  std::optional<bool> single_precision;
};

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

template <class T, int N>
void solve(const apps::Program& program, Runtime& runtime, const Settings& settings) {
  const bool own_start = !settings.shape.empty();
  Shape<N> shape;
  for (int axis = 0; own_start && axis < N; ++axis) shape[axis] = settings.shape[axis];
  Array<T, N> u = own_start
                      ? Heat<T, N>::sine(runtime, shape)
                      : load<T, N>(runtime, settings.first_file, {.dataset = settings.dataset});

  const std::string& output = own_start ? settings.first_file : settings.second_file;
  const SaveOptions saving{.dataset = settings.dataset.empty() ? "data" : settings.dataset};
  check_output(runtime, output, saving, u.size() * sizeof(T));
  if (settings.alpha < 0 || settings.alpha > 0.5 / N) {
    program.warn("the steps are unstable unless --alpha is from 0 to 1/" + std::to_string(2 * N));
  }

  program.show_progress(runtime, "heat", static_cast<double>(settings.steps) + (own_start ? 1 : 0));
  Heat<T, N>::advance(u, settings.steps, static_cast<T>(settings.alpha), settings.boundary);
  const Summary summary = Heat<T, N>::summarise(u);
  save(std::move(u), output, saving);

  std::ostringstream line;
  line << std::setprecision(17) << "min " << summary.min.get() << " max " << summary.max.get()
       << " sum " << summary.sum.get() << '\n';
  if (runtime.rank() == 0) std::cout << line.str();
}

void run(const apps::Program& program, Runtime& runtime, const Settings& settings) {
  if (settings.shape.empty() == settings.second_file.empty()) {
    throw UsageError("give an input and an output file, or --shape and an output file");
  }
  std::size_t axes = settings.shape.size();
  bool single = settings.single_precision.value_or(false);
  if (axes == 0) {
    const FileInfo info = inspect(runtime, settings.first_file, settings.dataset);
    axes = info.shape.size();
    single = settings.single_precision.value_or(info.element.kind == Element::Kind::real &&
                                                info.element.size <= sizeof(float));
  }
  if (axes == 1) return (single ? solve<float, 1> : solve<double, 1>)(program, runtime, settings);
  if (axes == 2) return (single ? solve<float, 2> : solve<double, 2>)(program, runtime, settings);
  if (axes == 3) return (single ? solve<float, 3> : solve<double, 3>)(program, runtime, settings);
  throw FileError('"' + settings.first_file + "\" holds an array with " + std::to_string(axes) +
                  " axes, not 1 to 3");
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
  program.add({"IN", "FILE", "The start: a .npy or HDF5 file. Leave it out with --shape", true},
              settings.first_file);
  program.add({"OUT", "FILE", "The result: .npy, .h5 or .raw"}, settings.second_file);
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
  return program.run(argc, argv, [&](Runtime& runtime) { heat::run(program, runtime, settings); });
}
