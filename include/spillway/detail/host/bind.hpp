#pragma once

// `point_at` aims a copy of an operand at one piece of its launch.

#include <tuple>

#include "spillway/detail/host/call.hpp"
#include "spillway/detail/kernel/mapped.hpp"

namespace spillway::detail {

template <class T, int Count, bool List, Mode M>
void point_at(CellOperand<T, Count, List, M>& operand, const Piece& piece) {
  for (int k = 0; k < Count; ++k) {
    operand.data[k] = reinterpret_cast<T*>(piece.arrays[operand.first + k].data);
  }
}

template <StencilRead Operand>
void point_at(Operand& operand, const Piece& piece) {
  const Located* arrays = &piece.arrays[operand.first];
  for (int k = 0; k < Operand::count; ++k) {
    operand.data[k] = reinterpret_cast<const typename Operand::Value*>(arrays[k].data);
  }
  operand.extent = arrays->extent;
  operand.stray = piece.stray;
  for (int axis = 0; axis < 3; ++axis) operand.rules[axis] = arrays->rules[axis];
}

template <Mapped Operand>
void point_at(Operand& operand, const Piece& piece) {
  point_at(operand.inner, piece);
  operand.geometry = piece.arrays[operand.inner.first].geometry;
}

template <int N>
void point_at(PositionOperand<N>& /*operand*/, const Piece& /*piece*/) {}

template <class T>
void point_at(TableOperand<T>& operand, const Piece& piece) {
  operand.data = reinterpret_cast<const T*>(piece.tables[operand.slot]);
}

/// Calls `use` with copies of `operands` that point at `piece`.
template <class... Operands, class Use>
void with_bound(std::tuple<Operands...> operands, const Piece& piece, const Use& use) {
  std::apply(
      [&](Operands&... operand) {
        (point_at(operand, piece), ...);
        use(operand...);
      },
      operands);
}

}  // namespace spillway::detail
