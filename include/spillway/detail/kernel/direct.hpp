#pragma once

// One thread for each cell, with every load from global memory. It runs what is too small, too
// ragged or too bulky to stage, and everything under --staging off and --check-bounds.

#include "spillway/detail/kernel/mapped.hpp"
#include "spillway/detail/kernel/tiling.hpp"

namespace spillway::detail::cuda {

/// An operand at one cell. `Clear` promises that no edge rule applies, and that nothing is checked.
template <class Operand, bool Clear>
struct OneCell;

template <class T, int Count, bool List, Mode M, bool Clear>
struct OneCell<CellOperand<T, Count, List, M>, Clear> {
  using Operand = CellOperand<T, Count, List, M>;
  const Operand& operand;
  std::int64_t offset;
  typename Operand::Values values;

  __device__ OneCell(const Operand& cells, const Geometry& /*geometry*/, const Place& place)
      : operand(cells), offset(place.offset) {
    operand.load(values, offset);
  }
  __device__ typename Operand::Argument argument() { return values; }
  __device__ void store() const { operand.store(values, offset); }
};

template <StencilRead Operand>
struct OneCell<Operand, true> {
  const Operand& operand;
  const Geometry& geometry;
  std::int64_t offset;

  __device__ OneCell(const Operand& stencil, const Geometry& cells, const Place& place)
      : operand(stencil), geometry(cells), offset(place.offset) {}
  // NOLINTNEXTLINE(modernize-use-nodiscard): nvcc 12 would warn of the attribute.
  __device__ auto argument() const { return Operand::argument(*this, 0); }
  __device__ void store() const {}

  [[nodiscard]] __host__ __device__ typename Operand::Value neighbour(int component, int /*cell*/,
                                                                      int d0, int d1,
                                                                      int d2) const {
    const auto* centre = operand.data[component] + offset;
    if constexpr (Operand::axes == 1) return centre[d0];
    if constexpr (Operand::axes == 2) return (centre + d0 * geometry.stride[0])[d1];
    return (centre + d0 * geometry.stride[0] + d1 * geometry.stride[1])[d2];
  }
};

template <StencilRead Operand>
struct OneCell<Operand, false> {
  const Operand& operand;
  Index3 cell;
  std::int64_t terms0[Operand::width(0)];
  std::int64_t terms1[Operand::width(1)];
  std::int64_t terms2[Operand::width(2)];

  __device__ OneCell(const Operand& stencil, const Geometry& geometry, const Place& place)
      : operand(stencil), cell(with_axes<3>(native<Operand::axes>(place.cell), 0)) {
    operand.template terms<0>(geometry, cell[0], terms0);
    operand.template terms<1>(geometry, cell[1], terms1);
    operand.template terms<2>(geometry, cell[2], terms2);
  }
  // NOLINTNEXTLINE(modernize-use-nodiscard): nvcc 12 would warn of the attribute.
  __device__ auto argument() const { return Operand::argument(*this, 0); }
  __device__ void store() const {}

  [[nodiscard]] __host__ __device__ typename Operand::Value neighbour(int component, int /*cell*/,
                                                                      int d0, int d1,
                                                                      int d2) const {
    operand.confine(component, cell, d0, d1, d2);
    return operand.fetch(component, terms0[Operand::below(0) + d0], terms1[Operand::below(1) + d1],
                         terms2[Operand::below(2) + d2]);
  }
};

template <int N, bool Clear>
struct OneCell<PositionOperand<N>, Clear> {
  Index<N> index;

  __device__ OneCell(const PositionOperand<N>& /*operand*/, const Geometry& /*geometry*/,
                     const Place& place)
      : index(native<N>(place.cell)) {}
  [[nodiscard]] __device__ Index<N> argument() const { return index; }
  __device__ void store() const {}
};

template <class T, bool Clear>
struct OneCell<TableOperand<T>, Clear> {
  std::span<const T> values;

  __device__ OneCell(const TableOperand<T>& table, const Geometry& /*geometry*/,
                     const Place& /*place*/)
      : values(table.data, table.size) {}
  [[nodiscard]] __device__ std::span<const T> argument() const { return values; }
  __device__ void store() const {}
};

/// The array's own cell for a place of the launch.
template <class Inner, int M, int N, class Step, class Axes>
__device__ Place own_place(const MappedOperand<Inner, M, N, Step, Axes>& operand,
                           const Place& place) {
  const Index3 cell = operand.cell_at(native<N>(place.cell));
  Place own{{}, operand.offset_of(cell)};
  SPILLWAY_UNROLL
  for (int axis = 0; axis < M; ++axis) own.cell[axis + 3 - M] = cell[axis];
  return own;
}

template <Mapped Operand, bool Clear>
struct OneCell<Operand, Clear> : OneCell<typename Operand::Unmapped, Clear> {
  __device__ OneCell(const Operand& mapped, const Geometry& /*geometry*/, const Place& place)
      : OneCell<typename Operand::Unmapped, Clear>(mapped.inner, mapped.geometry,
                                                   own_place(mapped, place)) {}
};

template <class Kernel, class... Cells>
__device__ __forceinline__ void run_cell(const Kernel& kernel, Cells&&... cells) {
  kernel(cells.argument()...);
  (cells.store(), ...);
}

/// A few cells, all loaded before any is used.
template <class Operand, int Cells>
struct Batch {
  OneCell<Operand, true> cells[Cells];
};

template <class Operand, class Places, std::size_t... I>
__device__ __forceinline__ Batch<Operand, sizeof...(I)> batch_of(
    const Operand& operand, const Geometry& geometry, const Places& place,
    std::index_sequence<I...> /*cells*/) {
  return {{{operand, geometry, place(static_cast<int>(I))}...}};
}

/// Of the cells `place(0)` to `place(Cells - 1)`.
template <int Cells, class Operand, class Places>
__device__ __forceinline__ Batch<Operand, Cells> batch_of(const Operand& operand,
                                                          const Geometry& geometry,
                                                          const Places& place) {
  return batch_of(operand, geometry, place, std::make_index_sequence<Cells>());
}

/// The stores come last, since no load of a neighbour could pass one.
template <int Cells, class Kernel, class... Batches>
__device__ __forceinline__ void run_batch(const Kernel& kernel, Batches&&... batches) {
  SPILLWAY_UNROLL
  for (int i = 0; i < Cells; ++i) kernel(batches.cells[i].argument()...);
  SPILLWAY_UNROLL
  for (int i = 0; i < Cells; ++i) (batches.cells[i].store(), ...);
}

template <class Operand>
__device__ bool is_clear(const Operand& operand, const Place& place) {
  if constexpr (Mapped<Operand>) {
    return is_clear(operand.inner, own_place(operand, place));
  } else if constexpr (StencilRead<Operand>) {
    const Index3 cell = with_axes<3>(native<Operand::axes>(place.cell), 0);
    return operand.stray == nullptr && operand.template is_clear<0>(cell[0], cell[0]) &&
           operand.template is_clear<1>(cell[1], cell[1]) &&
           operand.template is_clear<2>(cell[2], cell[2]);
  } else {
    return true;
  }
}

/// Runs up to three regions in one launch, one for each `blockIdx.y`.
class Direct {
 public:
  static constexpr int threads = 256;
  static constexpr std::size_t shared_bytes = 0;
  static constexpr bool stages_tables = false;

  explicit Direct(const Geometry& geometry) : geometry_(geometry) {}

  /// With `neighbours`, a block takes several rows, which then share what L1 has loaded.
  void add(const Region& region, bool neighbours) {
    if (region.volume() <= 0) return;
    regions_[count_] = region;
    tilings_[count_++] = {region.extent, threads, neighbours ? warp_threads : threads};
  }

  [[nodiscard]] dim3 grid() const {
    return {most_of(tilings_[0].blocks(), tilings_[1].blocks(), tilings_[2].blocks()), count_};
  }
  [[nodiscard]] __device__ unsigned blocks() const { return tilings_[blockIdx.y].blocks(); }

  /// Whether this thread has a cell in its block's first share.
  [[nodiscard]] __device__ bool has_work() const {
    const Tiling& tiling = tilings_[blockIdx.y];
    return blockIdx.x < blocks() && tiling.has(tiling.item(blockIdx.x, threadIdx.x));
  }

  template <class Kernel, class... Operands>
  __device__ __forceinline__ void run(unsigned block, std::byte* /*shared*/, const Kernel& kernel,
                                      const Operands&... operands) const {
    const Index3 item = tilings_[blockIdx.y].item(block, threadIdx.x);
    if (!tilings_[blockIdx.y].has(item)) return;
    const Place place = regions_[blockIdx.y].at(item);
    if constexpr ((ReadsAround<Operands> || ...)) {
      // A warp with cells of both kinds takes the slower way alone, and not both in turn.
      if (__any_sync(__activemask(), !(is_clear(operands, place) && ...)) != 0) {
        return run_cell(kernel, OneCell<Operands, false>(operands, geometry_, place)...);
      }
    }
    run_cell(kernel, OneCell<Operands, true>(operands, geometry_, place)...);
  }

 private:
  Geometry geometry_;
  Region regions_[3] = {};
  Tiling tilings_[3];
  unsigned count_ = 0;
};

}  // namespace spillway::detail::cuda
