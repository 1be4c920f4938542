#pragma once

// Puts the kernels for one piece of a launch on a CUDA stream. Nothing here waits.

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "spillway/detail/host/drivers.hpp"
#include "spillway/detail/kernel/reduce.hpp"
#include "spillway/detail/kernel/sweep.hpp"

namespace spillway::detail::cuda {

/// A kernel must ask for more shared memory than this.
inline constexpr std::size_t usual_shared_bytes = 48 * 1024;

/// A block that copies tables stays for up to so many shares, while that leaves enough blocks on
/// each multiprocessor.
inline constexpr unsigned most_shares_with_tables = 8;
inline constexpr unsigned enough_blocks_with_tables = 64;

/// Each block of a reduction ends by adding to the total, so there are only so many for each
/// multiprocessor.
inline constexpr unsigned most_reducing_blocks = 48;

// `Entry` names a kernel. Without nvcc, whoever compiles the kernels defines these two.

template <class Entry, class... Arguments>
void launch(dim3 grid, int threads, std::size_t shared_bytes, const Processor& processor,
            const Arguments&... arguments);

template <class Entry>
FusedCode inspect();

#ifdef __CUDACC__
template <class... Arguments>
void launch_function(void (*function)(Arguments...), dim3 grid, int threads,
                     std::size_t shared_bytes, const Processor& processor,
                     const std::type_identity_t<Arguments>&... arguments) {
  if (shared_bytes > usual_shared_bytes) {  // The same limit each time, since threads share it.
    cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                         static_cast<int>(processor.shared_bytes));
  }
  function<<<grid, threads, shared_bytes, processor.stream>>>(arguments...);
}

template <class Entry, class... Arguments>
void launch(dim3 grid, int threads, std::size_t shared_bytes, const Processor& processor,
            const Arguments&... arguments) {
  launch_function(Entry::function, grid, threads, shared_bytes, processor, arguments...);
}

template <class Entry>
FusedCode inspect() {
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, Entry::function);
  // If the card cannot run this file's code, the first plain launch will say so.
  if (cudaGetLastError() != cudaSuccess) return {};
  return {attributes.ptxVersion, attributes.localSizeBytes};
}
#endif

template <class Driver, class Kernel, class... Operands>
void launch_cells(const Driver& driver, const Processor& processor, const Kernel& kernel,
                  Operands... operands) {
  const auto use = [&](auto staged, std::size_t shared_bytes) {
    dim3 grid = driver.grid();
    if (staged)
      grid.x = std::max(std::min(grid.x, enough_blocks_with_tables * processor.multiprocessors),
                        grid.x / most_shares_with_tables);
    launch<CellsEntry<decltype(staged)::value, Driver, Kernel, BundleOf<Operands...>>>(
        grid, Driver::threads, shared_bytes, processor, driver, kernel,
        BundleOf<Operands...>{{operands}...},
        processor.block_log(std::uint64_t{grid.x} * grid.y, Driver::threads));
  };
  with_tables<Driver>(Driver::shared_bytes, use, operands...);
}

template <int N, class Kernel, class... Operands>
void run_cells(const Piece& piece, const Processor& processor, const Kernel& kernel,
               const Operands&... operands) {
  const auto use = [&](const auto& driver) {
    launch_cells(driver, processor, kernel, operands...);
  };
  with_drivers<N>(piece, processor, 0, use, operands...);
}

template <class Driver, class Reducer, class Kernel, class... Operands>
void launch_reduction(const Driver& driver, const Processor& processor, Word* total,
                      const Reducer& reducer, const Kernel& kernel, Operands... operands) {
  dim3 grid = driver.grid();
  grid.x = std::min(grid.x, most_reducing_blocks * processor.multiprocessors);
  const auto use = [&](auto staged, std::size_t shared_bytes) {
    launch<ReduceEntry<decltype(staged)::value, Driver, Reducer, Kernel, BundleOf<Operands...>>>(
        grid, Driver::threads, shared_bytes, processor, driver, total, reducer, kernel,
        BundleOf<Operands...>{{operands}...},
        processor.block_log(std::uint64_t{grid.x} * grid.y, Driver::threads));
  };
  const std::size_t word_bytes = parts(shared_words(reducer), 2) * 2 * sizeof(Word);
  with_tables<Driver>(Driver::shared_bytes + word_bytes, use, operands...);
}

template <int N, class Reducer, class Kernel, class... Operands>
void reduce_cells(const Piece& piece, const Processor& processor, const Reducer& reducer,
                  const Kernel& kernel, const Operands&... operands) {
  const auto use = [&](const auto& driver) {
    launch_reduction(driver, processor, piece.words, reducer, kernel, operands...);
  };
  with_drivers<N>(piece, processor, (shared_words(reducer) + 1) * sizeof(Word), use, operands...);
}

/// `kernel.start()` makes a line's state, and `kernel.with(state)` is a kernel for one cell.
template <int N, int Axis, bool Backward, class Kernel, class... Operands>
void sweep_cells(const Piece& piece, const Processor& processor, const Kernel& kernel,
                 const Operands&... operands) {
  constexpr int axis = Axis + 3 - N;
  const Region region = Region::of(piece.geometry, N);
  if constexpr (axis == 2 && (Operands::bytes + ...) <= 2 * largest_staged_cell) {
    using Driver = StagedSweep<Backward, stretch_columns<Operands...>, Operands...>;
    if (!piece.direct) return launch_cells(Driver(region), processor, kernel, operands...);
  }
  launch_cells(DirectSweep<axis, Backward>(region), processor, kernel, operands...);
}

}  // namespace spillway::detail::cuda
