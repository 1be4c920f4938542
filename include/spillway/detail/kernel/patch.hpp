#pragma once

// The operands of a staged stencil as one thread sees them while its block marches.

#include "spillway/detail/kernel/halo.hpp"

namespace spillway::detail::cuda {

/// Where a marching thread stands: the first cell of its patch.
struct Patch {
  Place place;
  std::int64_t row_stride;
  std::int64_t step_stride;
  int steps_left;
};

/// What a cursor does unless it says otherwise.
struct Passive {
  static constexpr std::size_t shared_bytes = 0;
  static constexpr std::size_t register_bytes = 0;
  static constexpr int warm_up = 0;  ///< The steps that it needs before the first plane.

  __device__ void fetch(int /*step*/) const {}
  __device__ void advance() const {}
  __device__ void load(const Patch& /*patch*/) const {}
  __device__ void store(const Patch& /*patch*/) const {}
};

template <class Operand, class Shape>
struct PatchCursor : Passive {
  const Operand& operand;

  __device__ PatchCursor(const Operand& plain, const Geometry& /*geometry*/,
                         const BlockTile& /*tile*/, std::byte* /*shared*/)
      : operand(plain) {}

  // NOLINTNEXTLINE(modernize-use-nodiscard): nvcc 12 would warn of the attribute.
  __device__ auto argument(const Patch& patch, int row, int column) const {
    const Index3& first = patch.place.cell;
    return plain_argument(operand, {first[0], first[1] + row, first[2] + column});
  }
};

template <class T, int Count, bool List, Mode M, class Shape>
struct PatchCursor<CellOperand<T, Count, List, M>, Shape> : Passive {
  using Operand = CellOperand<T, Count, List, M>;
  static constexpr std::size_t register_bytes =
      Operand::loads ? Operand::bytes * Shape::rows * Shape::width : 0;

  const Operand& operand;
  PackedCells<Operand, Shape::width> cells[Shape::rows];

  __device__ PatchCursor(const Operand& arrays, const Geometry& /*geometry*/,
                         const BlockTile& /*tile*/, std::byte* /*shared*/)
      : operand(arrays) {}

  __device__ void load(const Patch& patch) {
    SPILLWAY_UNROLL
    for (int row = 0; row < Shape::rows; ++row) {
      const std::int64_t offset = patch.place.offset + row * patch.row_stride;
      cells[row] = {};
      cells[row].load(operand, offset);
      if (Shape::ahead > 0 && patch.steps_left > Shape::ahead) {
        prefetch(operand, offset + Shape::ahead * patch.step_stride);
      }
    }
  }

  __device__ typename Operand::Argument argument(const Patch& /*patch*/, int row, int column) {
    return cells[row].values[column];
  }

  __device__ void store(const Patch& patch) {
    SPILLWAY_UNROLL
    for (int row = 0; row < Shape::rows; ++row) {
      cells[row].store(operand, patch.place.offset + row * patch.row_stride);
    }
  }
};

/// What a thread may carry from plane to plane for one stencil.
inline constexpr std::size_t most_carried_bytes = 320;

/// Planes pass through a ring in shared memory. If registers allow, a thread also carries what it
/// will read again on later planes: of a star its own columns, and of a box all that it reads.
template <StencilRead Operand, class Shape>
class PatchCursor<Operand, Shape> : public Passive {
  using T = typename Operand::Value;
  using Side = Sides<Operand>;
  using Plane = HaloPlane<Operand, Shape>;

  static constexpr int planes = Side::extra(0) + 1;
  static constexpr bool box = Operand::corners || Side::extra(1) + Side::extra(2) == 0;
  static constexpr int kept_rows = Shape::rows + (box ? Side::extra(1) : 0);
  static constexpr int kept_columns = Shape::width + (box ? Side::extra(2) : 0);
  static constexpr std::size_t kept_bytes = std::size_t{planes} * kept_rows * kept_columns *
                                            Operand::count * most_of(sizeof(T), sizeof(int));
  static constexpr bool carries = planes > 1 && kept_bytes <= most_carried_bytes;
  static constexpr int read_from_ring = carries ? (box ? 1 : Side::above(0) + 1) : planes;
  static constexpr int slots = read_from_ring + Shape::ahead;
  static constexpr int slot_cells = Operand::count * Plane::cells;

 public:
  static constexpr std::size_t shared_bytes = sizeof(T) * slots * slot_cells;
  static constexpr std::size_t register_bytes = carries ? kept_bytes : 0;
  static constexpr int warm_up = Side::extra(0);

  __device__ PatchCursor(const Operand& stencil, const Geometry& geometry, const BlockTile& tile,
                         std::byte* shared)
      : operand_(stencil),
        geometry_(geometry),
        tile_(tile),
        plane_(stencil, geometry, tile),
        ring_(reinterpret_cast<T*>(shared)) {}

  __device__ void fetch(int step) {
    if (step >= -warm_up && step < tile_.steps) {
      plane_.fill(ring_ + filling_ * slot_cells, operand_, geometry_, tile_, step);
    }
    filling_ = next(filling_);
  }

  __device__ void advance() {
    newest_ = next(newest_);
    if constexpr (carries) {
      SPILLWAY_UNROLL
      for (int i = 0; i < Operand::count * kept_rows * kept_columns; ++i) {
        SPILLWAY_UNROLL
        for (int plane = 0; plane + 1 < planes; ++plane) kept_[plane][i] = kept_[plane + 1][i];
        kept_[planes - 1][i] = from_ring(i / (kept_rows * kept_columns), Side::above(0),
                                         i / kept_columns % kept_rows - (box ? Side::below(1) : 0),
                                         i % kept_columns - (box ? Side::below(2) : 0));
      }
    }
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard): nvcc 12 would warn of the attribute.
  __device__ auto argument(const Patch& /*patch*/, int row, int column) const {
    return Operand::argument(*this, row * Shape::width + column);
  }

  [[nodiscard]] __host__ __device__ T neighbour(int component, int cell, int d0, int d1,
                                                int d2) const {
    const int by[5] = {0, 0, d0, d1, d2};
    const int plane = by[Operand::axes - 1];
    const int row = cell / Shape::width + by[Operand::axes];
    const int column = cell % Shape::width + by[Operand::axes + 1];
    if constexpr (carries) {
      if (box || (d1 == 0 && d2 == 0)) {
        const int line = component * kept_rows + row + (box ? Side::below(1) : 0);
        return kept_[Side::below(0) + plane]
                    [line * kept_columns + column + (box ? Side::below(2) : 0)];
      }
    }
    return from_ring(component, plane, row, column);
  }

 private:
  __device__ static int next(int slot) { return slot + 1 < slots ? slot + 1 : 0; }

  [[nodiscard]] __host__ __device__ T from_ring(int component, int plane, int row,
                                                int column) const {
    int slot = slots > 1 ? newest_ - (Side::above(0) - plane) : 0;
    if (slot < 0) slot += slots;
    // Told of the alignment, the compiler joins the loads of neighbours into wide ones.
    const auto* patch = static_cast<const T*>(
        __builtin_assume_aligned(ring_ + slot * slot_cells + patch_, Shape::width * sizeof(T)));
    return patch[component * Plane::cells + row * Plane::pitch + column];
  }

  const Operand& operand_;
  const Geometry& geometry_;
  const BlockTile& tile_;
  Plane plane_;
  T* ring_;
  int patch_ = Plane::patch();
  int filling_ = 0;
  int newest_ = slots - 1;
  T kept_[carries ? planes : 1][carries ? Operand::count * kept_rows * kept_columns : 1];
};

}  // namespace spillway::detail::cuda
