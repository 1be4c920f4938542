#pragma once

// The GPU kernel for a launch on cells. A driver deals cells out to blocks and runs one block's
// share: `Direct`, `Strips`, `March`, `Stacks`, or one of those for sweeps and axes.

#include "spillway/block_log.hpp"
#include "spillway/detail/kernel/direct.hpp"
#include "spillway/detail/kernel/march.hpp"
#include "spillway/detail/kernel/stacks.hpp"
#include "spillway/detail/kernel/strips.hpp"

namespace spillway::detail::cuda {

/// A block's shared memory: the driver's, then whatever else.
__device__ __forceinline__ std::byte* shared_memory() {
  extern __shared__ __align__(32) uint4 block_memory[];
  return reinterpret_cast<std::byte*>(block_memory);
}

template <class Operand>
__device__ const Operand& staged(const Operand& operand) {
  return operand;  // NOLINT(bugprone-return-const-ref-from-parameter)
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
// NOLINTNEXTLINE(misc-multiple-inheritance): it is a tuple.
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

/// A kernel as a type, which can be named where the kernel is not compiled.
template <bool StagesTables, class Driver, class Kernel, class Operands>
struct CellsEntry {
  static constexpr auto function = &cells_kernel<StagesTables, Driver, Kernel, Operands>;
};

}  // namespace spillway::detail::cuda
