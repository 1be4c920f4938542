#pragma once

#include <cuda_pipeline_primitives.h>

#include <cstdint>

#include "weno/numerics/state.hpp"

namespace spillway::weno::gpu {

/// Brings one cell's components from `first` on into L2. Unlike a load, it holds no register.
template <class T>
__device__ __forceinline__ void prefetch(const State<T*>& arrays, int axes, std::int64_t at,
                                         int first = 0) {
  WENO_UNROLL
  for (int k = first; k < 5; ++k) {
    if (has_component(axes, k)) asm volatile("prefetch.global.L2 [%0];" ::"l"(arrays[k] + at));
  }
}

/// Starts to copy one cell's components to `to[k][slot]`, in shared memory. That holds none either.
template <class T, int Slots, class Pointer, class Offset>
__device__ __forceinline__ void copy_async(T (&to)[5][Slots], int slot,
                                           const State<Pointer>& arrays, Offset at, int axes) {
  WENO_UNROLL
  for (int k = 0; k < 5; ++k) {
    if (has_component(axes, k)) __pipeline_memcpy_async(&to[k][slot], arrays[k] + at, sizeof(T));
  }
}

/// The cell, once it has arrived.
template <class T, int Slots>
__device__ __forceinline__ State<T> copied(const T (&from)[5][Slots], int slot, int axes) {
  State<T> q;
  WENO_UNROLL
  for (int k = 0; k < 5; ++k) q[k] = has_component(axes, k) ? from[k][slot] : T(0);
  return q;
}

}  // namespace spillway::weno::gpu
