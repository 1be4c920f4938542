#pragma once

// Runs a kernel over a box on a GPU. Threads lie across the later axes and march along axis 0, a
// few planes at a step, prefetching some steps ahead. A thread keeps its own column of a stencil in
// registers and applies the edge rules of the other axes once.

#include "spillway/detail/operands.hpp"

#if SPILLWAY_CUDA_SOURCE

#include <cstdint>
#include <span>

namespace spillway::detail::cuda {

inline constexpr int block_threads = 256;

/// How a box is dealt out to thread blocks.
struct Tiling {
  unsigned threads[3];  ///< By CUDA's x, y, z: the last axis, the middle one, runs of planes.
  unsigned blocks[3];
  int run;  ///< The planes that one thread marches through; in one axis, its cells.

  [[nodiscard]] __host__ __device__ unsigned size() const {
    return blocks[0] * blocks[1] * blocks[2];
  }
  [[nodiscard]] dim3 block() const { return {threads[0], threads[1], threads[2]}; }
};

/// Planes in one step: enough loads in flight to cover the latency of memory, in few registers.
template <class... Operands>
inline constexpr int depth_for = [] {
  constexpr std::size_t bytes = (Operands::bytes + ... + 0);
  if (bytes <= 32) return 4;
  return bytes <= 64 ? 2 : 1;
}();

template <class Operand>
inline constexpr int stencil_cells = 0;
template <class T, int N, int Count, bool List, class ReachType, bool Constants>
inline constexpr int stencil_cells<StencilOperand<T, N, Count, List, ReachType, Constants>> = [] {
  using Operand = StencilOperand<T, N, Count, List, ReachType, Constants>;
  return Count * (Operand::corners ? Operand::width(0) * Operand::width(1) * Operand::width(2)
                                   : Operand::width(0) + Operand::width(1) + Operand::width(2) - 2);
}();

/// A small stencil is bound by memory, and gains more from a fourth block on each multiprocessor
/// than from the registers that this costs it. Anything else is left to the compiler.
template <class... Operands>
inline constexpr int least_blocks = [] {
  constexpr int cells = (stencil_cells<Operands> + ... + 0);
  return cells > 0 && cells <= 9 && (Operands::bytes + ... + 0) <= 16 ? 4 : 0;
}();

inline Tiling make_tiling(const Box3& box, int axes, int depth, int multiprocessors) {
  const auto parts = [](std::int64_t cells, std::int64_t each) {
    return static_cast<unsigned>((cells + each - 1) / each);
  };
  if (axes == 1) {
    return {{block_threads, 1, 1},
            {parts(box.extent(0), std::int64_t{block_threads} * depth), 1, 1},
            depth};
  }
  const auto cover = [](std::int64_t cells, unsigned most) {
    unsigned threads = 1;
    while (threads < most && threads < cells) threads *= 2;
    return threads;
  };
  const std::int64_t columns = box.extent(axes - 1);
  const std::int64_t rows = axes == 3 ? box.extent(1) : 1;
  Tiling tiling{};
  tiling.threads[0] = cover(columns, rows >= 4 ? 64 : block_threads);
  tiling.threads[1] = cover(rows, block_threads / tiling.threads[0]);
  // CUDA allows 64 threads along z.
  while (tiling.threads[0] * tiling.threads[1] < block_threads / 64) tiling.threads[0] *= 2;
  tiling.threads[2] = block_threads / (tiling.threads[0] * tiling.threads[1]);
  tiling.blocks[0] = parts(columns, tiling.threads[0]);
  tiling.blocks[1] = parts(rows, tiling.threads[1]);
  // Long runs read the fewest planes twice, until blocks drift apart and stop sharing their rims
  // in L2. Short ones fill the GPU when the box is small.
  const std::int64_t across = std::int64_t{tiling.blocks[0]} * tiling.blocks[1];
  for (int longest = 40;; longest /= 2) {
    const unsigned runs = parts(box.extent(0), longest);
    tiling.run = static_cast<int>(parts(parts(box.extent(0), runs), depth)) * depth;
    tiling.blocks[2] = parts(box.extent(0), std::int64_t{tiling.run} * tiling.threads[2]);
    if (longest <= depth || across * tiling.blocks[2] >= std::int64_t{32} * multiprocessors) break;
  }
  return tiling;
}

/// Where a marching thread stands.
struct Place {
  Index3 cell;
  std::int64_t offset;
  std::int64_t stride;  ///< From one cell of a step to the next, as an offset...
  int spacing;          ///< ...and along axis 0.
  int left;             ///< The cells that it has still to do.
};

/// The compiler interleaves loads with the arithmetic that waits for them, so loads alone keep too
/// few bytes in flight. A prefetch takes no register, and nothing waits for it.
inline constexpr int prefetch_distance = 4;

/// Prefetches the cells `first` to `first + Count - 1` of the march, `lead` planes further on.
template <int Count, class Operand>
__device__ void prefetch(const Operand& operand, const Place& place, int first, int lead = 0) {
  SPILLWAY_UNROLL
  for (int i = first; i < first + Count; ++i) {
    SPILLWAY_UNROLL
    for (const auto* data : operand.data) {
      const auto* cell = data + place.offset + (i + lead) * place.stride;
      if (i < place.left) asm volatile("prefetch.global.L2 [%0];" ::"l"(cell));
    }
  }
}

/// An operand as one thread sees it. A step is either `Depth` cells that are `Clear` of the edges
/// of axis 0, or one cell anywhere.
template <class Operand, int N, int Depth>
struct Cursor;

/// What a cursor does unless it says otherwise.
struct Passive {
  [[nodiscard]] __device__ static bool is_clear(const Place& /*place*/) { return true; }
  template <int Steps, bool Clear>
  __device__ void load(const Place& /*place*/) const {}
  template <int Steps>
  __device__ void finish(const Place& /*place*/) const {}
};

template <class T, int Count, bool List, Mode M, int N, int Depth>
struct Cursor<CellOperand<T, Count, List, M>, N, Depth> : Passive {
  using Operand = CellOperand<T, Count, List, M>;
  const Operand& operand;
  typename Operand::Values values[Depth];

  static constexpr bool prefetches = N > 1 && M != Mode::write;

  __device__ Cursor(const Operand& cells, const Geometry& /*geometry*/, const Place& place)
      : operand(cells) {
    if constexpr (prefetches) prefetch<prefetch_distance>(operand, place, 0);
  }

  template <int Steps, bool Clear>
  __device__ void load(const Place& place) {
    if constexpr (prefetches) prefetch<Steps>(operand, place, prefetch_distance);
    SPILLWAY_UNROLL
    for (int i = 0; i < Steps; ++i) operand.load(values[i], place.offset + i * place.stride);
  }

  __device__ typename Operand::Argument argument(const Place& /*place*/, int step) {
    return values[step];
  }

  template <int Steps>
  __device__ void finish(const Place& place) const {
    SPILLWAY_UNROLL
    for (int i = 0; i < Steps; ++i) operand.store(values[i], place.offset + i * place.stride);
  }
};

template <class T, int Count, bool List, class ReachType, bool Constants, int N, int Depth>
struct Cursor<StencilOperand<T, N, Count, List, ReachType, Constants>, N, Depth> {
  using Operand = StencilOperand<T, N, Count, List, ReachType, Constants>;
  static constexpr int width = Operand::width(0);
  // In one axis a thread's cells lie a block apart, so that they share no neighbours.
  static constexpr int pitch = N == 1 ? width : 1;
  static constexpr int carried = width - pitch;  // Cells of the column that the next step reuses.
  static constexpr int length = carried + Depth * pitch;
  static constexpr bool keeps_column = sizeof(T) * Count * length <= 256;

  const Operand& operand;
  const Geometry& geometry;
  int lead;  ///< How far above its cell a step reads, unless the march ends at an edge.
  std::int64_t terms0[length];
  std::int64_t terms1[Operand::width(1)];
  std::int64_t terms2[Operand::width(2)];
  T column[keeps_column ? Count : 1][keeps_column ? length : 1];

  __device__ Cursor(const Operand& stencil, const Geometry& cells, const Place& place)
      : operand(stencil), geometry(cells) {
    const std::int64_t last = place.cell[0] + place.left - 1;
    lead = operand.template is_clear<0>(last, last) ? Operand::above(0) : 0;
    if constexpr (N > 1) prefetch<prefetch_distance>(operand, place, 0, lead);
    operand.template terms<1>(geometry, place.cell[1], terms1);
    operand.template terms<2>(geometry, place.cell[2], terms2);
    operand.template terms<0>(geometry, place.cell[0], terms0);
    load_column<0, carried>();
  }

  [[nodiscard]] __device__ bool is_clear(const Place& place) const {
    return operand.template is_clear<0>(place.cell[0], place.cell[0] + (Depth - 1) * place.spacing);
  }

  template <int Steps, bool Clear>
  __device__ void load(const Place& place) {
    if constexpr (N > 1) prefetch<Steps>(operand, place, prefetch_distance, lead);
    constexpr int end = carried + Steps * pitch;
    SPILLWAY_UNROLL
    for (int slot = 0; slot < end; ++slot) {
      const int plane = slot / pitch * place.spacing + slot % pitch - Operand::below(0);
      terms0[slot] = operand.template term<0, Clear>(geometry, place.cell[0] + plane);
    }
    load_column<carried, end>();
  }

  template <int Begin, int End>
  __device__ void load_column() {
    if constexpr (keeps_column) {
      SPILLWAY_UNROLL
      for (int slot = Begin; slot < End; ++slot) {
        SPILLWAY_UNROLL
        for (int k = 0; k < Count; ++k) {
          column[k][slot] =
              operand.fetch(k, terms0[slot], terms1[Operand::below(1)], terms2[Operand::below(2)]);
        }
      }
    }
  }

  __device__ auto argument(const Place& /*place*/, int step) const {
    return Operand::argument(*this, step);
  }

  [[nodiscard]] __host__ __device__ T neighbour(int component, int step, int d0, int d1,
                                                int d2) const {
    const int slot = step * pitch + Operand::below(0) + d0;
    if constexpr (keeps_column) {
      if (d1 == 0 && d2 == 0) return column[component][slot];
    }
    return operand.fetch(component, terms0[slot], terms1[Operand::below(1) + d1],
                         terms2[Operand::below(2) + d2]);
  }

  template <int Steps>
  __device__ void finish(const Place& /*place*/) {
    if constexpr (keeps_column) {
      SPILLWAY_UNROLL
      for (int slot = 0; slot < carried; ++slot) {
        SPILLWAY_UNROLL
        for (int k = 0; k < Count; ++k) column[k][slot] = column[k][slot + Steps];
      }
    }
  }
};

template <int N, int Depth>
struct Cursor<PositionOperand<N>, N, Depth> : Passive {
  __device__ Cursor(const PositionOperand<N>& /*operand*/, const Geometry& /*geometry*/,
                    const Place& /*place*/) {}
  __device__ Index<N> argument(const Place& place, int step) const {
    Index<N> index = with_axes<N>(place.cell, 0);
    index[0] += std::int64_t{step} * place.spacing;
    return index;
  }
};

template <class T, int N, int Depth>
struct Cursor<TableOperand<T>, N, Depth> : Passive {
  const TableOperand<T>& table;

  __device__ Cursor(const TableOperand<T>& operand, const Geometry& /*geometry*/,
                    const Place& /*place*/)
      : table(operand) {}
  __device__ std::span<const T> argument(const Place& /*place*/, int /*step*/) const {
    return {table.data, table.size};
  }
};

template <int Steps, bool Clear, class Kernel, class... Cursors>
__device__ __forceinline__ void run_step(Place& place, const Kernel& kernel, Cursors&... cursors) {
  (cursors.template load<Steps, Clear>(place), ...);
  SPILLWAY_UNROLL
  for (int step = 0; step < Steps; ++step) kernel(cursors.argument(place, step)...);
  (cursors.template finish<Steps>(place), ...);
  place.cell[0] += std::int64_t{Steps} * place.spacing;
  place.offset += Steps * place.stride;
  place.left -= Steps;
}

template <int Depth, class Kernel, class... Cursors>
__device__ __forceinline__ void march(Place place, const Kernel& kernel, Cursors&&... cursors) {
#pragma unroll 1
  while (place.left > 0) {
    if constexpr (Depth > 1) {
#pragma unroll 1
      while (place.left >= Depth && (cursors.is_clear(place) && ...)) {
        run_step<Depth, true>(place, kernel, cursors...);
      }
      if (place.left == 0) return;
    }
    run_step<1, false>(place, kernel, cursors...);
  }
}

/// Runs this thread's share of the tiling's block number `block`.
template <int N, class Kernel, class... Operands>
__device__ __forceinline__ void run_block(unsigned block, const Geometry& geometry,
                                          const Tiling& tiling, const Kernel& kernel,
                                          const Operands&... operands) {
  constexpr int depth = depth_for<Operands...>;
  Place place{geometry.box.lo, 0, N == 1 ? block_threads : geometry.stride[0],
              N == 1 ? block_threads : 1, 0};
  if constexpr (N == 1) {
    place.cell[0] += std::int64_t{block} * block_threads * depth + threadIdx.x;
  } else {
    const unsigned rest = block / tiling.blocks[0];
    const unsigned runs = N == 3 ? rest / tiling.blocks[1] : rest;
    place.cell[N - 1] += std::int64_t{block - rest * tiling.blocks[0]} * blockDim.x + threadIdx.x;
    if constexpr (N == 3) {
      place.cell[1] += std::int64_t{rest - runs * tiling.blocks[1]} * blockDim.y + threadIdx.y;
    }
    place.cell[0] += (std::int64_t{runs} * blockDim.z + threadIdx.z) * tiling.run;
  }
  for (int axis = 0; axis < N; ++axis) {
    if (place.cell[axis] >= geometry.box.hi[axis]) return;
  }
  place.offset = geometry.offset(place.cell);
  const std::int64_t left = (geometry.box.hi[0] - place.cell[0] - 1) / place.spacing + 1;
  place.left = left < tiling.run ? static_cast<int>(left) : tiling.run;
  march<depth>(place, kernel, Cursor<Operands, N, depth>(operands, geometry, place)...);
}

template <int N, class Kernel, class... Operands>
__global__ void __launch_bounds__(block_threads, least_blocks<Operands...>)
    cells_kernel(const __grid_constant__ Geometry geometry, const __grid_constant__ Tiling tiling,
                 const __grid_constant__ Kernel kernel,
                 const __grid_constant__ Operands... operands) {
  run_block<N>(blockIdx.x, geometry, tiling, kernel, operands...);
}

template <int N, class Kernel, class... Operands>
void run_cells(const Geometry& geometry, const Processor& processor, const Kernel& kernel,
               const Operands&... operands) {
  const Tiling tiling =
      make_tiling(geometry.box, N, depth_for<Operands...>, processor.multiprocessors);
  cells_kernel<N, Kernel, Operands...><<<tiling.size(), tiling.block(), 0, processor.stream>>>(
      geometry, tiling, kernel, operands...);
}

}  // namespace spillway::detail::cuda

#endif
