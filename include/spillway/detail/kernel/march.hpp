#pragma once

// Stencils through shared memory. A block takes a tile of rows and columns and marches along axis
// 0, with the next cells on their way while it computes. A step is one plane, or with two axes the
// next tile down.

#include "spillway/detail/kernel/patch.hpp"

namespace spillway::detail::cuda {

template <class Operand>
inline constexpr int rows_beyond = 0;
template <StencilRead Operand>
inline constexpr int rows_beyond<Operand> = Sides<Operand>::extra(1);

/// Deals the steps along axis 0 out to blocks: `length` at a time from `begin` up to `end`, and
/// the others one by one.
class Runs {
 public:
  Runs() = default;
  Runs(std::int64_t steps, std::int64_t begin, std::int64_t end, std::int64_t longest)
      : begin_(least_of(begin, steps)),
        end_(most_of(end, begin_)),
        runs_(parts(end_ - begin_, longest)),
        length_(runs_ > 0 ? static_cast<int>(parts(end_ - begin_, runs_)) : 1),
        size_(steps - (end_ - begin_) + runs_) {}

  [[nodiscard]] std::int64_t size() const { return size_; }

  /// Turns the number of a run into its first step, and returns its length.
  __device__ int locate(std::int64_t& run) const {
    if (run < begin_) return 1;
    if (run >= begin_ + runs_) {
      run += end_ - begin_ - runs_;
      return 1;
    }
    run = begin_ + (run - begin_) * length_;
    return at_most(end_ - run, length_);
  }

 private:
  std::int64_t begin_ = 0;
  std::int64_t end_ = 0;
  std::int64_t runs_ = 0;
  int length_ = 1;
  std::int64_t size_ = 0;
};

template <class Shape, class... Operands>
class March {
 public:
  static constexpr int threads = Shape::threads;
  static constexpr std::size_t shared_bytes = (PatchCursor<Operands, Shape>::shared_bytes + ...);
  static constexpr std::size_t register_bytes =
      (PatchCursor<Operands, Shape>::register_bytes + ...);
  static constexpr bool stages_tables = true;

  /// The part of `all` that whole, aligned patches cover. Empty if staging would not pay.
  /// `start` is how far the operands' pointers are into their buffers, in cells.
  static Region core(const Region& all, std::int64_t start, const Operands&... operands) {
    const std::int64_t begin = (Shape::width - start % Shape::width) % Shape::width;
    // The last columns of a staggered launch may lie beyond an array, where edge rules apply.
    const std::int64_t end = least_of(columns_within(operands, all)...);
    const std::int64_t columns = (end - begin) / Shape::width * Shape::width;
    const bool suits = (all.stride[0] | all.stride[1]) % Shape::width == 0 &&
                       all.stride[0] < std::numeric_limits<std::int32_t>::max() - 16 &&
                       columns >= warp_threads && 4 * all.extent[1] >= Shape::tile_rows;
    return all.slice(2, begin, suits ? begin + columns : begin)
        .slice(1, 0, all.extent[1] / Shape::rows * Shape::rows);
  }

  March(const Geometry& geometry, const Region& core, int multiprocessors,
        const Operands&... operands)
      : geometry_(geometry), core_(core) {
    std::int64_t begin = 0;
    std::int64_t end = core.extent[along] / pace;
    (avoid_edges(operands, begin, end), ...);
    // Long runs read the fewest planes twice, until blocks drift apart and stop sharing their halos
    // in L2. Short ones fill the GPU when the box is small.
    for (std::int64_t longest = longest_run;; longest /= 2) {
      runs_ = {parts(core.extent[along], pace), begin, end, longest};
      Index3 items = core.extent;
      items[along] = runs_.size() * pace;
      grid_ = {items, {1, Shape::tile_rows, Shape::tile_columns}};
      const int blocks_each = longest > 1 + 4 * warm_up ? 16 : 2;
      if (longest == 1 || std::cmp_greater_equal(grid_.size(), blocks_each * multiprocessors))
        break;
    }
  }

  [[nodiscard]] dim3 grid() const { return {grid_.size()}; }
  [[nodiscard]] __device__ unsigned blocks() const { return grid_.size(); }

  [[nodiscard]] __device__ bool has_work() const {
    const Index3 at = grid_.at(blockIdx.x);
    const std::int64_t row = along == 0 ? at[1] * Shape::tile_rows + Shape::row() * Shape::rows : 0;
    return row < core_.extent[1] && at[2] * Shape::tile_columns + Shape::column() < core_.extent[2];
  }

  template <class Kernel>
  __device__ __forceinline__ void run(unsigned block, std::byte* shared, const Kernel& kernel,
                                      const Operands&... operands) const {
    Index3 at = grid_.at(block);
    const int steps = runs_.locate(at[along]);
    const Index3 step{at[0], at[1] * Shape::tile_rows, at[2] * Shape::tile_columns};
    const BlockTile tile{core_.at(step), steps,
                         at_most(core_.extent[1] - step[1], Shape::tile_rows),
                         at_most(core_.extent[2] - step[2], Shape::tile_columns)};
    const Place mine =
        core_.at({step[0], step[1] + Shape::row() * Shape::rows, step[2] + Shape::column()});
    if (block != blockIdx.x) __syncthreads();  // Others may still read the last tile.
    start(std::index_sequence_for<Operands...>(), tile, mine, shared, kernel, operands...);
  }

 private:
  static constexpr int warm_up = most_of(PatchCursor<Operands, Shape>::warm_up...);

  static constexpr int along = most_of(axes_of_stencil<Operands>...) == 3 ? 0 : 1;
  static constexpr int pace = along == 0 ? 1 : Shape::tile_rows;

  /// With two axes, marching only spreads the cost of starting, which grows with the reach.
  static constexpr int longest_run =
      along == 0 ? 32 + 12 * warm_up : most_of(1, rows_beyond<Operands>...);

  /// A block finds its rows once, so with two axes it cannot march where edge rules apply to them.
  template <class Operand>
  void avoid_edges(const Operand& operand, std::int64_t& begin, std::int64_t& end) const {
    if constexpr (axes_of_stencil<Operand> == 2) {
      const auto clear = [&](std::int64_t step) {
        const std::int64_t row = core_.first.cell[1] + step * pace;
        return operand.template is_clear<0>(row, row + pace - 1);
      };
      while (begin < end && !clear(begin)) ++begin;
      while (begin < end && !clear(end - 1)) --end;
    }
  }

  template <class Operand>
  static std::int64_t columns_within(const Operand& operand, const Region& all) {
    if constexpr (StencilRead<Operand>) {
      return least_of(all.extent[2], operand.extent[Operand::axes - 1] - all.first.cell[2]);
    } else {
      return all.extent[2];
    }
  }

  template <std::size_t Operand, std::size_t... I>
  static constexpr std::size_t shared_before =
      ((I < Operand ? PatchCursor<Operands, Shape>::shared_bytes : 0) + ...);

  template <std::size_t... I, class Kernel>
  __device__ __forceinline__ void start(std::index_sequence<I...> /*indices*/,
                                        const BlockTile& tile, const Place& mine, std::byte* shared,
                                        const Kernel& kernel, const Operands&... operands) const {
    march(tile, {mine, core_.stride[1], pace * core_.stride[along], tile.steps}, kernel,
          PatchCursor<Operands, Shape>(operands, geometry_, tile,
                                       shared + shared_before<I, I...>)...);
  }

  template <class Kernel, class... Cursors>
  __device__ __forceinline__ static void march(const BlockTile& tile, Patch patch,
                                               const Kernel& kernel, Cursors&&... cursors) {
    const bool inside = Shape::row() * Shape::rows < tile.rows && Shape::column() < tile.columns;
    const int end = Shape::ahead > 0 ? tile.steps : 1;
#pragma unroll 1
    for (int step = -warm_up - Shape::ahead; step < end; ++step) {
      const bool computes = inside && step >= 0;
      if (computes) (cursors.load(patch), ...);
      if constexpr (Shape::ahead > 0) {
        if (step >= -warm_up) await_copies<Shape::ahead - 1>();
        __syncthreads();
      }
      (cursors.fetch(step + Shape::ahead), ...);
      commit_copies();
      if constexpr (Shape::ahead == 0) {
        await_copies<0>();
        __syncthreads();
      }
      if (step < -warm_up) continue;
      (cursors.advance(), ...);
      if (!computes) continue;
      SPILLWAY_UNROLL
      for (int cell = 0; cell < Shape::rows * Shape::width; ++cell) {
        kernel(cursors.argument(patch, cell / Shape::width, cell % Shape::width)...);
      }
      (cursors.store(patch), ...);
      patch.place.cell[along] += pace;
      patch.place.offset += patch.step_stride;
      --patch.steps_left;
    }
  }

  Geometry geometry_;
  Region core_;
  Grid grid_;
  Runs runs_;
};

/// What leaves room for several blocks on a multiprocessor: for a block, and for a thread.
inline constexpr std::size_t most_march_shared_bytes = 72 * 1024;
inline constexpr std::size_t most_march_register_bytes = 448;

/// The first of `Shapes` that stays within those, or void.
template <class Shapes, class... Operands>
struct FirstThatFits {
  using type = void;
};

template <class Shape, class... Others, class... Operands>
struct FirstThatFits<std::tuple<Shape, Others...>, Operands...> {
  using Candidate = March<Shape, Operands...>;
  using type = std::conditional_t<Candidate::shared_bytes <= most_march_shared_bytes &&
                                      Candidate::register_bytes <= most_march_register_bytes,
                                  Candidate,
                                  typename FirstThatFits<std::tuple<Others...>, Operands...>::type>;
};

/// Small stars keep many blocks resident, which together have enough loads in flight. With more,
/// they would push each other's halos out of L2.
template <class Operand>
inline constexpr int steps_ahead = 1;
template <StencilRead Operand>
inline constexpr int steps_ahead<Operand> = Operand::corners || Operand::width(0) > 3 ? 2 : 1;

/// The shapes to try, the fastest first.
template <int Axes, int Width, int Ahead>
using ShapesFor = std::tuple_element_t<
    Axes - 1,
    std::tuple<std::tuple<BlockShape<Width, 1, 256, 1, 0>>,
               std::tuple<BlockShape<Width, 4, 32, 8, 1>, BlockShape<Width, 2, 16, 8, 1>>,
               std::tuple<BlockShape<Width, 2, 32, 8, Ahead>, BlockShape<Width, 2, 16, 8, 2>,
                          BlockShape<Width, 1, 16, 16, 2>, BlockShape<Width, 1, 16, 8, 2>>>>;

template <class Operand>
inline constexpr bool suits_shared_memory =
    StencilRead<Operand>
        ? std::has_single_bit(Operand::cell_bytes) && Operand::cell_bytes <= widest_load
        : Operand::cell_bytes <= largest_staged_cell;

/// The driver for a launch's stencils, or void if it has none that can be staged.
template <int N, class... Operands>
using MarchFor = typename FirstThatFits<
    std::conditional_t<(StencilRead<Operands> || ...) && (suits_shared_memory<Operands> && ...),
                       ShapesFor<N, pack_width<Operands...>, most_of(steps_ahead<Operands>...)>,
                       std::tuple<>>,
    Operands...>::type;

}  // namespace spillway::detail::cuda
