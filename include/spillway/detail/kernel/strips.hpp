#pragma once

// Launches that read no neighbours. Each thread takes a few packs of cells, and has all their loads
// in flight before it uses any. Structs cross shared memory, so that a warp moves them in order.

#include "spillway/detail/kernel/pack.hpp"

namespace spillway::detail::cuda {

/// Where one of a thread's packs lies.
struct Strip {
  Place place;
  int begin;  ///< The cells from here up to `end` are in the launch.
  int end;
  bool whole;
  bool in_order;  ///< The packs of the whole warp are whole, and follow each other.
};

/// Turns what a warp has loaded in the order of memory into a pack for each lane, and back.
template <class Cells>
struct Transposer {
  using Unit = typename Cells::Unit;
  static constexpr bool pays = Cells::size > 1 && sizeof(Unit) >= 4;
  static constexpr int pitch = Cells::size | 1;  // Odd, so that lanes meet in no bank.
  static constexpr std::size_t bytes = pays ? warp_threads * pitch * sizeof(Unit) : 0;

  /// Unit `i` of this lane, counted in the order of memory from the lane's own pack.
  __device__ static int in_memory(int i) { return i * warp_threads + lane() * (1 - Cells::size); }

  template <bool ToLanes>
  __device__ static void turn(Cells& pack, std::byte* shared) {
    const auto unit = [shared](int i, bool by_lane) -> Unit& {
      const int at = by_lane ? lane() * Cells::size + i : i * warp_threads + lane();
      if (pitch == Cells::size) return reinterpret_cast<Unit*>(shared)[at];
      return reinterpret_cast<Unit*>(shared)[at + (by_lane ? lane() : at / Cells::size)];
    };
    SPILLWAY_UNROLL
    for (int i = 0; i < Cells::size; ++i) unit(i, !ToLanes) = pack.units[i];
    __syncwarp();
    SPILLWAY_UNROLL
    for (int i = 0; i < Cells::size; ++i) pack.units[i] = unit(i, ToLanes);
    __syncwarp();
  }

  __device__ static int lane() { return static_cast<int>(threadIdx.x % warp_threads); }
};

/// An operand as one thread sees it. The operands that are not arrays need only `argument`.
template <class Operand, int Width, int Depth>
struct StripCursor {
  static constexpr std::size_t warp_bytes = 0;
  const Operand& operand;

  __device__ void load(int /*pack*/, const Strip& /*strip*/) const {}
  __device__ void settle(int /*pack*/, const Strip& /*strip*/, std::byte* /*shared*/) const {}
  __device__ void store(int /*pack*/, const Strip& /*strip*/, std::byte* /*shared*/) const {}
  // NOLINTNEXTLINE(modernize-use-nodiscard): nvcc 12 would warn of the attribute.
  __device__ auto argument(int /*pack*/, int cell, const Strip& strip) const {
    const Index3& first = strip.place.cell;
    return plain_argument(operand, {first[0], first[1], first[2] + cell});
  }
};

template <class T, int Count, bool List, Mode M, int Width, int Depth>
struct StripCursor<CellOperand<T, Count, List, M>, Width, Depth> {
  using Operand = CellOperand<T, Count, List, M>;
  using Cells = Pack<T, Width>;
  using Turn = Transposer<Cells>;
  static constexpr std::size_t warp_bytes = Turn::bytes;

  const Operand& operand;
  PackedCells<Operand, Width> cells[Depth] = {};
  Cells loaded[Depth][Count] = {};

  __device__ void load(int pack, const Strip& strip) {
    SPILLWAY_UNROLL
    for (int k = 0; k < Count && Operand::loads; ++k) {
      const T* first = operand.data[k] + strip.place.offset;
      Cells& into = loaded[pack][k];
      if (Turn::pays && strip.in_order) {
        SPILLWAY_UNROLL
        for (int i = 0; i < Cells::size; ++i) {
          into.units[i] = reinterpret_cast<const typename Cells::Unit*>(first)[Turn::in_memory(i)];
        }
      } else if (strip.whole) {
        into.load(first);
      } else {
        SPILLWAY_UNROLL
        for (int i = 0; i < Width && Width > 1; ++i) {
          if (i >= strip.begin && i < strip.end) into.set(i, T(first[i]));
        }
      }
    }
  }

  __device__ void settle(int pack, const Strip& strip, std::byte* shared) {
    SPILLWAY_UNROLL
    for (int k = 0; k < Count && Operand::loads; ++k) {
      if (Turn::pays && strip.in_order) Turn::template turn<true>(loaded[pack][k], shared);
      cells[pack].unpack(k, loaded[pack][k]);
    }
  }

  __device__ typename Operand::Argument argument(int pack, int cell, const Strip& /*strip*/) {
    return cells[pack].values[cell];
  }

  __device__ void store(int pack, const Strip& strip, std::byte* shared) {
    if constexpr (Operand::stores) {
      SPILLWAY_UNROLL
      for (int k = 0; k < Count; ++k) {
        T* first = operand.data[k] + strip.place.offset;
        Cells from = cells[pack].pack(k);
        if (Turn::pays && strip.in_order) {
          Turn::template turn<false>(from, shared);
          SPILLWAY_UNROLL
          for (int i = 0; i < Cells::size; ++i) {
            reinterpret_cast<typename Cells::Unit*>(first)[Turn::in_memory(i)] = from.units[i];
          }
        } else if (strip.whole) {
          from.store(first);
        } else {
          SPILLWAY_UNROLL
          for (int i = 0; i < Width && Width > 1; ++i) {
            if (i >= strip.begin && i < strip.end)
              first[i] = storable(Operand::at(cells[pack].values[i], k));
          }
        }
      }
    }
  }
};

/// Its rows are not aligned with the launch's, so its cells are loaded one by one.
template <MappedRead Operand, int Width, int Depth>
struct StripCursor<Operand, Width, Depth> {
  static constexpr std::size_t warp_bytes = 0;
  const Operand& operand;
  typename Operand::Unmapped::Values values[Depth][Width] = {};

  __device__ void load(int pack, const Strip& strip) {
    const Index3& first = strip.place.cell;
    const auto load_cells = [&](int begin, int end) {
      SPILLWAY_UNROLL
      for (int i = 0; i < Width; ++i) {
        if (i >= begin && i < end)
          values[pack][i] = plain_argument(operand, {first[0], first[1], first[2] + i});
      }
    };
    // Only without tests between them do the cells share the arithmetic of their address.
    strip.whole ? load_cells(0, Width) : load_cells(strip.begin, strip.end);
  }
  __device__ void settle(int /*pack*/, const Strip& /*strip*/, std::byte* /*shared*/) const {}
  __device__ void store(int /*pack*/, const Strip& /*strip*/, std::byte* /*shared*/) const {}
  __device__ const auto& argument(int pack, int cell, const Strip& /*strip*/) const {
    return values[pack][cell];
  }
};

/// Packs for each thread: 32 bytes in flight cover the latency of memory. More would only multiply
/// the code of a long kernel.
template <class... Operands>
inline constexpr int strip_depth = [] {
  constexpr std::size_t loaded = ((Operands::loads ? Operands::bytes : 0) + ... + 0);
  return loaded > 0 && loaded * pack_width<Operands...> <= 16 ? 2 : 1;
}();

template <int Width, int Depth, class... Operands>
class Strips {
  static constexpr std::size_t warp_bytes =
      parts(most_of(StripCursor<Operands, Width, Depth>::warp_bytes...), 16) * 16;

 public:
  static constexpr int threads = 256;
  static constexpr std::size_t shared_bytes = threads / warp_threads * warp_bytes;
  static constexpr bool stages_tables = true;

  /// `start` is how far the operands' pointers are into their buffers, in cells.
  Strips(const Region& region, std::int64_t start)
      : region_(joined(region)),
        phase_(static_cast<int>(start % Width)),
        one_row_(region_.volume() == region_.extent[2]) {
    const bool rows_alike = (region_.stride[0] | region_.stride[1]) % Width == 0;
    const Index3& cells = region_.extent;
    const std::int64_t packs = parts(cells[2] + (rows_alike ? phase_ : Width - 1), Width);
    tiling_ = {{cells[0], cells[1], packs}, threads * Depth, threads * Depth};
  }

  [[nodiscard]] dim3 grid() const { return {tiling_.blocks()}; }
  [[nodiscard]] __device__ unsigned blocks() const { return tiling_.blocks(); }

  [[nodiscard]] __device__ bool has_work() const {
    const Strip first = strip(blockIdx.x, 0);
    return first.end > first.begin;
  }

  template <class Kernel>
  __device__ __forceinline__ void run(unsigned block, std::byte* shared, const Kernel& kernel,
                                      const Operands&... operands) const {
    run_packs(block, shared + threadIdx.x / warp_threads * warp_bytes, kernel,
              StripCursor<Operands, Width, Depth>{operands}...);
  }

 private:
  /// Rows that follow each other in memory make one long row, unless positions matter.
  static Region joined(Region region) {
    for (int axis = 1; axis >= 0 && !((is_position<Operands> || Mapped<Operands>) || ...); --axis) {
      if (region.extent[axis] > 1 && region.stride[axis] != region.extent[2]) break;
      region.extent[2] *= region.extent[axis];
      region.extent[axis] = 1;
      region.stride[axis] = 0;
    }
    return region;
  }

  [[nodiscard]] __device__ Strip strip(unsigned block, int pack) const {
    const unsigned lane = pack * threads + threadIdx.x;
    Strip strip{region_.first, 0, 0, false, false};
    std::int64_t column = (std::int64_t{block} * (threads * Depth) + lane) * Width;
    bool exists = true;
    if (!one_row_) {
      const Index3 item = tiling_.item(block, lane);
      strip.place = region_.at({item[0], item[1], 0});
      column = item[2] * Width;
      exists = tiling_.has(item);
    }
    column -= (strip.place.offset + phase_) & (Width - 1);
    strip.place.cell[2] += column;
    strip.place.offset += column;
    const std::int64_t left = exists ? region_.extent[2] - column : 0;
    strip.begin = column < 0 ? static_cast<int>(-column) : 0;
    strip.end = at_most(left, Width);
    strip.whole = strip.begin == 0 && strip.end == Width;
    if constexpr (warp_bytes > 0) {
      const std::int64_t first = strip.place.offset - threadIdx.x % warp_threads * Width;
      const bool follows = first == __shfl_sync(whole_warp, first, 0);
      strip.in_order = __all_sync(whole_warp, strip.whole && follows) != 0;
    }
    return strip;
  }

  template <class Kernel, class... Cursors>
  __device__ __forceinline__ void run_packs(unsigned block, std::byte* shared, const Kernel& kernel,
                                            Cursors&&... cursors) const {
    Strip strips[Depth];
    SPILLWAY_UNROLL
    for (int pack = 0; pack < Depth; ++pack) {
      strips[pack] = strip(block, pack);
      (cursors.load(pack, strips[pack]), ...);
    }
    SPILLWAY_UNROLL
    for (int pack = 0; pack < Depth; ++pack) {
      const Strip& mine = strips[pack];
      (cursors.settle(pack, mine, shared), ...);
      SPILLWAY_UNROLL
      for (int cell = 0; cell < Width; ++cell) {
        if (cell >= mine.begin && cell < mine.end) kernel(cursors.argument(pack, cell, mine)...);
      }
      (cursors.store(pack, mine, shared), ...);
    }
  }

  Region region_;
  int phase_;
  bool one_row_;
  Tiling tiling_;
};

}  // namespace spillway::detail::cuda
