#pragma once

// Launches that write a mapped array, repeat one, or read one with a reach. Each thread takes a few
// cells that follow each other on axis 0, so its loads are in flight together and its stencils
// share some.

#include "spillway/detail/kernel/direct.hpp"

namespace spillway::detail::cuda {

template <class Operand>
inline constexpr bool reads_neighbours = [] {
  if constexpr (Mapped<Operand>) {
    return reads_neighbours<typename Operand::Unmapped>;
  } else if constexpr (StencilRead<Operand>) {
    return Operand::width(0) * Operand::width(1) * Operand::width(2) > 1;
  } else {
    return false;
  }
}();

/// How many cells into a warp's worth of aligned ones an output starts, and -1 for other operands.
template <class Operand>
int phase_of(const Operand& operand) {
  if constexpr (Mapped<Operand>) {
    return phase_of(operand.inner);
  } else if constexpr (requires { requires Operand::stores; }) {
    return static_cast<int>(reinterpret_cast<std::uintptr_t>(operand.data[0]) /
                            sizeof(typename Operand::Value) % warp_threads);
  } else {
    return -1;
  }
}

template <class... Operands>
inline constexpr int stack_height = [] {
  constexpr int loaded = ((Operands::loads ? Operands::bytes : 0) + ... + 0);
  if ((Operands::bytes + ...) > 64) return 1;
  if ((reads_neighbours<Operands> || ...) || (Operands::bytes + ...) > 32) return 4;
  return loaded > 4 || (Operands::bytes + ...) > 12 ? 8 : 16;
}();

template <int N, int Height>
class Stacks {
 public:
  static constexpr int threads = 256;
  static constexpr std::size_t shared_bytes = 0;
  static constexpr bool stages_tables = false;

  /// With neighbours, a block takes several rows, which then share what L1 has loaded. In long
  /// rows, a warp's stores fill whole sectors.
  template <class... Operands>
  explicit Stacks(const Geometry& geometry, const Operands&... operands)
      : geometry_(geometry), region_(Region::of(geometry, N)) {
    Index3 items = region_.extent;
    if (N > 1 && items[2] >= threads) phase_ = most_of(0, phase_of(operands)...);
    items[2] += phase_;
    items[along] = parts(items[along], std::int64_t{Height} * pace) * pace;
    tiling_ = {items, threads,
               (reads_neighbours<Operands> || ...) && N > 1 ? warp_threads : threads};
  }

  [[nodiscard]] dim3 grid() const { return {tiling_.blocks()}; }
  [[nodiscard]] __device__ unsigned blocks() const { return tiling_.blocks(); }
  [[nodiscard]] __device__ bool has_work() const {
    return tiling_.has(tiling_.item(blockIdx.x, threadIdx.x));
  }

  template <class Kernel, class... Operands>
  __device__ __forceinline__ void run(unsigned block, std::byte* /*shared*/, const Kernel& kernel,
                                      const Operands&... operands) const {
    Index3 step = tiling_.item(block, threadIdx.x);
    if (!tiling_.has(step) || step[2] < phase_) return;
    step[2] -= phase_;
    step[along] += step[along] / pace * pace * (Height - 1);
    const Place first = region_.at(step);
    const auto place = [&](int i) { return region_.moved<along>(first, std::int64_t{i} * pace); };
    const int cells = at_most(parts(region_.extent[along] - step[along], pace), Height);
    const bool clear = cells == Height && (is_clear(operands, first) && ...) &&
                       (is_clear(operands, place(Height - 1)) && ...);
    if (__any_sync(__activemask(), !clear) == 0) {
      return run_batch<Height>(kernel, batch_of<Height>(operands, geometry_, place)...);
    }
#pragma unroll 1
    for (int i = 0; i < cells; ++i) {
      run_cell(kernel, OneCell<Operands, false>(operands, geometry_, place(i))...);
    }
  }

 private:
  static constexpr int along = 3 - N;
  static constexpr int pace = N > 1 ? 1 : threads;  // The lanes of a warp keep to adjacent cells.

  Geometry geometry_;
  Region region_;
  int phase_ = 0;
  Tiling tiling_;
};

}  // namespace spillway::detail::cuda
