#pragma once

// A launch's operands as the CPU's loops see them: in one part of a piece, and along one row.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "spillway/detail/host/call.hpp"
#include "spillway/detail/kernel/mapped.hpp"

namespace spillway::detail::cpu {

/// An operand in one part of a piece, from which its rows are made.
template <class Operand>
struct InPart {
  const Operand& operand;
  Geometry geometry;
  std::optional<Interim> interim;

  InPart(const Operand& whole, const Piece& piece, const Box3& /*part*/)
      : operand(whole), geometry(piece.geometry) {
    if constexpr (Operand::cell_bytes > 0) interim = piece.arrays[whole.first].interim;
    if (interim) geometry.stride = interim->stride;
  }
};

/// With constant edges, it also has a row of each constant that is needed. Rows at such a face can
/// then be read like any others.
template <class Operand>
  requires(Operand::has_constants && Operand::axes > 1)
struct WithConstants : InPart<Operand> {
  using T = typename Operand::Value;
  static constexpr int last = Operand::axes - 1;

  WithConstants(const Operand& whole, const Piece& piece, const Box3& part)
      : InPart<Operand>(whole, piece, part),
        first_(part.lo[last] - piece.geometry.box.lo[last] - Operand::below(last)),
        cells_(part.extent(last) + Operand::width(last) - 1) {}

  /// For the constant that `fold` has named on `axis`. It is indexed as an array's row is.
  [[nodiscard]] const T* row_of(int axis, std::int64_t constant) const {
    const int side = constant == low_constant ? 0 : 1;
    std::vector<Held>& row = rows_[axis][side];
    if (row.empty()) row.assign(cells_, {this->operand.constants[axis][side]});
    return &row[0].value - first_;
  }

 private:
  struct Held {  // A vector of `bool` has no cells to point to.
    T value;
  };

  std::int64_t first_;
  std::int64_t cells_;
  mutable std::vector<Held> rows_[last][2];
};

template <class Operand>
struct PartFor {
  using type = InPart<Operand>;
};
template <class Operand>
  requires(Operand::has_constants && Operand::axes > 1)
struct PartFor<Operand> {
  using type = WithConstants<Operand>;
};
template <class Operand>
using PartOf = typename PartFor<Operand>::type;

template <class Inner, int M, int N, class Step, class Axes>
struct InPart<MappedOperand<Inner, M, N, Step, Axes>> {
  using Operand = MappedOperand<Inner, M, N, Step, Axes>;
  const Operand& operand;
  PartOf<Inner> inner;

  InPart(const Operand& whole, const Piece& piece, const Box3& part)
      : operand(whole), inner(whole.inner, own_piece(piece), own_part(part)) {}

 private:
  [[nodiscard]] Piece own_piece(Piece piece) const {
    piece.geometry = operand.geometry;
    return piece;
  }

  [[nodiscard]] Box3 own_part(const Box3& part) const {
    const Index3 last =
        operand.cell_at(with_axes<N>(Index3{part.hi[0] - 1, part.hi[1] - 1, part.hi[2] - 1}, 0));
    return {operand.cell_at(with_axes<N>(part.lo, 0)), {last[0] + 1, last[1] + 1, last[2] + 1}};
  }
};

/// An operand along one row, the last axis. `x` counts from the box's first cell in that row.
/// `Row::Cell<Clear>` holds the kernel's argument; `Clear` promises that no edge rule applies,
/// and that nothing is checked.
template <class Operand, int N>
struct Row;

/// The range of `x` in which a row needs no edge rule.
struct Clearing {
  std::int64_t begin;
  std::int64_t end;
};

template <class T, int Count, bool List, Mode M, int N>
struct Row<CellOperand<T, Count, List, M>, N> {
  using Operand = CellOperand<T, Count, List, M>;
  Operand operand;
  std::int64_t start;

  Row(const InPart<Operand>& part, const Index3& first)
      : operand(part.operand), start(part.geometry.offset(first)) {}
  void narrow(Clearing& /*clearing*/) const {}

  template <bool Clear>
  struct Cell {
    const Row* row;
    std::int64_t x;
    typename Operand::Values values;

    Cell(const Row& along, std::int64_t at) : row(&along), x(at) {
      row->operand.load(values, row->start + x);
    }
    typename Operand::Argument argument() { return values; }
    void store() const { row->operand.store(values, row->start + x); }
  };
};

template <class T, int Count, bool List, class ReachType, bool Constants, int N>
struct Row<StencilOperand<T, N, Count, List, ReachType, Constants>, N> {
  using Operand = StencilOperand<T, N, Count, List, ReachType, Constants>;
  static constexpr int last = N - 1;
  Operand operand;
  Geometry geometry;
  Index3 start;
  std::int64_t terms0[Operand::width(0)] = {};
  std::int64_t terms1[Operand::width(1)] = {};

  // With constants, each row that the kernel reads has a pointer.
  static constexpr bool has_lines = Constants && N > 1;
  static constexpr int width0 = Operand::width(0);
  static constexpr int width1 = N > 2 ? Operand::width(1) : 1;
  const T* lines[has_lines ? Count : 1]
                [has_lines ? (Operand::corners ? width0 * width1 : width0 + width1) : 1] = {};

  SPILLWAY_HOST_DEVICE static constexpr int line_of(int d0, int d1) {
    const int j0 = Operand::below(0) + d0;
    const int j1 = N > 2 ? Operand::below(1) + d1 : 0;
    if (Operand::corners) return j0 * width1 + j1;
    return d1 == 0 ? j0 : width0 + j1;
  }

  Row(const PartOf<Operand>& part, const Index3& first)
      : operand(part.operand), geometry(part.geometry), start(first) {
    if constexpr (N > 1) operand.template terms<0>(geometry, first[0], terms0);
    if constexpr (N > 2) operand.template terms<1>(geometry, first[1], terms1);
    if (N > 1 && part.interim) {
      for (std::int64_t& term : terms0)
        term = is_constant(term) ? term : part.interim->wrapped(term);
    }
    if constexpr (has_lines) {
      constexpr int below1 = N > 2 ? Operand::below(1) : 0;
      for (int j0 = 0; j0 < width0; ++j0) {
        const bool across = Operand::corners || j0 == Operand::below(0);
        for (int j1 = across ? 0 : below1; j1 < (across ? width1 : below1 + 1); ++j1) {
          point_line(part, line_of(j0 - Operand::below(0), j1 - below1), terms0[j0], terms1[j1]);
        }
      }
    }
  }

  void point_line(const PartOf<Operand>& part, int line, std::int64_t term0, std::int64_t term1) {
    for (int k = 0; k < Count; ++k) {
      if (N > 2 && is_constant(term1)) {
        lines[k][line] = part.row_of(last - 1, term1);
      } else {
        lines[k][line] =
            is_constant(term0) ? part.row_of(0, term0) : operand.data[k] + term0 + term1;
      }
    }
  }

  void narrow(Clearing& clearing) const {
    if (operand.stray != nullptr) {
      clearing.end = clearing.begin;
    } else if (operand.rules[last].low != Rule::open) {
      const std::int64_t lo = geometry.box.lo[last];
      clearing.begin = std::max(clearing.begin, Operand::below(last) - lo);
      clearing.end = std::min(clearing.end, operand.extent[last] - Operand::above(last) - lo);
    }
  }

  /// The cell at `index` past an end of the row. It stands apart, so that the other reads of a cell
  /// near an end are small enough to be inlined.
  [[nodiscard, gnu::noinline]] SPILLWAY_HOST_DEVICE T beyond(int component, std::int64_t term0,
                                                             std::int64_t term1,
                                                             std::int64_t index) const {
    std::int64_t term[3] = {term0, term1, 0};
    term[last] = operand.template term<last>(geometry, index);
    return operand.fetch(component, term[0], term[1], term[2]);
  }

  template <bool Clear>
  struct Cell {
    const Row* row;
    std::int64_t x;

    Cell(const Row& along, std::int64_t at) : row(&along), x(at) {}
    [[nodiscard]] auto argument() const { return Operand::argument(*this, 0); }
    void store() const {}

    [[nodiscard, gnu::always_inline]] SPILLWAY_HOST_DEVICE T neighbour(int component, int /*cell*/,
                                                                       int d0, int d1,
                                                                       int d2) const {
      if constexpr (!Clear) {
        Index3 cell = row->start;
        cell[last] += x;
        row->operand.confine(component, cell, d0, d1, d2);
      }
      const int along[3] = {d0, d1, d2};
      std::int64_t term[2] = {};
      if constexpr (N > 1) term[0] = row->terms0[Operand::below(0) + d0];
      if constexpr (N > 2) term[1] = row->terms1[Operand::below(1) + d1];
      if constexpr (!Clear) {
        const std::int64_t index = row->geometry.box.lo[last] + x + along[last];
        if (index < 0 || index >= row->operand.extent[last]) {
          return row->beyond(component, term[0], term[1], index);
        }
      }
      if constexpr (has_lines) {
        return row->lines[component][line_of(d0, N > 2 ? d1 : 0)][x + along[last]];
      } else {
        return (row->operand.data[component] + (term[0] + term[1]))[x + along[last]];
      }
    }
  };
};

template <class Inner, int M, class Step, class Axes, int N>
struct Row<MappedOperand<Inner, M, N, Step, Axes>, N> {
  using Operand = MappedOperand<Inner, M, N, Step, Axes>;

  /// The array's axis that follows the row, or else `M`.
  static constexpr int axis = [] {
    int own = 0;
    while (own < M && Axes::of(own) != N - 1) ++own;
    return own;
  }();

  Row<Inner, M> inner;
  std::int64_t origin;
  std::int64_t stride;

  Row(const InPart<Operand>& part, const Index3& first)
      : inner(part.inner, part.operand.cell_at(with_axes<N>(first, 0))),
        origin(first[N - 1]),
        stride(part.operand.geometry.stride[axis % M]) {}

  /// What the row's `x` is in the array's own.
  [[nodiscard]] std::int64_t own(std::int64_t x) const {
    if (axis == M) return 0;
    const std::int64_t cells = Operand::scaled(axis, origin + x) - Operand::scaled(axis, origin);
    return axis == M - 1 ? cells : cells * stride;
  }

  void narrow(Clearing& clearing) const {
    if (!StencilRead<Inner> || clearing.end <= clearing.begin) return;
    Clearing cells{own(clearing.begin), own(clearing.end - 1) + 1};
    inner.narrow(cells);
    const auto position = [this](std::int64_t cell) {
      return Operand::unscaled(axis, Operand::scaled(axis, origin) + cell) - origin;
    };
    clearing.begin = std::max(clearing.begin, position(cells.begin));
    clearing.end =
        cells.end > cells.begin ? std::min(clearing.end, position(cells.end)) : clearing.begin;
  }

  template <bool Clear>
  struct Cell : Row<Inner, M>::template Cell<Clear> {
    using Own = typename Row<Inner, M>::template Cell<Clear>;
    Cell(const Row& along, std::int64_t at) : Own(along.inner, along.own(at)) {}
  };
};

template <int N>
struct Row<PositionOperand<N>, N> {
  Index<N> first;

  Row(const InPart<PositionOperand<N>>& /*part*/, const Index3& cell)
      : first(with_axes<N>(cell, 0)) {}
  void narrow(Clearing& /*clearing*/) const {}

  template <bool Clear>
  struct Cell {
    Index<N> index;

    Cell(const Row& row, std::int64_t x) : index(row.first) { index[N - 1] += x; }
    [[nodiscard]] Index<N> argument() const { return index; }
    void store() const {}
  };
};

template <class T, int N>
struct Row<TableOperand<T>, N> {
  std::span<const T> values;

  Row(const InPart<TableOperand<T>>& part, const Index3& /*first*/)
      : values(part.operand.data, part.operand.size) {}
  void narrow(Clearing& /*clearing*/) const {}

  template <bool Clear>
  struct Cell {
    std::span<const T> values;

    Cell(const Row& row, std::int64_t /*x*/) : values(row.values) {}
    [[nodiscard]] std::span<const T> argument() const { return values; }
    void store() const {}
  };
};

/// The type that a kernel is called with for `Operand`.
template <class Operand, int N>
using ArgumentOf =
    decltype(std::declval<typename Row<Operand, N>::template Cell<true>&>().argument());

}  // namespace spillway::detail::cpu
