#pragma once

// Your own CUDA kernels, cuBLAS or Thrust on each tile.

#include <array>
#include <cstddef>
#include <cstring>
#include <functional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "spillway/detail/host/arguments.hpp"
#include "spillway/future.hpp"
#include "spillway/view.hpp"
#include "spillway/worker.hpp"

namespace spillway {

/// One call of a `for_each_tile` callback.
template <int N>
class Tile : public Worker {
 public:
  Tile(const detail::Piece& piece, const detail::Processor& processor)
      : Worker(processor), piece_(&piece) {}

  /// The cells to compute. Never empty. A cell may lie in the tiles of several ranks.
  [[nodiscard]] Box<N> box() const { return detail::with_axes<N>(piece_->geometry.box); }

  /// The part of `box` to count in accumulators: each cell is owned in exactly one call.
  [[nodiscard]] Box<N> owned() const { return detail::with_axes<N>(piece_->owned); }

  /// The memory that `workspace` asked for, aligned to 256 bytes and not initialised.
  [[nodiscard]] std::span<std::byte> workspace() const {
    return {piece_->workspace, piece_->workspace_bytes};
  }

 private:
  const detail::Piece* piece_;
};

namespace detail {

template <class T>
struct Accumulators {
  std::size_t count;
};

template <class T>
struct AccumulatorOperand {
  std::span<T> values;
  std::size_t count;
};

template <class T>
void point_at(AccumulatorOperand<T>& operand, const Piece& piece) {
  operand.values = {reinterpret_cast<T*>(piece.words), operand.count};
}

template <int N, class T>
std::tuple<AccumulatorOperand<T>> declare(Call& call, const Accumulators<T>& accumulators) {
  if (accumulators.count == 0) throw UsageError('"' + call.name + "\" asks for no accumulators");
  call.words = accumulators.count;
  call.combine = std::is_floating_point_v<T> ? Combine::add_real : Combine::add;
  return {{{}, accumulators.count}};
}

template <int N>
std::tuple<> declare(Call& call, const WorkspaceSize& size) {
  call.workspace = size;
  return {};
}

struct AnyAxis {};

struct WholeLines {
  unsigned axes;
};

template <int N>
std::tuple<> declare(Call& call, const WholeLines& lines) {
  if (!call.fills_edges || lines.axes >> N != 0) {
    throw UsageError('"' + call.name +
                     "\": whole_lines is for for_each_tile, and for axes that its arrays have");
  }
  call.whole_axes |= lines.axes;
  call.any_axis = true;
  return {};
}

struct PastFaces {
  bool allowed;
};

template <int N>
std::tuple<> declare(Call& call, const PastFaces& permission) {
  call.past_faces = permission.allowed;
  return {};
}

template <int N>
std::tuple<> declare(Call& call, const AnyAxis& /*permission*/) {
  call.any_axis = true;
  return {};
}

template <int N, class Arrays>
auto declare(Call& call, const GhostedAccess<Arrays>& access) {
  if (!call.fills_edges || access.depth < 0 || access.depth > max_reach) {
    throw UsageError('"' + call.name + "\": ghosted is for for_each_tile, with a depth of 0 to 32");
  }
  using F = Field<Arrays>;
  CellOperand<typename F::Value, F::count, F::list, Mode::update> operand{};
  operand.first = std::get<0>(declare<N>(call, read(*access.arrays, box<0>, access.edges))).first;
  for (int k = operand.first; k < operand.first + F::count; ++k) {
    Stencil stencil = call.arrays[k].stencil.value_or(Stencil{});
    for (int axis = 0; axis < N; ++axis) {
      stencil.reach.below[axis] = stencil.reach.above[axis] = access.depth;
    }
    call.arrays[k].stencil = stencil;
  }
  return std::make_tuple(operand);
}

template <int N, bool List, class T, int Count>
auto views_of(T* const (&data)[Count], const Geometry& geometry) {
  std::array<View<T, N>, Count> views;
  for (int k = 0; k < Count; ++k) {
    views[k] = {data[k], with_axes<N>(geometry.box.lo, 0), with_axes<N>(geometry.stride, 0)};
  }
  if constexpr (List) {
    return views;
  } else {
    return views[0];
  }
}

template <int N, class T, int Count, bool List, Mode M>
auto tile_argument(const CellOperand<T, Count, List, M>& operand, const Geometry& geometry) {
  return views_of<N, List>(operand.data, geometry);
}

template <int N, class T, int Count, bool List, class ReachType, bool Constants>
auto tile_argument(const StencilOperand<T, N, Count, List, ReachType, Constants>& operand,
                   const Geometry& geometry) {
  return views_of<N, List>(operand.data, geometry);
}

template <int N, class T>
std::span<const T> tile_argument(const TableOperand<T>& table, const Geometry& /*geometry*/) {
  return {table.data, table.size};
}

template <int N, class T>
std::span<T> tile_argument(const AccumulatorOperand<T>& operand, const Geometry& /*geometry*/) {
  return operand.values;
}

/// The type of the accumulators among `Arguments`, or void.
template <class... Arguments>
struct Accumulated {
  using type = void;
};
template <class First, class... Rest>
struct Accumulated<First, Rest...> : Accumulated<Rest...> {};
template <class T, class... Rest>
struct Accumulated<Accumulators<T>, Rest...> {
  static_assert(std::is_void_v<typename Accumulated<Rest...>::type>,
                "A launch has one set of accumulators.");
  using type = T;
};

}  // namespace detail

/// Reads like `read(arrays, box<depth>, edges)`, for boundaries that no edge rule describes. The
/// views are not const: the callback may overwrite the cells beyond faces that are not periodic,
/// which are filled afresh for each call. It may do the same to cells that the program uses only as
/// ghosts, such as those inside a solid body. Any other reader of the arrays then finds either
/// their old or their new contents, so each launch must make all such ghosts that it reads.
template <class Arrays>
[[nodiscard]] detail::GhostedAccess<Arrays> ghosted(const Arrays& arrays, int depth,
                                                    const Edges<detail::ValueOf<Arrays>>& edges) {
  return {&arrays, depth, edges};
}

/// Asks for `Tile::workspace`, inside the device budget: `bytes_per_cell` for each cell of the tile
/// grown by `margin` cells on every side, and `fixed_bytes` more.
[[nodiscard]] inline detail::WorkspaceSize workspace(std::size_t bytes_per_cell, int margin = 0,
                                                     std::size_t fixed_bytes = 0) {
  return {bytes_per_cell, margin, fixed_bytes};
}

/// Lets `for_each_tile` cut its tiles along axis 1 instead of axis 0, so that arrays whose planes
/// are too large for the device can stream. It gives the callback no argument.
inline constexpr detail::AnyAxis any_axis{};

/// Promises the callback that each tile spans the launch's box on these axes, as an FFT needs.
/// Tiles are cut along any others. If one of the axes is cut between ranks, the arrays move to a
/// layout that keeps it whole, and back. It gives the callback no argument.
template <int... Axes>
inline constexpr detail::WholeLines whole_lines{detail::axis_bits<Axes...>()};

/// Lets the box of a tile go on past the array's periodic faces, to positions below 0 or above the
/// extent. Where a rank recomputes cells from across such a face, that spares many thin tiles.
[[nodiscard]] constexpr detail::PastFaces past_faces(bool allowed = true) { return {allowed}; }

/// The callback gets a `std::span<T>` in the device's memory to add to. It starts as zeros and is
/// shared by all of a rank's tiles. Sums of doubles depend on the order of addition.
template <class T>
[[nodiscard]] detail::Accumulators<T> accumulators(std::size_t count) {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) == 8,
                "Accumulators are doubles or 64-bit integers.");
  return {count};
}

/// `for_each_tile(name, [box,] accesses..., callback)` calls `callback(tile, arguments...)` later,
/// for tiles that cover the box. Each array is a `View`, valid on the tile grown by its reach, with
/// the cells beyond the array's faces filled in. The callback must assign all the tile's cells of
/// a `write`. With `accumulators`, returns a future of their sums over all ranks.
template <class... Arguments>
auto for_each_tile(std::string_view name, const Arguments&... arguments) {
  static_assert(!(std::is_same_v<Arguments, detail::PositionAccess> || ...),
                "A tile has no one position; use tile.box().");
  static_assert(!(detail::is_mapped<Arguments> || ...),
                "The views of a tile have one origin and one set of strides, so it takes no "
                "mapping. Make an array of that shape with map first.");
  constexpr int axes = detail::axes_of<Arguments...>();
  using Sum = typename detail::Accumulated<Arguments...>::type;
  static_assert(!std::is_void_v<Sum> || (detail::is_output<Arguments> || ...),
                "for_each_tile needs a write, an update or accumulators.");
  detail::Call call;
  call.name = name;
  call.fills_edges = true;
  call.runs_on_gpu = true;
  const auto operands = detail::declare_all<axes>(call, arguments...);
  call.run = [operands, callback = detail::kernel_of(arguments...)](
                 const detail::Piece& piece, const detail::Processor& processor) {
    detail::with_bound(operands, piece, [&](const auto&... bound) {
      callback(Tile<axes>(piece, processor), detail::tile_argument<axes>(bound, piece.geometry)...);
    });
  };
  [[maybe_unused]] detail::Promise promise = detail::record(std::move(call));
  if constexpr (!std::is_void_v<Sum>) {
    return Future<std::vector<Sum>>(std::move(promise), [](const std::vector<detail::Word>& words) {
      std::vector<Sum> sums(words.size());
      std::memcpy(sums.data(), words.data(), words.size() * sizeof(Sum));
      return sums;
    });
  }
}

/// \cond
// This only turns a mistake into a sentence.
template <class... Rest>
auto for_each_tile(std::string_view /*name*/, detail::InBraces /*braces*/,
                   const Rest&... /*rest*/) {
  detail::refuse_braces<Rest...>();
}
/// \endcond

}  // namespace spillway
