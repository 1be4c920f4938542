#pragma once

// The two kernels that march with a star stencil.

#include "weno/gpu/star_march.hpp"
#include "weno/numerics/survey.hpp"
#include "weno/numerics/sweep.hpp"

namespace spillway::weno::gpu {

/// Blocks on a multiprocessor. In FP64 a column and the work on it take 168 registers.
template <class T>
inline constexpr int star_blocks = sizeof(T) == 4 ? 4 : 3;

template <int R, class T>
using CentralPatch = StarPatch<R, T, true>;

/// The central flux along all three axes in one trip through memory. A rough cell is marked by the
/// sign of its density.
template <int R, class T>
__global__ void __launch_bounds__(CentralPatch<R, T>::threads, star_blocks<T> - (R > 3 ? 1 : 0))
    central_kernel(const __grid_constant__ CentralStage<T> stage, const Patches patches) {
  extern __shared__ double shared_memory[];
  const Block<T>& block = stage.block;
  const auto fields_of = [&](const State<T>& q, bool rough) {
    State<T> fields = pair_fields_of(q, stage.flux.gamma);
    if (rough) fields[mass] = -fields[mass];
    return fields;
  };
  const auto work = [&](const Cell& cell, std::int64_t at, const auto& cells, const auto& stored) {
    State<T> change = {};
    WENO_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      bool rough = false;
      const auto along = [&](int by) {
        const State<T> fields = cells(axis, by);
        rough |= signbit(fields[mass]) != 0;
        return fields;
      };
      const T courant = stage.courant[axis] * block.squeeze(axis, cell[axis]);
      const State<T> gain = central_gain<R, T>(along, axis, stage.flux.per_gamma_less_one);
      WENO_UNROLL
      for (int k = 0; k < 5; ++k) change[k] = (rough ? T(0) : courant * gain[k]) + change[k];
    }
    const auto [q, base] = stored();
    WENO_UNROLL
    for (int k = 0; k < 5; ++k)
      block.next[k][at] = fma(stage.share, (q[k] - base[k]) + change[k], base[k]);
  };
  march(*reinterpret_cast<CentralPatch<R, T>*>(shared_memory), block, 3, patches, fields_of, work);
}

template <Surveyed What, class T>
using SurveyPatch = StarPatch<What == Surveyed::health ? 0 : 2, T, false>;

template <Surveyed What, class T>
__global__ void __launch_bounds__(SurveyPatch<What, T>::threads,
                                  What == Surveyed::health ? 8 : star_blocks<T>)
    survey_kernel(const __grid_constant__ Survey<T> survey, const Patches patches) {
  using P = SurveyPatch<What, T>;
  extern __shared__ double shared_memory[];
  __shared__ Word words[Totals::words];
  for (unsigned i = threadIdx.x; i < Totals::words; i += P::threads) words[i] = 0;
  Tally tally;
  const bool solid = What == Surveyed::totals || What == Surveyed::all;
  march(
      *reinterpret_cast<P*>(shared_memory), survey.block, solid ? 3 : survey.block.axes, patches,
      [](const State<T>& q, bool /*rough*/) { return Pace<T>::fields_of(q); },
      [&](const Cell& cell, std::int64_t at, const auto& cells, const auto& /*stored*/) {
        survey.template visit<What>(cell, at, cells, tally, words);
      });
  for (int distance = 16; distance > 0; distance /= 2) {
    tally.health.join({__shfl_down_sync(~0U, tally.health.key, distance),
                       __shfl_down_sync(~0U, tally.health.mach_squared, distance)});
  }
  if (threadIdx.x % P::width == 0) tally.health.publish(survey.health);
  if (What == Surveyed::health || !survey.adds_up) return;
  tally.totals.deposit(words);
  __syncthreads();
  for (unsigned i = threadIdx.x; i < Totals::words; i += P::threads)
    Totals::publish(survey.sums, i, words[i]);
}

}  // namespace spillway::weno::gpu
