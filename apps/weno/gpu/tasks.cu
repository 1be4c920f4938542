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

template <class Task>
__global__ void __launch_bounds__(task_threads)
    task_kernel(const __grid_constant__ Task task, std::int64_t items) {
  const std::int64_t item = std::int64_t{blockIdx.x} * task_threads + threadIdx.x;
  if (item < items) task(item);
}

}  // namespace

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
template void Kernels::each(const BodyFill&) const;
template void Kernels::each(const BodyReset&) const;
template void Kernels::each(const BodySurvey&) const;
template void Kernels::each(const AddSums&) const;
template void Kernels::each(const TakeMean&) const;
template void Kernels::each(const Resample&) const;

}  // namespace spillway::weno::gpu
