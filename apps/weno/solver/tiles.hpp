#pragma once

// From the library's tiles and views to what the solver's own kernels take.

#include <functional>
#include <span>

#include "spillway/tile.hpp"
#include "weno/case/case.hpp"
#include "weno/cpu/kernels.hpp"
#include "weno/gpu/kernels.hpp"
#include "weno/numerics/lattice.hpp"
#include "weno/solver/fields.hpp"

namespace spillway::weno {

/// Calls `work` with the kernels of the tile's device.
template <int N, class Work>
void with_kernels(const Tile<N>& tile, const Work& work) {
#ifdef WENO_HAS_CUDA
  if (tile.on_gpu()) return work(gpu::Kernels{tile.stream(), tile.multiprocessors(), &tile});
#endif
  work(cpu::Kernels(std::bind_front(&Tile<N>::parallel_for, &tile)));
}

template <int N, class Task>
void run_task(const Tile<N>& tile, const Task& task) {
  with_kernels(tile, [&](const auto& kernels) { kernels.each(task); });
}

template <int N>
Extent extent_of(const Box<N>& box) {
  Extent extent{cell_of(box.lo), cell_of(box.hi, 1)};
  for (int axis = 0; axis < 3; ++axis)
    extent.size[axis] = std::max<std::int64_t>(extent.size[axis] - extent.first[axis], 0);
  return extent;
}

template <int N>
Lattice lattice_of(const Tile<N>& tile, const auto& view) {
  return {extent_of(tile.box()), cell_of(view.stride)};
}

/// The components of a `State` among the views of the fields.
template <class Pointer, class Views>
State<Pointer> pointers_of(const Views& views) {
  const int axes = static_cast<int>(views.size()) - 2;
  State<Pointer> pointers{};
  for (int k = 0; k < 5; ++k) {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): only ghosts are ever written.
    if (has_component(axes, k)) pointers[k] = const_cast<Pointer>(views[field_of(axes, k)].data);
  }
  return pointers;
}

/// A launch's copies of the case's tables, in the device's memory.
struct Tables {
  std::span<const FaceRule> rules;
  std::span<const Instruction> code;
  std::span<const Station> stations;

  [[nodiscard]] Surroundings outside(const Physics& physics, double time) const {
    Surroundings copy = physics.at(time);
    copy.grid.stations = stations.data();
    copy.rules = rules.data();
    copy.code = code.data();
    return copy;
  }

  template <class T, int N, class Views>
  [[nodiscard]] Block<T> block(const Grid& grid, const Tile<N>& tile, const Views& q) const {
    const auto [extent, stride] = lattice_of(tile, q[0]);
    Block<T> block{N, extent.first, extent.size, stride, pointers_of<T*>(q), {}, {}};
    for (int axis = 0; axis < N; ++axis) {
      if (grid.stretched(axis))
        block.stations[axis] = stations.data() + grid.first_station[axis] + extent.first[axis];
    }
    return block;
  }
};

/// The stations of a tile follow each other in memory, so it must not cross a stretched face.
inline auto crossing_of(const Grid& grid) {
  bool allowed = true;
  for (int axis = 0; axis < grid.axes; ++axis)
    allowed = allowed && !(grid.periodic[axis] && grid.stretched(axis));
  return past_faces(allowed);
}

/// All of the case's code, unless only its start has any.
inline std::span<const Instruction> code_for_steps(const Physics& physics) {
  const bool needed = !physics.rules.empty() || physics.force || physics.sources.any();
  return std::span(physics.code).first(needed ? physics.code.size() : 0);
}

}  // namespace spillway::weno
