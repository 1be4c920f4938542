#pragma once

// A thread's patch of a fused kernel's tile, and its way to and from the arrays.

#include "spillway/detail/kernel/fused_plan.hpp"
#include "spillway/detail/kernel/pack.hpp"
#include "spillway/detail/kernel/step.hpp"

namespace spillway::detail::cuda {

/// `FusedSizes` as a type.
template <int Steps, int Width, int Rows, int Warps, int Ahead>
struct FusedShape {
  static constexpr int steps = Steps;
  static constexpr int width = Width;
  static constexpr int rows = Rows;
  static constexpr int warps = Warps;
  static constexpr int ahead = Ahead;
  static constexpr int threads = warp_threads * Warps;
  static constexpr int tile_rows = Rows * Warps;
  static constexpr int tile_columns = warp_threads * Width;
  static constexpr int tile_cells = tile_rows * tile_columns;

  SPILLWAY_HOST_DEVICE static constexpr FusedSizes sizes() {
    return {Steps, Width, Rows, Warps, Ahead};
  }
};

/// The same value, of which the compiler knows nothing. It then keeps the value in a register, and
/// does not work it out again at each use.
template <class T>
__device__ __forceinline__ T* settled(T* pointer) {
#ifdef __CUDA_ARCH__
  const void* address = pointer;  // nvcc fails on a pointer to a struct that starts with a byte.
  asm("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
  pointer = static_cast<T*>(const_cast<void*>(address));
#endif
  return pointer;
}

__device__ __forceinline__ unsigned settled(unsigned bits) {
#ifdef __CUDA_ARCH__
  bits = __shfl_xor_sync(whole_warp, bits, 0);
#endif
  return bits;
}

/// Stores `Width` cells to an aligned place. Through a `Pack`, they would change registers first.
template <int Width, class T>
__device__ __forceinline__ void store_row(T* to, const T* cells) {
  struct alignas(least_of(sizeof(T) * Width, widest_load)) Row {
    T cells[Width];
  } row;
  SPILLWAY_UNROLL
  for (int i = 0; i < Width; ++i) row.cells[i] = cells[i];
  *reinterpret_cast<Row*>(to) = row;
}

template <class Shape, int Axes>
class Seat {
  static constexpr int width = Shape::width;
  using Offset = std::conditional_t<Axes == 1, std::int64_t, std::int32_t>;

 public:
  __device__ static int row() {
    return Shape::warps > 1 ? static_cast<int>(threadIdx.x / warp_threads) * Shape::rows : 0;
  }
  __device__ static int column() { return static_cast<int>(threadIdx.x % warp_threads) * width; }
  __device__ static int in_plane() { return row() * Shape::tile_columns + column(); }

  __device__ Seat(const FusedPlan& plan, const FusedBlock& block) {
    const int stand_in = plan.stand_in(block.corner[2] + column(), width);
    const auto place = [&](int axis, int in_tile, Offset& from, std::int64_t& position) {
      const FusedAxis& along = plan.axes[axis];
      const int cell = block.corner[axis] + in_tile;
      from = static_cast<Offset>(along.offset(axis == 2 ? stand_in + in_tile - column() : cell));
      position = along.position(cell);
      const bool stored = cell >= block.stored[axis] && cell < block.stored[axis] + along.pace;
      return stored && cell >= 0 && cell < along.size ? 1U : 0U;
    };
    unsigned rows = 0;
    unsigned columns = 0;
    SPILLWAY_UNROLL
    for (int j = 0; j < Shape::rows; ++j) {
      rows |= (Axes == 3 ? place(1, row() + j, row_from_[j], rows_[j]) : 1U) << j;
    }
    SPILLWAY_UNROLL
    for (int i = 0; i < width; ++i) {
      columns |= place(2, column() + i, column_from_[i], columns_[i]) << i;
    }
    const Offset first = column_from_[0];
    whole_ = plan.phase >= 0 && ((first + plan.phase) & (width - 1)) == 0;
    SPILLWAY_UNROLL
    for (int i = 0; i < width; ++i) whole_ = (column_from_[i] -= first) == i && whole_;
    SPILLWAY_UNROLL
    for (int j = 0; j < Shape::rows; ++j) {
      row_from_[j] += first;
      if ((rows >> j & 1U) == 0) continue;
      stored_ |=
          whole_ && columns == (1U << width) - 1 ? 1U << j : columns << (Shape::rows + j * width);
    }
    stored_ = settled(stored_);
  }

  [[nodiscard]] __device__ bool stores() const { return stored_ != 0; }

  /// Starts to copy the patch from a plane of an array to a plane in shared memory.
  template <class T>
  __device__ __forceinline__ void fetch(T* plane, const T* from) const {
    constexpr int each = least_of(width, static_cast<int>(widest_load / sizeof(T)));
    T* const to = plane + in_plane();
    from = settled(from);
    if (whole_) {
      SPILLWAY_UNROLL
      for (int cell = 0; cell < Shape::rows * width; cell += each) {
        copy_async<each * sizeof(T)>(to + cell / width * Shape::tile_columns + cell % width,
                                     from + offset(cell / width, 0) + cell % width);
      }
    } else {
      SPILLWAY_UNROLL
      for (int cell = 0; cell < Shape::rows * width; ++cell) {
        copy_async<sizeof(T)>(to + cell / width * Shape::tile_columns + cell % width,
                              from + offset(cell / width, cell % width));
      }
    }
  }

  /// Writes to a plane of an array those of the patch's cells that are this block's to store.
  template <class T>
  __device__ __forceinline__ void store(T* to, const T (&cells)[Shape::rows][width]) const {
    to = settled(to);
    SPILLWAY_UNROLL
    for (int j = 0; j < Shape::rows; ++j) {
      if (is_stored(j)) store_row<width>(to + offset(j, 0), cells[j]);
    }
    if (stored_ >> Shape::rows == 0) return;
    SPILLWAY_UNROLL
    for (int cell = 0; cell < Shape::rows * width; ++cell) {
      const int j = cell / width;
      const int i = cell % width;
      if (is_stored(Shape::rows + cell)) to[offset(j, i)] = cells[j][i];
    }
  }

  [[nodiscard]] __device__ Index<Axes> position(std::int64_t plane, int j, int i) const {
    Index<Axes> index;
    index[0] = plane;
    if constexpr (Axes == 3) index[1] = rows_[j];
    index[Axes - 1] = columns_[i];
    return index;
  }

 private:
  static_assert(Shape::rows * (width + 1) <= 32);

  [[nodiscard]] __device__ bool is_stored(int bit) const { return (stored_ >> bit & 1U) != 0; }
  [[nodiscard]] __device__ Offset offset(int j, int i) const {
    return row_from_[j] + (i > 0 ? column_from_[i] : 0);
  }

  Offset row_from_[Shape::rows] = {};
  Offset column_from_[width] = {};  ///< Counted from the first.
  std::int64_t rows_[Shape::rows] = {};
  std::int64_t columns_[width] = {};
  unsigned stored_ = 0;  ///< A bit for each row that is stored as a pack, then for each other cell.
  bool whole_;           ///< Each row of the patch is one aligned pack in memory.
};

}  // namespace spillway::detail::cuda
