#pragma once

// Runs a kernel over a box on the CPU: rows are shared among the threads, and the part of a row
// that is clear of the edges runs in a loop that the compiler vectorises.

#include <cstdint>

#include "spillway/detail/host/cpu_rows.hpp"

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

namespace spillway::detail {

/// The host's side of a kernel that is compiled for a GPU alone.
struct NoCpuSide {};

template <class Host>
inline constexpr bool has_cpu_side = !std::is_same_v<Host, NoCpuSide>;

}  // namespace spillway::detail

namespace spillway::detail::cpu {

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
[[gnu::noinline]] void run_part(const Box3& part, const Piece& piece, const Kernel& kernel,
                                const Operands&... operands) {
  constexpr int last = N - 1;
  const int bits = vector_bits();
  const std::int64_t origin = piece.geometry.box.lo[last];
  const Clearing range{part.lo[last] - origin, part.hi[last] - origin};
  Box3 starts = part;
  starts.lo[last] = origin;
  starts.hi[last] = origin + 1;
  [&](const PartOf<Operands>&... in_part) {
    for (std::int64_t i = starts.lo[0]; i < starts.hi[0]; ++i) {
      for (std::int64_t j = starts.lo[1]; j < starts.hi[1]; ++j) {
        const Index3 first{i, j, starts.lo[2]};
        run_row<Independent>(range, bits, kernel, Row<Operands, N>(in_part, first)...);
      }
    }
  }(PartOf<Operands>(operands, piece, part)...);
}

template <int N, class Kernel, class... Operands>
void run_cells(const Piece& piece, ThreadPool& threads, const Kernel& kernel,
               const Operands&... operands) {
  const Parts parts(piece.geometry.box, thread_count(threads));
  parallel_for(threads, parts.size(), [&](std::int64_t part) {
    run_part<N, true>(parts[part], piece, kernel, operands...);
  });
}

}  // namespace spillway::detail::cpu
