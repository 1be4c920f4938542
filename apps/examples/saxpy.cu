// y = a x + y, on as many cells as you like: saxpy [CELLS]

#include <iostream>
#include <spillway/spillway.hpp>

namespace sw = spillway;

int main(int argc, char** argv) {
  return sw::run(argc, argv, [&](sw::Runtime& runtime) {
    const sw::Shape<1> shape{argc > 1 ? std::stoll(argv[1]) : 1'000'000};
    const auto x =
        sw::generate("x", runtime, shape,
                     SPILLWAY_KERNEL((sw::Index<1> i) { return static_cast<float>(i[0] % 100); }));
    auto y = sw::generate("y", runtime, shape, SPILLWAY_KERNEL((sw::Index<1>) { return 1.0F; }));

    const float a = 2;
    sw::for_each("saxpy", sw::update(y), sw::read(x),
                 SPILLWAY_KERNEL((float& y_i, float x_i) { y_i += a * x_i; }));

    const double total = sw::sum(y).get();
    if (runtime.rank() == 0) std::cout << std::fixed << total << '\n';
  });
}
