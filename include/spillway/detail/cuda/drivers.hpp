#pragma once

// Chooses from the operands alone how a kernel meets memory, and launches it. A driver deals cells
// out to blocks and runs one block's share: `Direct`, `Strips` or `March`.

#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "spillway/detail/cuda/direct.hpp"
#include "spillway/detail/cuda/march.hpp"
#include "spillway/detail/cuda/strips.hpp"

namespace spillway::detail::cuda {

/// A launch's tables go to shared memory while they are no larger than this together.
inline constexpr std::size_t most_staged_table_bytes = 16 * 1024;

/// A block's shared memory: the driver's, then whatever else.
__device__ __forceinline__ std::byte* shared_memory() {
  extern __shared__ __align__(32) uint4 block_memory[];
  return reinterpret_cast<std::byte*>(block_memory);
}

template <class Operand>
void place_table(Operand& /*operand*/, std::size_t& /*bytes*/) {}

/// Gives a table the next place in shared memory.
template <class T>
void place_table(TableOperand<T>& table, std::size_t& bytes) {
  table.staged_at = static_cast<unsigned>(bytes / widest_load);
  bytes += alignof(T) <= widest_load ? parts(table.size * sizeof(T), widest_load) * widest_load
                                     : most_staged_table_bytes + 1;
}

/// Calls `use(staged, bytes)`, with a `std::bool_constant` that says whether the tables go to
/// shared memory, after its first `bytes`, and with the size of it all.
template <class Driver, class Use, class... Operands>
void with_tables(std::size_t bytes, const Use& use, Operands&... operands) {
  if constexpr (Driver::stages_tables && (is_table<Operands> || ...)) {
    std::size_t all = bytes;
    (place_table(operands, all), ...);
    if (all - bytes <= most_staged_table_bytes) return use(std::true_type(), all);
  }
  use(std::false_type(), bytes);
}

template <class Operand>
__device__ const Operand& staged(const Operand& operand) {
  return operand;
}

/// All the threads of a block call it.
template <class T>
__device__ TableOperand<T> staged(const TableOperand<T>& table) {
  uint4* copy = reinterpret_cast<uint4*>(shared_memory()) + table.staged_at;
  const auto units = static_cast<unsigned>(parts(table.size * sizeof(T), 16));
  for (unsigned i = threadIdx.x; i < units; i += blockDim.x) {
    copy[i] = reinterpret_cast<const uint4*>(table.data)[i];
  }
  __syncthreads();
  return {{}, reinterpret_cast<const T*>(copy), table.size};
}

template <std::size_t I, class Operand>
struct Numbered {
  Operand operand;
};

/// The operands as one argument: nvcc cannot take the address of a kernel that has a pack of
/// `__grid_constant__` arguments.
template <class Indices, class... Operands>
struct Bundle;
template <std::size_t... I, class... Operands>
struct Bundle<std::index_sequence<I...>, Operands...> : Numbered<I, Operands>... {};

template <class... Operands>
using BundleOf = Bundle<std::index_sequence_for<Operands...>, Operands...>;

/// Runs this block's share of the driver's blocks. Unless it `Lingers`, that is one.
template <bool Lingers, bool StagesTables, class Driver, class Kernel, std::size_t... I,
          class... Operands>
__device__ __forceinline__ void drive(const Driver& driver, const Kernel& kernel,
                                      const Bundle<std::index_sequence<I...>, Operands...>& all) {
  const auto run = [&](const Operands&... operands) {
#pragma unroll 1
    for (unsigned block = blockIdx.x; block < driver.blocks(); block += gridDim.x) {
      driver.run(block, shared_memory(), kernel, operands...);
      if (!Lingers) break;
    }
  };
  if constexpr (StagesTables) {
    run(staged(static_cast<const Numbered<I, Operands>&>(all).operand)...);
  } else {
    run(static_cast<const Numbered<I, Operands>&>(all).operand...);
  }
}

template <bool StagesTables, class Driver, class Kernel, class Operands>
__global__ void __launch_bounds__(Driver::threads)
    cells_kernel(const __grid_constant__ Driver driver, const __grid_constant__ Kernel kernel,
                 const __grid_constant__ Operands operands, const BlockLog log) {
  log.begin([&] { return driver.has_work(); });
  drive<StagesTables, StagesTables>(driver, kernel, operands);
  log.end();
}

template <class... Arguments>
void launch(void (*function)(Arguments...), dim3 grid, int threads, std::size_t shared_bytes,
            const Processor& processor, const std::type_identity_t<Arguments>&... arguments) {
  if (shared_bytes > 48 * 1024) {  // The same limit each time, since threads share it.
    cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                         static_cast<int>(processor.shared_bytes));
  }
  function<<<grid, threads, shared_bytes, processor.stream>>>(arguments...);
}

template <class Driver, class Kernel, class... Operands>
void launch_cells(const Driver& driver, const Processor& processor, const Kernel& kernel,
                  Operands... operands) {
  const auto use = [&](auto staged, std::size_t shared_bytes) {
    // A block that copies tables stays for several shares, while that leaves enough blocks.
    dim3 grid = driver.grid();
    if (staged) grid.x = std::max(std::min(grid.x, 64U * processor.multiprocessors), grid.x / 8);
    launch(cells_kernel<decltype(staged)::value, Driver, Kernel, BundleOf<Operands...>>, grid,
           Driver::threads, shared_bytes, processor, driver, kernel, {{operands}...},
           processor.block_log(std::uint64_t{grid.x} * grid.y, Driver::threads));
  };
  with_tables<Driver>(Driver::shared_bytes, use, operands...);
}

/// True if a launch with this tuple of operands is staged only where rows are aligned.
template <int N, class Operands>
inline constexpr bool wants_aligned_rows = false;
template <int N, class... Operands>
inline constexpr bool wants_aligned_rows<N, std::tuple<Operands...>> =
    N > 1 && !std::is_void_v<MarchFor<N, Operands...>>;

/// Calls `use` with drivers that together cover the piece. `use` may add `more_shared_bytes`.
template <int N, class Use, class... Operands>
void with_drivers(const Piece& piece, const Processor& processor, std::size_t more_shared_bytes,
                  const Use& use, const Operands&... operands) {
  constexpr bool neighbours = (StencilRead<Operands> || ...);
  [[maybe_unused]] const auto allowed = [&](std::size_t shared_bytes) {
    return !piece.direct &&
           shared_bytes + more_shared_bytes + most_staged_table_bytes <= processor.shared_bytes;
  };
  Region rest = Region::of(piece.geometry, N);
  Direct direct(piece.geometry);
  if constexpr (!neighbours && ((Operands::cell_bytes <= largest_staged_cell) && ...)) {
    using Driver = Strips<pack_width<Operands...>, strip_depth<Operands...>, Operands...>;
    if (allowed(Driver::shared_bytes)) return use(Driver(rest, piece.start));
  } else if constexpr (!std::is_void_v<MarchFor<N, Operands...>>) {
    using Driver = MarchFor<N, Operands...>;
    const Region core = Driver::core(rest, piece.start, operands...);
    if (core.volume() > 0 && allowed(Driver::shared_bytes)) {
      use(Driver(piece.geometry, core, processor.multiprocessors, operands...));
      const Region beside = rest.slice(1, 0, core.extent[1]);
      const std::int64_t begin = core.first.offset;
      direct.add(beside.slice(2, 0, begin), neighbours);
      direct.add(beside.slice(2, begin + core.extent[2], rest.extent[2]), neighbours);
      rest = rest.slice(1, core.extent[1], rest.extent[1]);
    }
  }
  direct.add(rest, neighbours);
  if (direct.grid().y > 0) use(direct);
}

template <int N, class Kernel, class... Operands>
void run_cells(const Piece& piece, const Processor& processor, const Kernel& kernel,
               const Operands&... operands) {
  const auto use = [&](const auto& driver) {
    launch_cells(driver, processor, kernel, operands...);
  };
  with_drivers<N>(piece, processor, 0, use, operands...);
}

}  // namespace spillway::detail::cuda
