#pragma once

// Your own reductions along axes, for results of several numbers or in an order that you choose.

#include <bit>
#include <string_view>
#include <utility>

#include "spillway/reduce_over.hpp"
#include "spillway/tile.hpp"

namespace spillway {

/// The results of one tile's lines, in the device's memory. Any cell of a line finds its result.
template <class Result, int N>
struct LineResults {
  Result* data;
  Index<N> origin;
  Index<N> stride;  ///< 0 on the reduced axes.

  SPILLWAY_HOST_DEVICE Result& operator[](const Index<N>& cell) const {
    std::int64_t offset = 0;
    for (int axis = 0; axis < N; ++axis) offset += (cell[axis] - origin[axis]) * stride[axis];
    return data[offset];
  }
};

/// `reduce_lines<Result>(name, over<...>, [box,] reads..., callback)` gives an array of the other
/// axes. As with `for_each_tile` and `whole_lines`, `callback(tile, results, arguments...)` gets
/// tiles that span the box on the reduced axes. It must assign the `Result` of each of their lines,
/// through the `LineResults`.
template <class Result, unsigned Bits, class... Arguments>
[[nodiscard]] auto reduce_lines(std::string_view name, const detail::Over<Bits>& /*axes*/,
                                const Arguments&... arguments) {
  constexpr int axes = detail::axes_of<Arguments...>();
  static_assert(Bits < (1U << axes) - 1, "over names some of the arrays' axes, but not all.");
  static_assert(!((detail::is_output<Arguments> || detail::is_mapped<Arguments>) || ...),
                "reduce_lines only reads, and takes no mapping.");
  detail::Call call;
  call.name = name;
  call.fills_edges = call.runs_on_gpu = call.any_axis = true;
  const auto operands = detail::declare_all<axes>(call, arguments...);
  call.run = [operands, callback = detail::kernel_of(arguments...)](
                 const detail::Piece& piece, const detail::Processor& processor) {
    const Tile<axes> tile(piece, processor);
    const auto place = detail::results_of<axes, Bits, Result>(piece);
    const LineResults<Result, axes> results{place.cells, tile.box().lo,
                                            detail::with_axes<axes>(place.stride, 0)};
    detail::with_bound(operands, piece, [&](const auto&... bound) {
      callback(tile, results, detail::tile_argument<axes>(bound, piece.geometry)...);
    });
  };
  return Array<Result, axes - std::popcount(Bits)>(
      detail::record_reduction_over(std::move(call), {.axes = Bits, .cell_bytes = sizeof(Result)}));
}

}  // namespace spillway
