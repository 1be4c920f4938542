#pragma once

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

}  // namespace spillway::weno::gpu
