#pragma once

// Recurrences on the CPU. Lines are shared among the threads.

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "spillway/detail/host/cpu_loop.hpp"

namespace spillway::detail::cpu {

template <bool Backward>
std::int64_t visit(std::int64_t i, std::int64_t cells) {
  return Backward ? cells - 1 - i : i;
}

template <bool Backward, class Kernel, class... Rows>
void sweep_row(std::int64_t cells, const Kernel& kernel, const Rows&... rows) {
  auto state = kernel.start();
  for (std::int64_t i = 0; i < cells; ++i) {
    run_cell(kernel.with(state),
             typename Rows::template Cell<true>(rows, visit<Backward>(i, cells))...);
  }
}

/// A state in a struct, since a vector of `bool` hands out no references.
template <class Kernel>
struct Line {
  decltype(std::declval<Kernel>().start()) state;
};

/// One cell of each of the lines that cross a row.
template <class Kernel, class... Rows>
void cross_row(std::int64_t first, std::span<Line<Kernel>> lines, const Kernel& kernel,
               const Rows&... rows) {
  const std::int64_t count = std::ssize(lines);
  SPILLWAY_INDEPENDENT_ITERATIONS
  for (std::int64_t x = 0; x < count; ++x) {
    run_cell(kernel.with(lines[x].state), typename Rows::template Cell<true>(rows, first + x)...);
  }
}

/// `kernel.start()` makes a line's state, and `kernel.with(state)` is a kernel for one cell.
template <int N, int Axis, bool Backward, class Kernel, class... Operands>
void sweep_cells(const Piece& piece, ThreadPool& threads, const Kernel& kernel,
                 const Operands&... operands) {
  const Box3& box = piece.geometry.box;
  // Lines are counted through the other two axes, of which the later is the last if it can be.
  constexpr int inner = Axis == N - 1 ? (Axis == 2 ? 1 : 2) : N - 1;
  constexpr int outer = 3 - Axis - inner;
  const std::int64_t across = box.extent(inner);
  const std::int64_t lines = box.extent(outer) * across;
  const std::int64_t each = std::clamp<std::int64_t>(lines / (8 * thread_count(threads)), 1, 512);
  parallel_for(threads, (lines + each - 1) / each, [&](std::int64_t part) {
    const std::int64_t end = std::min(lines, (part + 1) * each);
    for (std::int64_t line = part * each; line < end;) {
      Index3 first = box.lo;
      first[outer] += line / across;
      if constexpr (Axis == N - 1) {
        first[inner] += line++ % across;
        sweep_row<Backward>(box.extent(Axis), kernel,
                            Row<Operands, N>({operands, piece, box}, first)...);
      } else {
        const std::int64_t column = line % across;
        std::vector<Line<Kernel>> side_by_side(std::min(end - line, across - column),
                                               {kernel.start()});
        for (std::int64_t i = 0; i < box.extent(Axis); ++i) {
          first[Axis] = box.lo[Axis] + visit<Backward>(i, box.extent(Axis));
          cross_row<Kernel>(column, side_by_side, kernel,
                            Row<Operands, N>({operands, piece, box}, first)...);
        }
        line += std::ssize(side_by_side);
      }
    }
  });
}

}  // namespace spillway::detail::cpu
