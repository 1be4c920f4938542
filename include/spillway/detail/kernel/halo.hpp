#pragma once

// One array of a stencil in shared memory: a block's tile with its halo, for a few planes. The edge
// rules are applied while it is filled, so that the kernel's reads are plain loads.

#include "spillway/detail/kernel/pack.hpp"

namespace spillway::detail::cuda {

/// How a block covers its tile. Each thread has a patch of `Rows` by `Width` cells, and the threads
/// stand `Down` by `Across`. A block marches along axis 0, with `Ahead` steps' cells on their
/// way; with 0, it takes only one step.
template <int Width, int Rows, int Across, int Down, int Ahead>
struct BlockShape {
  static constexpr int width = Width;
  static constexpr int rows = Rows;
  static constexpr int across = Across;
  static constexpr int down = Down;
  static constexpr int ahead = Ahead;
  static constexpr int threads = Across * Down;
  static constexpr int tile_rows = Rows * Down;
  static constexpr int tile_columns = Width * Across;

  __device__ static int row() { return static_cast<int>(threadIdx.x / Across); }
  __device__ static int column() { return static_cast<int>(threadIdx.x % Across) * Width; }
};

/// What one block runs: whole patches only.
struct BlockTile {
  Place first;
  int steps;
  int rows;
  int columns;
};

/// A stencil's reach by plane, row and column.
template <class Operand>
struct Sides {
  static constexpr int lacking = 3 - Operand::axes;

  SPILLWAY_HOST_DEVICE static constexpr int below(int axis) {
    return axis < lacking ? 0 : Operand::below(axis - lacking);
  }
  SPILLWAY_HOST_DEVICE static constexpr int above(int axis) {
    return axis < lacking ? 0 : Operand::above(axis - lacking);
  }
  SPILLWAY_HOST_DEVICE static constexpr int extra(int axis) { return below(axis) + above(axis); }
};

/// The layout of one plane, and a thread's share in filling it.
template <class Operand, class Shape>
class HaloPlane {
  using T = typename Operand::Value;
  using Side = Sides<Operand>;
  // Rows start on 32 bytes, or else L2 is asked for each sector twice. The columns to the right of
  // a row share the gap with those to the left of the next.
  static constexpr int grain = 32 / sizeof(T);
  static constexpr int left = parts(Side::below(2), grain) * grain;
  static constexpr int height = Shape::tile_rows + Side::extra(1);

 public:
  static constexpr int pitch = Shape::tile_columns + parts(Side::extra(2), grain) * grain;
  static constexpr int cells = left + pitch * height;

  /// Where this thread's patch starts.
  __device__ static int patch() {
    return (Shape::row() * Shape::rows + Side::below(1)) * pitch + left + Shape::column();
  }

  __device__ HaloPlane(const Operand& operand, const Geometry& geometry, const BlockTile& tile) {
    if (is_clear<1>(operand, tile.first.cell[1], tile.rows) &&
        is_clear<2>(operand, tile.first.cell[2], tile.columns)) {
      locate<true>(operand, geometry, tile);
    } else {
      locate<false>(operand, geometry, tile);
    }
  }

  /// Starts to fill `to` with what `step` is the first to read, of each array one after another.
  __device__ void fill(T* to, const Operand& operand, const Geometry& geometry,
                       const BlockTile& tile, int step) {
    std::int64_t plane = rows_passed_;
    if constexpr (Operand::axes == 3) {
      plane = term<0>(operand, geometry, tile.first.cell[0] + step + Side::above(0));
    } else {
      rows_passed_ += Shape::tile_rows * geometry.stride[0];
    }
    SPILLWAY_UNROLL
    for (int i = 0; i < packs; ++i) {
      copy<Shape::width>(to + (Shape::row() + i * Shape::down) * pitch + left + Shape::column(),
                         operand, plane, pack_from_[i]);
    }
    SPILLWAY_UNROLL
    for (int i = 0; i < singles; ++i) copy<1>(to + single_to_[i], operand, plane, single_from_[i]);
  }

 private:
  // The tile's columns move in packs, and those beside it one by one.
  static constexpr int packs = parts(height, Shape::down);
  static constexpr int singles = parts(
      std::int64_t{Operand::corners ? height : Shape::tile_rows} * Side::extra(2), Shape::threads);

  /// Where in a plane a cell comes from. The lowest values say `unused`, or name a constant.
  using Offset = std::conditional_t<Operand::axes == 3, std::int32_t, std::int64_t>;
  static constexpr Offset unused = std::numeric_limits<Offset>::min();
  static constexpr Offset last_constant = unused + 6;

  template <int Axis, bool Clear = false>
  __device__ static std::int64_t term(const Operand& operand, const Geometry& geometry,
                                      std::int64_t index) {
    if constexpr (Axis < Side::lacking) {
      return 0;
    } else {
      return operand.template term<Axis - Side::lacking, Clear>(geometry, index);
    }
  }

  template <int Axis>
  __device__ static bool is_clear(const Operand& operand, std::int64_t first, int count) {
    if constexpr (Axis < Side::lacking) {
      return true;
    } else {
      return operand.template is_clear<Axis - Side::lacking>(first, first + count - 1);
    }
  }

  template <bool Clear>
  __device__ void locate(const Operand& operand, const Geometry& geometry, const BlockTile& tile) {
    const Index3& first = tile.first.cell;
    const std::int64_t own = term<2, true>(operand, geometry, first[2] + Shape::column());
    SPILLWAY_UNROLL
    for (int i = 0; i < packs; ++i) {
      const int row = Shape::row() + i * Shape::down;
      pack_from_[i] = unused;
      if (row >= tile.rows + Side::extra(1) || Shape::column() >= tile.columns) continue;
      pack_from_[i] =
          source(term<1, Clear>(operand, geometry, first[1] + row - Side::below(1)), own);
    }
    SPILLWAY_UNROLL
    for (int i = 0; i < singles; ++i) {
      constexpr int beside = Side::extra(2) > 0 ? Side::extra(2) : 1;
      const int item = static_cast<int>(threadIdx.x) + i * Shape::threads;
      const int row = item / beside - (Operand::corners ? Side::below(1) : 0);
      const int from_edge = item % beside - Side::below(2);
      const int column = from_edge < 0 ? from_edge : tile.columns + from_edge;
      single_to_[i] = (row + Side::below(1)) * pitch + left + column;
      single_from_[i] = unused;
      if (row >= tile.rows + (Operand::corners ? Side::above(1) : 0)) continue;
      single_from_[i] = source(term<1, Clear>(operand, geometry, first[1] + row),
                               term<2, Clear>(operand, geometry, first[2] + column));
    }
  }

  __device__ static Offset constant(int axis, std::int64_t term) {
    return unused + 1 + 2 * (axis - Side::lacking) + (term == high_constant ? 1 : 0);
  }

  __device__ static Offset source(std::int64_t row, std::int64_t column) {
    if (Operand::has_constants && is_constant(column)) return constant(2, column);
    if (Operand::has_constants && is_constant(row)) return constant(1, row);
    return static_cast<Offset>(row + column);
  }

  template <int Cells>
  __device__ static void copy(T* to, const Operand& operand, std::int64_t plane, Offset from) {
    if (from == unused) return;
    if (Operand::has_constants && (from <= last_constant || is_constant(plane))) {
      const int face =
          static_cast<int>((from <= last_constant ? from : constant(0, plane)) - unused - 1);
      Pack<T, Cells> pack;
      SPILLWAY_UNROLL
      for (int i = 0; i < Cells; ++i) pack.set(i, operand.constants[face / 2][face % 2]);
      SPILLWAY_UNROLL
      for (int k = 0; k < Operand::count; ++k) pack.store_shared(to + k * cells);
      return;
    }
    SPILLWAY_UNROLL
    for (int k = 0; k < Operand::count; ++k) {
      copy_async<Cells * sizeof(T)>(to + k * cells, operand.data[k] + plane + from);
    }
  }

  std::int64_t rows_passed_ = 0;  ///< As an offset.
  Offset pack_from_[packs];
  Offset single_from_[singles > 0 ? singles : 1];
  int single_to_[singles > 0 ? singles : 1];
};

}  // namespace spillway::detail::cuda
