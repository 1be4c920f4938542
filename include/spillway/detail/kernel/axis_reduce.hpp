#pragma once

// Reductions along axes on a GPU. A few lanes share one cell of the result, and gather its values
// in registers. No thread waits for another warp.

#include "spillway/detail/kernel/partial.hpp"
#include "spillway/detail/kernel/reduce.hpp"

namespace spillway::detail::cuda {

/// `Over` has a bit for each reduced axis of the launch.
template <int N, unsigned Over, class Reducer>
class AxisReduce {
 public:
  using Results = AxisResults<PartialResult<Reducer>>;
  static constexpr int threads = 256;
  static constexpr std::size_t shared_bytes = 0;
  static constexpr bool stages_tables = false;

  AxisReduce(const Geometry& geometry, const Results& results, int multiprocessors)
      : geometry_(geometry), region_(Region::of(geometry, N)), results_(results) {
    each_[outer] = region_.extent[outer];
    each_[inner] = region_.extent[inner];
    const auto items = [this] {
      const Index3& cells = region_.extent;
      return Index3{parts(cells[0], each_[0]), parts(cells[1], each_[1]),
                    parts(cells[2], each_[2]) << lane_bits_};
    };
    const auto too_few = [&] { return Box3{{}, items()}.volume() < 2048 * multiprocessors; };
    const auto cells_each = [this] { return Box3{{}, each_}.volume() >> lane_bits_; };
    // Lanes along a row load whole sectors. Elsewhere they only keep the GPU busy.
    const unsigned most_bits = inner == 2 ? 5 : 2;
    while (lane_bits_ < most_bits && each_[inner] >> lane_bits_ >= 2 &&
           (inner == 2 ? cells_each() >= 128 || (lane_bits_ < 3 && each_[2] >> lane_bits_ >= 4)
                       : results.totals == nullptr && too_few())) {
      ++lane_bits_;
    }
    while (results.totals != nullptr && cells_each() >= 256 && (cells_each() > 1024 || too_few())) {
      const int axis = each_[outer] > 1 ? outer : inner;
      each_[axis] = parts(each_[axis], 2);
    }
    pitch_ = region_.stride[inner] << lane_bits_;
    tiling_ = {items(), threads, threads};
  }

  [[nodiscard]] dim3 grid() const { return {tiling_.blocks()}; }
  [[nodiscard]] __device__ unsigned blocks() const { return tiling_.blocks(); }
  [[nodiscard]] __device__ bool has_work() const {
    return tiling_.has(tiling_.item(blockIdx.x, threadIdx.x));
  }

  template <class Kernel, class... Operands>
  __device__ __forceinline__ void run(unsigned block, std::byte* /*shared*/, const Kernel& kernel,
                                      const Operands&... operands) const {
    const Index3 item = tiling_.item(block, threadIdx.x);
    const unsigned lane = threadIdx.x & ((1U << lane_bits_) - 1);
    const Index3 step{item[0] * each_[0], item[1] * each_[1], (item[2] >> lane_bits_) * each_[2]};
    const auto count = [&](int axis) {
      return least_of(each_[axis], region_.extent[axis] - step[axis]);
    };
    Word room[Reducer::words()];
    Partial<Reducer> partial;
    const std::int64_t lines = outer == inner ? 1 : count(outer);
#pragma unroll 1
    for (std::int64_t line = 0; line < lines && tiling_.has(item); ++line) {
      const Place first = region_.moved<outer>(region_.at(step), line);
      run_line(region_.moved<inner>(first, lane),
               (count(inner) - lane + (1U << lane_bits_) - 1) >> lane_bits_, partial, room, kernel,
               operands...);
    }
    merge_lanes(partial, room, lane);
    if (lane > 0 || !tiling_.has(item)) return;
    std::int64_t at = 0;
    SPILLWAY_UNROLL
    for (int axis = 0; axis < N; ++axis) at += step[axis + 3 - N] * results_.stride[axis];
    if (results_.totals != nullptr) {
      partial.publish(results_.totals + at * Reducer::words(), room);
    } else {
      results_.cells[at] = partial.result(room);
    }
  }

 private:
  // The first and the last of the reduced axes, as a GPU counts them.
  static constexpr int outer = std::countr_zero(Over) + 3 - N;
  static constexpr int inner = std::bit_width(Over) + 2 - N;

  template <class Kernel, class... Cells>
  __device__ static auto value_at(const Kernel& kernel, Cells&&... cells) {
    return kernel(cells.argument()...);
  }

  template <class Kernel, class... Operands>
  __device__ __forceinline__ void run_line(Place next, std::int64_t cells,
                                           Partial<Reducer>& partial, Word* room,
                                           const Kernel& kernel,
                                           const Operands&... operands) const {
    constexpr bool clear = !(ReadsAround<Operands> || ...);
    constexpr int batch = clear ? most_of(1, least_of(16, int{64 / (Operands::bytes + ...)})) : 1;
    const auto place = [&](int i) {
      Place later{next.cell, next.offset + i * pitch_};
      later.cell[inner] += i << lane_bits_;
      return later;
    };
#pragma unroll 1
    for (; batch > 1 && cells >= batch; cells -= batch, next = place(batch)) {
      decltype(value_at(kernel,
                        OneCell<Operands, true>(operands, geometry_, next)...)) values[batch];
      int count = 0;
      run_batch<batch>([&](const auto&... arguments) { values[count++] = kernel(arguments...); },
                       batch_of<batch>(operands, geometry_, place)...);
      partial.add_all(values, room);
    }
#pragma unroll 1
    for (; cells > 0; --cells, next = place(1)) {
      partial.add(value_at(kernel, OneCell<Operands, clear>(operands, geometry_, next)...), room);
    }
  }

  /// All the lanes of a warp call it.
  __device__ __forceinline__ void merge_lanes(Partial<Reducer>& partial, Word* room,
                                              unsigned lane) const {
    const unsigned half = (1U << lane_bits_) / 2;
#pragma unroll 1
    for (unsigned distance = half; distance > 0; distance /= 2) {
      const auto other = from_lane_above(partial.local, distance);
      if (lane < distance) partial.merge(other, room);
    }
    if constexpr (Reducer::words() > 1) {
      if (half == 0 || __all_sync(whole_warp, !partial.spilled) != 0) return;
      partial.use(room);
#pragma unroll 1
      for (std::size_t i = 0; i < Reducer::words(); ++i) {
        for (unsigned distance = half; distance > 0; distance /= 2) {
          room[i] += from_lane_above(room[i], distance);
        }
      }
    }
  }

  Geometry geometry_;
  Region region_;
  Results results_;
  Index3 each_{1, 1, 1};  ///< The cells that the lanes of one result take on each axis.
  unsigned lane_bits_ = 0;
  std::int64_t pitch_ = 0;  ///< From one of a lane's cells to the next.
  Tiling tiling_;
};

}  // namespace spillway::detail::cuda
