#pragma once

// Runs a kernel over a box on the CPU: rows are shared among the threads, and the part of a row
// that is clear of the edges runs in a loop that the compiler vectorises.

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "spillway/detail/host/call.hpp"
#include "spillway/detail/kernel/operands.hpp"

#if defined(__clang__)
#define SPILLWAY_INDEPENDENT_ITERATIONS
#elif defined(__CUDA_ARCH__)
#define SPILLWAY_INDEPENDENT_ITERATIONS
#else
#define SPILLWAY_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

#if defined(__x86_64__) && !defined(__CUDA_ARCH__) && !defined(SPILLWAY_NO_WIDE_VECTORS)
#define SPILLWAY_WIDE_VECTORS 1
#else
#define SPILLWAY_WIDE_VECTORS 0
#endif

namespace spillway::detail::cpu {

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

  Row(const Operand& cells, const Geometry& geometry, const Index3& first)
      : operand(cells), start(geometry.offset(first)) {}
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

  Row(const Operand& stencil, const Geometry& cells, const Index3& first)
      : operand(stencil), geometry(cells), start(first) {
    if constexpr (N > 1) operand.template terms<0>(geometry, first[0], terms0);
    if constexpr (N > 2) operand.template terms<1>(geometry, first[1], terms1);
  }

  void narrow(Clearing& clearing) const {
    if (operand.stray != nullptr || (Constants && (std::ranges::any_of(terms0, is_constant) ||
                                                   std::ranges::any_of(terms1, is_constant)))) {
      clearing.end = clearing.begin;
    } else if (operand.rules[last].low != Rule::open) {
      const std::int64_t lo = geometry.box.lo[last];
      clearing.begin = std::max(clearing.begin, Operand::below(last) - lo);
      clearing.end = std::min(clearing.end, operand.extent[last] - Operand::above(last) - lo);
    }
  }

  template <bool Clear>
  struct Cell {
    const Row* row;
    std::int64_t x;

    Cell(const Row& along, std::int64_t at) : row(&along), x(at) {}
    [[nodiscard]] auto argument() const { return Operand::argument(*this, 0); }
    void store() const {}

    [[nodiscard]] SPILLWAY_HOST_DEVICE T neighbour(int component, int /*cell*/, int d0, int d1,
                                                   int d2) const {
      if constexpr (!Clear) {
        Index3 cell = row->start;
        cell[last] += x;
        row->operand.confine(component, cell, d0, d1, d2);
      }
      const int along[3] = {d0, d1, d2};
      std::int64_t term[3] = {};
      if constexpr (N > 1) term[0] = row->terms0[Operand::below(0) + d0];
      if constexpr (N > 2) term[1] = row->terms1[Operand::below(1) + d1];
      if constexpr (Clear) {
        return (row->operand.data[component] + (term[0] + term[1]))[x + along[last]];
      } else {
        const std::int64_t index = row->geometry.box.lo[last] + x + along[last];
        term[last] = row->operand.template term<last>(row->geometry, index);
        return row->operand.fetch(component, term[0], term[1], term[2]);
      }
    }
  };
};

template <int N>
struct Row<PositionOperand<N>, N> {
  Index<N> first;

  Row(const PositionOperand<N>& /*operand*/, const Geometry& /*geometry*/, const Index3& cell)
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

  Row(const TableOperand<T>& table, const Geometry& /*geometry*/, const Index3& /*first*/)
      : values(table.data, table.size) {}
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

template <class Kernel, class... Cells>
void run_cell(const Kernel& kernel, Cells&&... cells) {
  kernel(cells.argument()...);
  (cells.store(), ...);
}

// The kernel and the rows come by value: the compiler then knows that no store changes them.
// NOLINTBEGIN(performance-unnecessary-value-param)
template <class Kernel, class... Rows>
void run_clear(Clearing range, const Kernel kernel, const Rows... rows) {
  SPILLWAY_INDEPENDENT_ITERATIONS
  for (std::int64_t x = range.begin; x < range.end; ++x) {
    run_cell(kernel, typename Rows::template Cell<true>(rows, x)...);
  }
}
// NOLINTEND(performance-unnecessary-value-param)

template <class... Arguments>
[[gnu::flatten]] void run_clear_baseline(const Arguments&... arguments) {
  run_clear(arguments...);
}

#if SPILLWAY_WIDE_VECTORS
template <class... Arguments>
[[gnu::flatten, gnu::target("avx2,fma")]] void run_clear_avx2(const Arguments&... arguments) {
  run_clear(arguments...);
}

template <class... Arguments>
[[gnu::flatten, gnu::target("avx512f,avx512dq,avx512vl,avx512bw,fma")]] void run_clear_avx512(
    const Arguments&... arguments) {
  run_clear(arguments...);
}
#endif

/// The widest vectors of this processor: 512, 256, or 0 for the build's baseline.
[[nodiscard]] int vector_bits();

/// `Independent` says that the kernel carries nothing from one cell to the next.
template <bool Independent, class Kernel, class... Rows>
void run_row(Clearing range, [[maybe_unused]] int bits, const Kernel& kernel, const Rows&... rows) {
  Clearing clear = range;
  (rows.narrow(clear), ...);
  if (clear.end <= clear.begin) clear = {range.end, range.end};
  for (const Clearing part : {Clearing{range.begin, clear.begin}, Clearing{clear.end, range.end}}) {
    for (std::int64_t x = part.begin; x < part.end; ++x) {
      run_cell(kernel, typename Rows::template Cell<false>(rows, x)...);
    }
  }
  if constexpr (Independent) {
#if SPILLWAY_WIDE_VECTORS
    if (bits == 512) return run_clear_avx512(clear, kernel, rows...);
    if (bits == 256) return run_clear_avx2(clear, kernel, rows...);
#endif
    run_clear_baseline(clear, kernel, rows...);
  } else {
    for (std::int64_t x = clear.begin; x < clear.end; ++x) {
      run_cell(kernel, typename Rows::template Cell<true>(rows, x)...);
    }
  }
}

/// A box cut into parts for the threads, each small enough across axis 0 that the planes which a
/// stencil reads again are still in cache.
class Parts {
 public:
  Parts(const Box3& box, int threads);
  [[nodiscard]] std::int64_t size() const { return count_[0] * count_[1] * count_[2]; }
  [[nodiscard]] Box3 operator[](std::int64_t part) const;

 private:
  Box3 box_;
  Index3 count_;
};

template <int N, bool Independent, class Kernel, class... Operands>
void run_part(const Box3& part, const Geometry& geometry, const Kernel& kernel,
              const Operands&... operands) {
  constexpr int last = N - 1;
  const int bits = vector_bits();
  const std::int64_t origin = geometry.box.lo[last];
  const Clearing range{part.lo[last] - origin, part.hi[last] - origin};
  Box3 starts = part;
  starts.lo[last] = origin;
  starts.hi[last] = origin + 1;
  for (std::int64_t i = starts.lo[0]; i < starts.hi[0]; ++i) {
    for (std::int64_t j = starts.lo[1]; j < starts.hi[1]; ++j) {
      const Index3 first{i, j, starts.lo[2]};
      run_row<Independent>(range, bits, kernel, Row<Operands, N>(operands, geometry, first)...);
    }
  }
}

template <int N, class Kernel, class... Operands>
void run_cells(const Geometry& geometry, ThreadPool& threads, const Kernel& kernel,
               const Operands&... operands) {
  const Parts parts(geometry.box, thread_count(threads));
  parallel_for(threads, parts.size(), [&](std::int64_t part) {
    run_part<N, true>(parts[part], geometry, kernel, operands...);
  });
}

}  // namespace spillway::detail::cpu
