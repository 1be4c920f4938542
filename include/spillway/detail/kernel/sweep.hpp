#pragma once

// Recurrences on a GPU. Each line has one thread, which carries the state from cell to cell.

#include "spillway/detail/kernel/cells.hpp"

namespace spillway::detail::cuda {

/// The lines of a sweep along `Axis`, as a GPU counts axes.
template <int Axis, bool Backward>
class Lines {
 public:
  explicit Lines(const Region& region) : region_(region) {}

  [[nodiscard]] __host__ __device__ std::int64_t count() const {
    return region_.extent[down] * region_.extent[across];
  }
  [[nodiscard]] __device__ std::int64_t length() const { return region_.extent[Axis]; }

  /// The lowest cell of a line.
  [[nodiscard]] __device__ Place first(std::int64_t line) const {
    Index3 step;
    step[down] = line / region_.extent[across];
    step[across] = line - step[down] * region_.extent[across];
    return region_.at(step);
  }

  /// The cell that is visited `i`th on the line from `first`.
  [[nodiscard]] __device__ Place visit(const Place& first, std::int64_t i) const {
    return region_.moved<Axis>(first, Backward ? length() - 1 - i : i);
  }

 private:
  static constexpr int down = Axis == 0 ? 1 : 0;
  static constexpr int across = Axis == 2 ? 1 : 2;
  Region region_;
};

/// Straight from global memory, which suits lines that lie side by side.
template <int Axis, bool Backward>
class DirectSweep {
 public:
  static constexpr int threads = 128;
  static constexpr std::size_t shared_bytes = 0;
  static constexpr bool stages_tables = false;

  explicit DirectSweep(const Region& region) : lines_(region) {}

  [[nodiscard]] dim3 grid() const { return {blocks()}; }
  [[nodiscard]] __host__ __device__ unsigned blocks() const {
    return static_cast<unsigned>(parts(lines_.count(), threads));
  }
  [[nodiscard]] __device__ bool has_work() const {
    return std::int64_t{blockIdx.x} * threads + threadIdx.x < lines_.count();
  }

  template <class Kernel, class... Operands>
  __device__ __forceinline__ void run(unsigned block, std::byte* /*shared*/, const Kernel& kernel,
                                      const Operands&... operands) const {
    constexpr int batch = most_of(1, least_of(8, int{64 / (Operands::bytes + ...)}));
    const std::int64_t line = std::int64_t{block} * threads + threadIdx.x;
    if (line >= lines_.count()) return;
    const Place first = lines_.first(line);
    auto state = kernel.start();
    std::int64_t i = 0;
#pragma unroll 1
    for (; i + batch <= lines_.length(); i += batch) {
      const auto place = [&](int k) { return lines_.visit(first, i + k); };
      run_batch<batch>(kernel.with(state), batch_of<batch>(operands, {}, place)...);
    }
#pragma unroll 1
    for (; batch > 1 && i < lines_.length(); ++i) {
      run_cell(kernel.with(state),
               OneCell<Operands, true>(operands, {}, lines_.visit(first, i))...);
    }
  }

 private:
  Lines<Axis, Backward> lines_;
};

/// A stretch of a warp's rows.
struct Stretch {
  const std::int64_t* offsets;  ///< Of each row's first cell.
  int rows;
  std::int64_t column;
  int columns;
};

/// An operand of a staged sweep. Those that are not arrays need only `argument`.
template <class Operand, int Columns>
struct RowCursor {
  static constexpr std::size_t warp_bytes = 0;
  const Operand& operand;
  std::byte* shared;

  template <Mode Only>
  __device__ void fetch(const Stretch& /*stretch*/) const {}
  __device__ void flush(const Stretch& /*stretch*/) const {}
  __device__ void load(int /*column*/) const {}
  __device__ void store(int /*column*/) const {}
  __device__ auto argument(const Place& place) const { return plain_argument(operand, place.cell); }
};

template <class T, int Count, bool List, Mode M, int Columns>
struct RowCursor<CellOperand<T, Count, List, M>, Columns> {
  using Operand = CellOperand<T, Count, List, M>;
  using Cell = Pack<T, 1>;
  using Unit = typename Cell::Unit;
  static constexpr int row_units = Columns * Cell::size;
  /// An odd number of banks, or of wider units, so that the lanes' rows meet in none.
  static constexpr int pitch = row_units + (sizeof(Unit) < 4 ? 4 / sizeof(Unit) : 1);
  static constexpr std::size_t warp_bytes = sizeof(Unit) * Count * warp_threads * pitch;

  const Operand& operand;
  std::byte* shared;
  PackedCells<Operand, 1> cell{};

  template <Mode Only>
  __device__ void fetch(const Stretch& stretch) const {
    if constexpr (M == Only) {
      each_unit(stretch, [](Unit* near, Unit* far) { copy_async<sizeof(Unit)>(near, far); });
    }
  }

  __device__ void flush(const Stretch& stretch) const {
    if constexpr (Operand::stores) each_unit(stretch, [](Unit* near, Unit* far) { *far = *near; });
  }

  __device__ void load(int column) {
    cell = {};
    SPILLWAY_UNROLL
    for (int k = 0; k < Count && Operand::loads; ++k) {
      Cell pack;
      pack.load(own(k, column));
      cell.unpack(k, pack);
    }
  }

  __device__ typename Operand::Argument argument(const Place& /*place*/) { return cell.values[0]; }

  __device__ void store(int column) {
    SPILLWAY_UNROLL
    for (int k = 0; k < Count && Operand::stores; ++k) cell.pack(k).store_shared(own(k, column));
  }

 private:
  [[nodiscard]] __device__ Unit* row(int component, int number) const {
    return reinterpret_cast<Unit*>(shared) + (component * warp_threads + number) * pitch;
  }

  [[nodiscard]] __device__ T* own(int component, int column) const {
    return reinterpret_cast<T*>(row(component, threadIdx.x % warp_threads) + column * Cell::size);
  }

  /// The warp goes along each row together, which is the order of memory.
  template <class Move>
  __device__ void each_unit(const Stretch& stretch, const Move& move) const {
    const int lane = static_cast<int>(threadIdx.x % warp_threads);
#pragma unroll 8
    for (int number = 0; number < stretch.rows; ++number) {
      SPILLWAY_UNROLL
      for (int k = 0; k < Count; ++k) {
        auto* far = reinterpret_cast<Unit*>(const_cast<T*>(operand.data[k]) + stretch.column +
                                            stretch.offsets[number]);
        SPILLWAY_UNROLL
        for (int i = 0; i < row_units; i += warp_threads) {
          if (i + lane < stretch.columns * Cell::size)
            move(row(k, number) + i + lane, far + i + lane);
        }
      }
    }
  }
};

/// The cells of a row that are staged at once. Longer stretches suit the memory, and shorter ones
/// leave room for more warps.
template <class... Operands>
inline constexpr int stretch_columns = [] {
  int columns = 128;
  while (columns > 4 && columns * (Operands::bytes + ... + 0) > 512) columns /= 2;
  return columns;
}();

/// Along rows. A warp moves a stretch of its 32 rows through shared memory, in the order of memory,
/// and each lane works on its own row there.
template <bool Backward, int Columns, class... Operands>
class StagedSweep {
  static constexpr std::size_t offset_bytes = warp_threads * sizeof(std::int64_t);

 public:
  static constexpr int threads = warp_threads;
  static constexpr std::size_t shared_bytes =
      offset_bytes + (RowCursor<Operands, Columns>::warp_bytes + ...);
  static constexpr bool stages_tables = false;

  explicit StagedSweep(const Region& region) : lines_(region) {}

  [[nodiscard]] dim3 grid() const { return {blocks()}; }
  [[nodiscard]] __host__ __device__ unsigned blocks() const {
    return static_cast<unsigned>(parts(lines_.count(), threads));
  }
  [[nodiscard]] __device__ bool has_work() const {
    return std::int64_t{blockIdx.x} * threads + threadIdx.x < lines_.count();
  }

  template <class Kernel>
  __device__ __forceinline__ void run(unsigned block, std::byte* shared, const Kernel& kernel,
                                      const Operands&... operands) const {
    start(std::index_sequence_for<Operands...>(), block, shared, kernel, operands...);
  }

 private:
  template <std::size_t Operand, std::size_t... I>
  static constexpr std::size_t shared_before =
      offset_bytes + ((I < Operand ? RowCursor<Operands, Columns>::warp_bytes : 0) + ...);

  template <std::size_t... I, class Kernel>
  __device__ __forceinline__ void start(std::index_sequence<I...> /*indices*/, unsigned block,
                                        std::byte* shared, const Kernel& kernel,
                                        const Operands&... operands) const {
    sweep(std::int64_t{block} * threads, reinterpret_cast<std::int64_t*>(shared), kernel,
          RowCursor<Operands, Columns>{operands, shared + shared_before<I, I...>}...);
  }

  template <class Kernel, class... Cursors>
  __device__ __forceinline__ void sweep(std::int64_t first_line, std::int64_t* offsets,
                                        const Kernel& kernel, Cursors&&... cursors) const {
    const int rows = at_most(lines_.count() - first_line, threads);
    const std::int64_t stretches = parts(lines_.length(), Columns);
    const auto stretch = [&](std::int64_t i) {
      const std::int64_t column = (Backward ? stretches - 1 - i : i) * Columns;
      return Stretch{offsets, i >= 0 && i < stretches ? rows : 0, column,
                     at_most(lines_.length() - column, Columns)};
    };
    const Place first = lines_.first(first_line + threadIdx.x);
    offsets[threadIdx.x] = first.offset;
    auto state = kernel.start();
#pragma unroll 1
    for (std::int64_t i = -1; i < stretches; ++i) {
      const Stretch now = stretch(i);
      await_copies<0>();
      __syncwarp();
      // NOLINTNEXTLINE(modernize-use-integer-sign-comparison): both are ints.
      const int cells = static_cast<int>(threadIdx.x) < now.rows ? now.columns : 0;
#pragma unroll 4
      for (int visited = 0; visited < cells; ++visited) {
        const int column = Backward ? cells - 1 - visited : visited;
        Place place = first;
        place.cell[2] += now.column + column;
        (cursors.load(column), ...);
        kernel.with(state)(cursors.argument(place)...);
        (cursors.store(column), ...);
      }
      __syncwarp();
      (cursors.template fetch<Mode::read>(stretch(i + 1)), ...);
      (cursors.flush(now), ...);
      __syncwarp();
      (cursors.template fetch<Mode::update>(stretch(i + 1)), ...);
      commit_copies();
    }
  }

  Lines<2, Backward> lines_;
};

}  // namespace spillway::detail::cuda
