#pragma once

// Kernels whose result changes if any cell that they may read does.

#include <cstdint>
#include <span>

#include "spillway/detail/kernel/reducers.hpp"
#include "spillway/reach.hpp"
#include "spillway/tile.hpp"

namespace spillway::test {

using Cell = std::uint32_t;

SPILLWAY_HOST_DEVICE inline Cell mix(Cell state, Cell value) {
  state = (state ^ value) * 0x9E3779B1U;
  return state ^ (state >> 15U);
}

template <int N>
SPILLWAY_HOST_DEVICE Cell mix(Cell state, const Index<N>& cell) {
  for (int axis = 0; axis < N; ++axis) state = mix(state, static_cast<Cell>(cell[axis]));
  return state;
}

SPILLWAY_ANY_CALLEE
template <int N, class Reach, class Neighbours>
SPILLWAY_HOST_DEVICE Cell mix_around(Cell state, const Neighbours& u) {
  for (int i = -Reach::below(0); i <= Reach::above(0); ++i) {
    for (int j = N > 1 ? -Reach::below(1) : 0; j <= (N > 1 ? Reach::above(1) : 0); ++j) {
      for (int k = N > 2 ? -Reach::below(2) : 0; k <= (N > 2 ? Reach::above(2) : 0); ++k) {
        if (!Reach::corners && (i * j != 0 || j * k != 0 || i * k != 0)) continue;
        if constexpr (N == 1) state = mix(state, u(i));
        if constexpr (N == 2) state = mix(state, u(i, j));
        if constexpr (N == 3) state = mix(state, u(i, j, k));
      }
    }
  }
  return state;
}

template <int N>
struct Noise {
  Cell seed;
  SPILLWAY_HOST_DEVICE Cell operator()(const Index<N>& cell) const { return mix(seed, cell); }
};

template <int N, class Result, class... Reaches>
struct Scramble {
  Cell seed;

  template <class... Neighbours>
  SPILLWAY_HOST_DEVICE Result operator()(const Neighbours&... arrays) const {
    Cell state = seed;
    ((state = mix_around<N, Reaches>(state, arrays)), ...);
    return static_cast<Result>(state);
  }
};

template <int N, class Reach>
struct Stir {
  template <class Neighbours>
  SPILLWAY_HOST_DEVICE Cell operator()(Cell& updated, const Neighbours& u, const Index<N>& cell,
                                       std::span<const Cell> table) const {
    return updated =
               mix_around<N, Reach>(mix(mix(updated, cell), table[updated % table.size()]), u);
  }
};

/// A wave equation's form, with a coefficient of another type.
template <int N, class Reach>
struct Leap {
  Cell seed;

  template <class Neighbours>
  SPILLWAY_HOST_DEVICE void operator()(Cell& old, const Neighbours& now, std::uint16_t coefficient,
                                       const Index<N>& cell) const {
    old = mix_around<N, Reach>(mix(mix(seed, cell), old + coefficient), now);
  }
};

template <int N, class Reach>
struct CrossPair {
  template <class Pair, class Neighbours>
  SPILLWAY_HOST_DEVICE void operator()(Pair& next, const Neighbours& old, Cell& third) const {
    next[0] = mix_around<N, Reach>(third, old[1]);
    next[1] = mix_around<N, Reach>(1, old[0]);
    third = mix(next[0], next[1]);
  }
};

/// Mixes all its other arguments into the first.
template <int N, class Reach>
struct Blend {
  Cell seed;

  template <class... Others>
  SPILLWAY_HOST_DEVICE Cell mixed(Cell state, const Others&... others) const {
    const auto add = [&state]<class Other>(const Other& other) {
      if constexpr (std::is_integral_v<Other>) {
        state = mix(state, static_cast<Cell>(other));
      } else if constexpr (std::is_same_v<Other, Index<N>>) {
        state = mix(state, other);
      } else {
        state = mix_around<N, Reach>(state, other);
      }
    };
    (add(others), ...);
    return mix(state, seed);
  }

  template <class... Others>
  SPILLWAY_HOST_DEVICE void operator()(Cell& cell, const Others&... others) const {
    cell = mixed(cell, others...);
  }
};

template <int N, class Reach>
struct Blended : Blend<N, Reach> {
  template <class... Others>
  SPILLWAY_HOST_DEVICE Cell operator()(const Others&... others) const {
    return this->mixed(0, others...);
  }
};

/// Scrambles into the workspace, then copies from there and counts the owned cells' values.
template <int N, class Reach>
struct TileWork {
  Box<N> box;
  Box<N> owned;
  View<const Cell, N> in;
  View<Cell, N> out;
  Cell* workspace;
  std::uint64_t* total;

  struct Around {
    const TileWork* work;
    Index<N> centre;

    template <class... Offsets>
    SPILLWAY_HOST_DEVICE Cell operator()(Offsets... offsets) const {
      Index<N> cell(offsets...);
      for (int axis = 0; axis < N; ++axis) cell[axis] += centre[axis];
      return work->in[cell];
    }
  };

  SPILLWAY_HOST_DEVICE void run(std::int64_t item, int phase) const {
    Index<N> cell;
    std::int64_t rest = item;
    for (int axis = N - 1; axis >= 0; rest /= box.extent(axis--)) {
      cell[axis] = box.lo[axis] + rest % box.extent(axis);
    }
    if (phase == 0) {
      workspace[item] = mix_around<N, Reach>(mix(0, cell), Around{this, cell});
      return;
    }
    out[cell] = workspace[item];
    if (owned.contains(cell)) {
      detail::deposit<detail::Combine::add>(*reinterpret_cast<detail::Word*>(total),
                                            workspace[item]);
    }
  }
};

#if SPILLWAY_CUDA_SOURCE
template <class Work>
__global__ void tile_kernel(Work work, int phase) {
  const std::int64_t item = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (item < work.box.volume()) work.run(item, phase);
}
#endif

template <int N, class Reach>
void scramble_tile(const Tile<N>& tile, View<const Cell, N> in, View<Cell, N> out,
                   std::span<std::uint64_t> total) {
  const TileWork<N, Reach> work{
      tile.box(),  tile.owned(), in, out, reinterpret_cast<Cell*>(tile.workspace().data()),
      total.data()};
  const std::int64_t items = work.box.volume();
  for (const int phase : {0, 1}) {
#if SPILLWAY_CUDA_SOURCE
    if (tile.on_gpu()) tile_kernel<<<(items + 127) / 128, 128, 0, tile.stream()>>>(work, phase);
#endif
    for (std::int64_t item = 0; item < items && !tile.on_gpu(); ++item) work.run(item, phase);
  }
}

}  // namespace spillway::test
