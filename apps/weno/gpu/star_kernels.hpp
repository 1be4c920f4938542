#pragma once

// The two kernels that march with a star stencil.

#include "weno/gpu/star_march.hpp"
#include "weno/numerics/survey.hpp"
#include "weno/numerics/sweep.hpp"

namespace spillway::weno::gpu {

#ifndef CH
#define CH 4
#define CB 3
#endif
#ifndef SH
#define SH 4
#define SB 3
#endif

template <int R, class T>
using CentralPatch = StarPatch<R, T, CH, 2>;

/// The central flux along all three axes in one trip through memory. A rough cell is marked by the
/// sign of its density.
template <int R, class T>
__global__ void __launch_bounds__(CentralPatch<R, T>::threads,
                                  sizeof(T) == 4 ? CB + 1 : (R < 4 ? CB : 2))
    central_kernel(const __grid_constant__ CentralStage<T> stage, const Patches patches) {
  extern __shared__ double shared_memory[];
  const Block<T>& block = stage.block;
  const auto fields_of = [&](const State<T>& q, bool rough) {
    State<T> fields = pair_fields_of(q, stage.flux.gamma);
    if (rough) fields[mass] = -fields[mass];
    return fields;
  };
  const auto work = [&](const Cell& cell, std::int64_t at, const auto& cells, const auto& own) {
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
    const State<T> q = own(0);
    const State<T> base = own(1);
    WENO_UNROLL
    for (int k = 0; k < 5; ++k)
      block.next[k][at] = fma(stage.share, (q[k] - base[k]) + change[k], base[k]);
  };
  march(*reinterpret_cast<CentralPatch<R, T>*>(shared_memory), block, 3, R, patches, fields_of,
        work);
}

template <int R, class T>
using SurveyPatch = StarPatch<R, T, SH, 1>;

/// `R` is 2, or 0 for a survey that reads no neighbours.
template <int R, class T>
__global__ void __launch_bounds__(SurveyPatch<R, T>::threads, R == 0 ? 8 : SB + (sizeof(T) == 4))
    survey_kernel(const __grid_constant__ Survey<T> survey, const Patches patches) {
  using P = SurveyPatch<R, T>;
  extern __shared__ double shared_memory[];
  __shared__ Word words[Tally::words];
  for (unsigned i = threadIdx.x; i < Tally::words; i += P::threads) words[i] = 0;
  Tally tally;
  march(
      *reinterpret_cast<P*>(shared_memory), survey.block, survey.block.axes, survey.reach(),
      patches, [](const State<T>& q, bool /*rough*/) { return Pace<T>::fields_of(q); },
      [&](const Cell& cell, std::int64_t at, const auto& cells, const auto& own) {
        survey.template visit<(R > 0)>(cell, at, own, cells, tally, words);
      });
  for (int distance = 16; distance > 0; distance /= 2) {
    tally.health.join({__shfl_down_sync(~0U, tally.health.key, distance),
                       __shfl_down_sync(~0U, tally.health.mach_squared, distance)});
  }
  if (threadIdx.x % P::width == 0) tally.health.publish(survey.health);
  if (!survey.adds_up) return;
  WENO_UNROLL
  for (int k = 0; k < Tally::count; ++k) tally.sums[k].deposit(words + k * ExactSum::words);
  __syncthreads();
  for (unsigned i = threadIdx.x; i < Tally::words; i += P::threads)
    ExactSum::publish(survey.sums + i - i % ExactSum::words, i % ExactSum::words, words[i]);
}

}  // namespace spillway::weno::gpu
