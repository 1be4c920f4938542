#pragma once

#include "spillway/kernel.hpp"
#include "spillway/shape.hpp"

namespace spillway::detail {

/// The first read of a launch that was seen to leave its declared reach. It starts as zeros.
struct Stray {
  int seen;
  int array;  ///< The number among the launch's arrays of the first in its list.
  int component;
  Index3 cell;
  int offset[3];

  [[gnu::noinline]] SPILLWAY_HOST_DEVICE void note(int first, int which, Index3 at, int d0, int d1,
                                                   int d2) {
#ifdef __CUDA_ARCH__
    if (atomicExch(&seen, 1) != 0) return;
#else
    if (__atomic_exchange_n(&seen, 1, __ATOMIC_RELAXED) != 0) return;
#endif
    array = first;
    component = which;
    cell = at;
    offset[0] = d0;
    offset[1] = d1;
    offset[2] = d2;
  }
};

}  // namespace spillway::detail
