// restack IN OUT CELLS copies a file part by part, as float64 and with its first axis reversed. The
// parts are on its first two axes, and CELLS says what they are: line, plane, volume, or pixels for
// a plane with three numbers in a cell.

#include <array>
#include <string>

#include "spillway/spillway.hpp"

namespace spillway {
namespace {

template <class T, int N>
void restack(Runtime& runtime, const std::filesystem::path& in, const std::filesystem::path& out) {
  const std::vector<std::int64_t> shape = inspect(runtime, in).shape;
  StackFile file(runtime, out, {element_of<double>, shape}, {.replace = true});
  for (std::int64_t t = 0; t < shape[0]; ++t) {
    for (std::int64_t c = 0; c < shape[1]; ++c) {
      file.write(load<T, N>(runtime, in, {.index = {t, c}}), {shape[0] - 1 - t, c});
    }
  }
  file.commit();
}

}  // namespace
}  // namespace spillway

int main(int argc, char** argv) {
  using namespace spillway;
  return run(argc, argv, [&](Runtime& runtime) {
    const std::string cells = argc == 4 ? argv[3] : "";
    if (cells == "line") return restack<double, 1>(runtime, argv[1], argv[2]);
    if (cells == "plane") return restack<double, 2>(runtime, argv[1], argv[2]);
    if (cells == "volume") return restack<double, 3>(runtime, argv[1], argv[2]);
    if (cells == "pixels") return restack<std::array<double, 3>, 2>(runtime, argv[1], argv[2]);
    throw UsageError("usage: restack IN OUT line|plane|volume|pixels");
  });
}
