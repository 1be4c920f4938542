#pragma once

// Operands whose cells are not those at the launch's positions. Each has strides of its own.

#include "spillway/detail/kernel/operands.hpp"

namespace spillway::detail {

/// For each axis of an array, how many cells it moves on for each position of a launch. A negative
/// number says for how many positions it stays at each cell.
template <int Step0, int Step1 = Step0, int Step2 = Step1>
struct Steps {
  SPILLWAY_HOST_DEVICE static constexpr int of(int axis) {
    if (axis == 0) return Step0;
    return axis == 1 ? Step1 : Step2;
  }
};

/// For each axis of an array, the axis of the launch that it follows. One that the launch lacks
/// has only the position 0.
template <int Axis0 = 0, int Axis1 = 1, int Axis2 = 2>
using Followed = Steps<Axis0, Axis1, Axis2>;

/// `Inner` is a cell or a stencil operand of an array with `M` axes, in a launch with `N`.
template <class Inner, int M, int N, class Step, class Axes>
struct MappedOperand {
  using Unmapped = Inner;
  static constexpr int own_axes = M;
  static constexpr std::size_t cell_bytes = 0;  // Drivers move none of it in packs.
  static constexpr std::size_t bytes = Inner::bytes;
  static constexpr bool loads = Inner::loads;
  static constexpr bool repeats = least_of(Step::of(0), Step::of(1), Step::of(2)) < 0;

  Inner inner;
  Geometry geometry;  ///< Its box starts at the cell that `inner` points to.
  Index3 corner;

  /// Positions are never negative.
  SPILLWAY_HOST_DEVICE static constexpr std::int64_t scaled(int axis, std::int64_t position) {
    const int step = Step::of(axis);
    if (step > 0) return position * step;
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(position) / -step);
  }

  /// The first position that `scaled` takes to `cell` or beyond.
  static constexpr std::int64_t unscaled(int axis, std::int64_t cell) {
    const int step = Step::of(axis);
    return step > 0 ? (cell + step - 1) / step : cell * -step;
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE Index3 cell_at(const Index<N>& position) const {
    Index3 cell;
    SPILLWAY_UNROLL
    for (int axis = 0; axis < M; ++axis) {
      cell[axis] =
          corner[axis] + (Axes::of(axis) < N ? scaled(axis, position[Axes::of(axis) % N]) : 0);
    }
    return cell;
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE std::int64_t offset_of(const Index3& cell) const {
    std::int64_t offset = cell[M - 1] - geometry.box.lo[M - 1];
    SPILLWAY_UNROLL
    for (int axis = 0; axis < M - 1; ++axis) {
      offset += (cell[axis] - geometry.box.lo[axis]) * geometry.stride[axis];
    }
    return offset;
  }
};

template <class Operand>
concept Mapped = requires { typename Operand::Unmapped; };

/// Every driver can feed a kernel these, as it does a position.
template <class Operand>
concept MappedRead = Mapped<Operand> && !Operand::Unmapped::stores;

template <class Operand>
concept ReadsAround = StencilRead<Operand> || StencilRead<typename Operand::Unmapped>;

}  // namespace spillway::detail
