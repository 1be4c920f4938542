#pragma once

// Moves a few neighbouring cells at once, in the widest units that their alignment allows.

#include "spillway/detail/kernel/mapped.hpp"
#include "spillway/detail/kernel/tiling.hpp"

namespace spillway::detail::cuda {

inline constexpr std::size_t widest_load = 16;

/// Larger cells would not stay in registers.
inline constexpr std::size_t largest_staged_cell = 128;

template <std::size_t Bytes>
using UnitOf = std::conditional_t<
    Bytes % 16 == 0, uint4,
    std::conditional_t<
        Bytes % 8 == 0, uint2,
        std::conditional_t<Bytes % 4 == 0, std::uint32_t,
                           std::conditional_t<Bytes % 2 == 0, std::uint16_t, std::uint8_t>>>>;

/// The cells that a thread takes from a row at once: as many as fill the widest load.
template <class... Operands>
inline constexpr int pack_width = [] {
  int width = 4;
  while (width > 1 && (((width * Operands::cell_bytes > widest_load) || ...) ||
                       width * (Operands::bytes + ... + 0) > largest_staged_cell)) {
    width /= 2;
  }
  return width;
}();

/// The bytes of `Width` cells, the first of which is a multiple of `Width` into its buffer.
template <class T, int Width>
struct Pack {
  using Unit = UnitOf<sizeof(T) * Width>;
  static constexpr int size = sizeof(T) * Width / sizeof(Unit);

  Unit units[size];

  __device__ void load(const T* cells) {
    SPILLWAY_UNROLL
    for (int i = 0; i < size; ++i) units[i] = reinterpret_cast<const Unit*>(cells)[i];
  }
  /// To global memory. The compiler would sometimes split a plain assignment.
  __device__ void store(T* cells) const {
#if defined(__NVCC__) || defined(__CUDACC_RTC__)
    SPILLWAY_UNROLL
    for (int i = 0; i < size; ++i) __stwb(reinterpret_cast<Unit*>(cells) + i, units[i]);
#else
    store_shared(cells);
#endif
  }
  __device__ void store_shared(T* cells) const {
    SPILLWAY_UNROLL
    for (int i = 0; i < size; ++i) reinterpret_cast<Unit*>(cells)[i] = units[i];
  }

  __device__ void get(int cell, T& value) const {
    std::memcpy(static_cast<void*>(&value),
                reinterpret_cast<const std::byte*>(units) + cell * sizeof(T), sizeof(T));
  }
  __device__ void set(int cell, const T& value) {
    std::memcpy(reinterpret_cast<std::byte*>(units) + cell * sizeof(T), &value, sizeof(T));
  }
};

/// A thread's `Width` cells of each array of a `CellOperand`.
template <class Operand, int Width>
struct PackedCells {
  using T = typename Operand::Value;
  using Cells = Pack<T, Width>;

  typename Operand::Values values[Width];

  __device__ PackedCells() : values() {}

  __device__ void unpack(int component, const Cells& pack) {
    SPILLWAY_UNROLL
    for (int i = 0; i < Width; ++i) pack.get(i, Operand::at(values[i], component));
  }

  [[nodiscard]] __device__ Cells pack(int component) {
    Cells pack;
    SPILLWAY_UNROLL
    for (int i = 0; i < Width; ++i) pack.set(i, storable(Operand::at(values[i], component)));
    return pack;
  }

  __device__ void load(const Operand& operand, std::int64_t offset) {
    SPILLWAY_UNROLL
    for (int k = 0; k < Operand::count && Operand::loads; ++k) {
      Cells pack;
      pack.load(operand.data[k] + offset);
      unpack(k, pack);
    }
  }

  __device__ void store(const Operand& operand, std::int64_t offset) {
    if constexpr (Operand::stores) {
      SPILLWAY_UNROLL
      for (int k = 0; k < Operand::count; ++k) pack(k).store(operand.data[k] + offset);
    }
  }
};

/// What a kernel gets at `cell` for an operand that is not moved in packs.
template <int N>
__device__ Index<N> plain_argument(const PositionOperand<N>& /*operand*/, const Index3& cell) {
  return native<N>(cell);
}

template <class T>
__device__ std::span<const T> plain_argument(const TableOperand<T>& table, const Index3& /*cell*/) {
  return {table.data, table.size};
}

template <class Inner, int M, int N, class Step, class Axes>
__device__ typename Inner::Values plain_argument(
    const MappedOperand<Inner, M, N, Step, Axes>& operand, const Index3& cell) {
  typename Inner::Values values;
  operand.inner.load(values, operand.offset_of(operand.cell_at(native<N>(cell))));
  return values;
}

/// Starts a copy from global to shared memory that passes through no register.
template <std::size_t Bytes>
__device__ __forceinline__ void copy_async(void* to, const void* from) {
#if __CUDA_ARCH__ >= 800
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(to));
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from));
    return;
  } else if constexpr (Bytes == 4 || Bytes == 8) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(from), "n"(Bytes));
    return;
  }
#endif
  *static_cast<UnitOf<Bytes>*>(to) = *static_cast<const UnitOf<Bytes>*>(from);
}

/// Closes a group of this thread's copies.
__device__ __forceinline__ void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;");
#endif
}

/// Waits until only the last `Groups` of this thread's groups may still be under way.
template <int Groups>
__device__ __forceinline__ void await_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Groups) : "memory");
#endif
}

/// Brings a cell of what `operand` loads into L2. That takes no register, and nothing waits for it.
template <class Operand>
__device__ __forceinline__ void prefetch([[maybe_unused]] const Operand& operand,
                                         [[maybe_unused]] std::int64_t offset) {
#ifdef __CUDA_ARCH__
  if constexpr (Operand::loads) {
    SPILLWAY_UNROLL
    for (const auto* data : operand.data) {
      asm volatile("prefetch.global.L2 [%0];" ::"l"(data + offset));
    }
  }
#endif
}

}  // namespace spillway::detail::cuda
