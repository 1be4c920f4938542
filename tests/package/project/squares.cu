#include <iostream>
#include <spillway/spillway.hpp>

namespace sw = spillway;

int main(int argc, char** argv) {
  sw::Runtime runtime(argc, argv);
  const auto squares = sw::generate("squares", runtime, sw::Shape<1>{1000},
                                    SPILLWAY_KERNEL((sw::Index<1> i) { return i[0] * i[0]; }));
  const std::int64_t total = sw::sum(squares).get();
  if (runtime.rank() == 0) std::cout << total << '\n';
}
