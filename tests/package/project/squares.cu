#include <iostream>
#include <spillway/spillway.hpp>

// The project sets no build type.
#if !defined(__clang_analyzer__) && !defined(__CUDA_ARCH__) && \
    (!defined(__OPTIMIZE__) || defined(NDEBUG))
#error "Kernels are to be optimised, with assertions left on."
#endif

namespace sw = spillway;

int main(int argc, char** argv) {
  sw::Runtime runtime(argc, argv);
  const auto squares = sw::generate("squares", runtime, sw::Shape<1>{1000},
                                    SPILLWAY_KERNEL((sw::Index<1> i) { return i[0] * i[0]; }));
  const std::int64_t total = sw::sum(squares).get();
  const auto halves =
      sw::map("halve", sw::read(squares), SPILLWAY_KERNEL((std::int64_t x) { return 0.5 * x; }));
  for (int twice = 0; twice < 2; ++twice) {  // A mistake, of which the runtime warns once.
    std::ignore = sw::sum("whole", sw::read(halves), SPILLWAY_KERNEL((int x) { return x; }));
  }
  if (runtime.rank() == 0) std::cout << total << '\n';
}
