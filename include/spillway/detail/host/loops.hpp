#pragma once

// Gives a call the loops that run its kernel on either device. `operands` is a tuple, and `host`
// and `device` are the two sides of the kernel.

#include <cstring>
#include <tuple>
#include <type_traits>

#include "spillway/detail/host/bind.hpp"
#include "spillway/detail/host/cpu_reduce.hpp"
#include "spillway/detail/host/cpu_sweep.hpp"
#include "spillway/detail/host/fusion.hpp"

#if SPILLWAY_CUDA_SOURCE
#include "spillway/detail/host/cuda_launch.hpp"
#include "spillway/detail/kernel/axis_reduce.hpp"
#endif

namespace spillway::detail {

template <int N, class Operands>
inline constexpr bool has_position = true;
template <int N, class... Operands>
inline constexpr bool has_position<N, std::tuple<Operands...>> =
    (std::is_same_v<Operands, PositionOperand<N>> || ...);

template <class Reducer>
void finish_cell(const Word* words, std::byte* cell) {
  const auto result = Reducer::result({words, Reducer::words()});
  std::memcpy(cell, &result, sizeof(result));
}

template <int N, unsigned Bits, class Result>
AxisResults<Result> results_of(const Piece& piece) {
  const Located& last = piece.arrays.back();
  AxisResults<Result> results{piece.accumulates ? nullptr : reinterpret_cast<Result*>(last.data),
                              piece.accumulates ? reinterpret_cast<Word*>(last.data) : nullptr,
                              {}};
  for (int axis = 0, own = 0; axis < N; ++axis) {
    if (((Bits >> axis) & 1U) == 0) results.stride[axis] = last.geometry.stride[own++];
  }
  return results;
}

inline namespace SPILLWAY_COMPILED_AS {

/// Tells the runtime what the loops for the tuple `Operands` need.
template <int N, class Operands>
void describe_loops(Call& call) {
  call.runs_on_gpu = SPILLWAY_CUDA_SOURCE;
#if SPILLWAY_CUDA_SOURCE
  call.aligns_rows = cuda::wants_aligned_rows<N, std::remove_const_t<Operands>>;
#endif
}

/// Runs a kernel on each cell of a piece.
template <int N, class Operands, class Host, class Device>
struct CellLoop {
  Operands operands;
  Host host;
  Device device;

  void operator()(const Piece& piece, const Processor& processor) const {
    with_bound(operands, piece, [&](const auto&... bound) {
#if SPILLWAY_CUDA_SOURCE
      if (processor.threads == nullptr) {
        return cuda::run_cells<N>(piece, processor, device, bound...);
      }
#endif
      if constexpr (has_cpu_side<Host>)
        cpu::run_cells<N>(piece, *processor.threads, host, bound...);
    });
  }
};

template <int N, class Operands, class Host, class Device>
void attach_cells(Call& call, const Operands& operands, const Host& host, const Device& device) {
  using Loop = CellLoop<N, Operands, Host, Device>;
  describe_loops<N, Operands>(call);
  call.run = Loop{operands, host, device};
  call.past_faces = !has_position<N, Operands>;
  call.fusion = FusionOf<Loop>::get(operands);
}

template <int N, class Operands, class Reducer, class Host, class Device>
void attach_reduction(Call& call, const Operands& operands, const Reducer& reducer,
                      const Host& host, [[maybe_unused]] const Device& device) {
  describe_loops<N, Operands>(call);
  call.words = reducer.words();
  call.combine = Reducer::combine;
  call.run = [=](const Piece& piece, const Processor& processor) {
    with_bound(operands, piece, [&](const auto&... bound) {
#if SPILLWAY_CUDA_SOURCE
      if (processor.threads == nullptr) {
        return cuda::reduce_cells<N>(piece, processor, reducer, device, bound...);
      }
#endif
      if constexpr (has_cpu_side<Host>) {
        cpu::reduce_cells<N>(piece, *processor.threads, reducer, host, bound...);
      }
    });
  };
}

template <int N, unsigned Bits, class Reducer, class Operands, class Host, class Device>
AxisReduction attach_reduction_over(Call& call, const Operands& operands, const Host& host,
                                    [[maybe_unused]] const Device& device) {
  using Result = PartialResult<Reducer>;
  call.combine = Reducer::combine;
  call.runs_on_gpu = SPILLWAY_CUDA_SOURCE;
  call.run = [=](const Piece& piece, const Processor& processor) {
    const auto results = results_of<N, Bits, Result>(piece);
    with_bound(operands, piece, [&](const auto&... bound) {
#if SPILLWAY_CUDA_SOURCE
      if (processor.threads == nullptr) {
        return cuda::launch_cells(
            cuda::AxisReduce<N, Bits, Reducer>(piece.geometry, results, processor.multiprocessors),
            processor, device, bound...);
      }
#endif
      if constexpr (has_cpu_side<Host>) {
        cpu::reduce_over<N, Bits, Reducer>(piece, *processor.threads, results, host, bound...);
      }
    });
  };
  return {Bits, Reducer::words(), sizeof(Result), &finish_cell<Reducer>};
}

/// Both sides are a `Recurrence`.
template <int N, int Axis, bool Backward, class Operands, class Host, class Device>
void attach_sweep(Call& call, const Operands& operands, const Host& host,
                  [[maybe_unused]] const Device& device) {
  describe_loops<N, Operands>(call);
  call.whole_axes = 1U << Axis;
  call.run = [=](const Piece& piece, const Processor& processor) {
    with_bound(operands, piece, [&](const auto&... bound) {
#if SPILLWAY_CUDA_SOURCE
      if (processor.threads == nullptr) {
        return cuda::sweep_cells<N, Axis, Backward>(piece, processor, device, bound...);
      }
#endif
      if constexpr (has_cpu_side<Host>) {
        cpu::sweep_cells<N, Axis, Backward>(piece, *processor.threads, host, bound...);
      }
    });
  };
}

}  // namespace SPILLWAY_COMPILED_AS
}  // namespace spillway::detail
