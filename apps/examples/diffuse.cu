// Reads start.npy, lets it diffuse for 1000 steps and writes end.npy.

// clang-format off
#include <spillway/spillway.hpp>
namespace sw = spillway;

int main(int argc, char** argv) {
  return sw::run(argc, argv, [](sw::Runtime& runtime) {
    auto u = sw::load<double, 3>(runtime, "start.npy");
    for (int step = 0; step < 1000; ++step) {
      u = sw::map("heat", sw::read(u, sw::star<1>, sw::periodic), SPILLWAY_KERNEL((auto t) {
        return 0.4 * t(0, 0, 0) + 0.1 * (t(-1, 0, 0) + t(1, 0, 0) + t(0, -1, 0) +
                                         t(0, 1, 0) + t(0, 0, -1) + t(0, 0, 1));
      }));
    }
    sw::save(u, "end.npy");
  });
}
