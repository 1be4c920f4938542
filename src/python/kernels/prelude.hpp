#pragma once

// What the source of every kernel starts with. The same source is compiled for the CPU, for a GPU
// by NVRTC, and with SPILLWAY_LAUNCHER for the host that starts a GPU's kernels.

#ifdef __CUDACC_RTC__
#include "spillway/detail/kernel/axis_reduce.hpp"
#include "spillway/detail/kernel/fused.hpp"
#include "spillway/detail/kernel/recurrence.hpp"
#include "spillway/detail/kernel/sweep.hpp"
#else
#include "python/kernels/attach.hpp"
#endif

#ifndef SPILLWAY_LAUNCHER
#include "python/kernels/ufuncs.hpp"
#endif

#include "spillway/reach.hpp"

namespace spillway::detail::jit {

/// Unlike those of the two standard libraries, it has one alignment on both sides.
template <class T>
struct Complex {
  T re;
  T im;
};

using ulong = unsigned long;  // NOLINT(google-runtime-int): the host's std::uint64_t.

/// The state of a scan.
template <class T>
struct Running {
  T value;
  bool begun;
};

template <class T, Mode M>
using Cell = CellOperand<T, 1, false, M>;

template <class T, int N, class ReachType, bool Constants>
using Around = StencilOperand<T, N, 1, false, ReachType, Constants>;

}  // namespace spillway::detail::jit
