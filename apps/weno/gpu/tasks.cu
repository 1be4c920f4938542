#include <algorithm>

#include "weno/bodies/fill.hpp"
#include "weno/bodies/loads.hpp"
#include "weno/bodies/marking.hpp"
#include "weno/gpu/kernels.hpp"
#include "weno/numerics/ghosts.hpp"
#include "weno/numerics/moments.hpp"
#include "weno/numerics/outer_survey.hpp"
#include "weno/numerics/picture_field.hpp"
#include "weno/numerics/sources.hpp"
#include "weno/numerics/wall_seal.hpp"
#include "weno/numerics/wall_work.hpp"

namespace spillway::weno::gpu {
namespace {

constexpr int task_threads = 128;
constexpr int largest_share = 1024;

template <class Task>
__global__ void __launch_bounds__(task_threads)
    task_kernel(const __grid_constant__ Task task, std::int64_t items) {
  const std::int64_t item = std::int64_t{blockIdx.x} * task_threads + threadIdx.x;
  if (item < items) task(item);
}

/// A block first lists what is wanted among its `share` of the items, so that warps are full.
template <class Task>
__global__ void __launch_bounds__(task_threads, 3)
    sparse_task_kernel(const __grid_constant__ Task task, std::int64_t items, int share) {
  __shared__ unsigned listed;
  __shared__ int list[largest_share];
  if (threadIdx.x == 0) listed = 0;
  __syncthreads();
  const std::int64_t first = std::int64_t{blockIdx.x} * share;
  for (auto i = static_cast<int>(threadIdx.x); i < share && first + i < items; i += task_threads) {
    if (task.wants(first + i)) list[atomicAdd(&listed, 1U)] = i;
  }
  __syncthreads();
  for (unsigned i = threadIdx.x; i < listed; i += task_threads) task(first + list[i]);
}

}  // namespace

template <class Task>
void Kernels::some(const Task& task) const {
  const std::int64_t items = task.items();
  if (items == 0) return;
  const auto share = static_cast<int>(
      std::clamp<std::int64_t>(items / (3 * multiprocessors) + 1, task_threads, largest_share));
  sparse_task_kernel<<<(items - 1) / share + 1, task_threads, 0, stream>>>(task, items, share);
}

template void Kernels::some(const BodyFill&) const;
template void Kernels::some(const BodySurvey&) const;

template <class Task>
void Kernels::each(const Task& task) const {
  const std::int64_t items = task.items();
  if (items == 0) return;
  task_kernel<<<(items - 1) / task_threads + 1, task_threads, 0, stream>>>(task, items);
}

#define INSTANCES(T)                                          \
  template void Kernels::each(const GhostFill<T>&) const;     \
  template void Kernels::each(const AddSources<T>&) const;    \
  template void Kernels::each(const FaceSurvey<T>&) const;    \
  template void Kernels::each(const SourceSurvey<T>&) const;  \
  template void Kernels::each(const PictureValues<T>&) const; \
  template void Kernels::each(const SumLines<T>&) const;      \
  template void Kernels::each(const WallSeal<T, 2>&) const;   \
  template void Kernels::each(const WallSeal<T, 3>&) const;   \
  template void Kernels::each(const WallSeal<T, 4>&) const;   \
  template void Kernels::each(const WallSeal<T, 5>&) const;   \
  template void Kernels::each(const WallWork<T>&) const;
INSTANCES(float)
INSTANCES(double)
template void Kernels::each(const AddShape&) const;
template void Kernels::each(const MarkGhosts&) const;
template void Kernels::each(const BodyReset&) const;
template void Kernels::each(const AddSums&) const;
template void Kernels::each(const TakeMean&) const;
template void Kernels::each(const Resample&) const;

}  // namespace spillway::weno::gpu
