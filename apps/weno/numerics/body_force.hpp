#pragma once

#include "weno/numerics/grid.hpp"

namespace spillway::weno {

/// Adds a force on each unit of mass, and its work, to a stage's result.
template <class T>
struct BodyForce {
  Block<T> block;
  Grid grid;
  const Instruction* code;
  std::array<Expression, 3> acceleration;
  double time;
  double step;

  [[nodiscard]] std::int64_t items() const { return block.size[0] * block.size[1] * block.size[2]; }

  SPILLWAY_HOST_DEVICE void operator()(std::int64_t item) const {
    Cell cell = nth_cell(item, block.size);
    const std::int64_t at = block.offset(cell);
    for (int axis = 0; axis < 3; ++axis) cell[axis] += block.origin[axis];
    const Point point = grid.centre(cell, time);
    T work = 0;
    for (int k = 0; k < 3 && k < block.axes; ++k) {
      const auto kick = static_cast<T>(step * evaluate(acceleration[k], code, point));
      if (kick == 0) continue;
      block.next[momentum + k][at] += kick * block.q[mass][at];
      work += kick * block.q[momentum + k][at];
    }
    block.next[energy][at] += work;
  }
};

}  // namespace spillway::weno
