#pragma once

#include <cstdint>
#include <cstdlib>
#include <random>

#include "spillway/shape.hpp"

namespace spillway::test {

/// Random choices that are the same with every standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }
  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  bool one_in(int times) { return engine_() % times == 0; }

 private:
  std::mt19937_64 engine_;
};

inline int from_environment(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoi(text) : otherwise;
}

/// Calls `visit` for each cell of `box` in C order.
template <int N, class Visit>
void each_cell(const Box<N>& box, const Visit& visit) {
  if (box.empty()) return;
  for (Index<N> cell = box.lo;;) {
    visit(cell);
    int axis = N - 1;
    for (; axis >= 0 && ++cell[axis] == box.hi[axis]; --axis) cell[axis] = box.lo[axis];
    if (axis < 0) return;
  }
}

}  // namespace spillway::test
