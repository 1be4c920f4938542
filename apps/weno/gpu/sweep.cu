#include <limits>

#include "weno/gpu/kernels.hpp"
#include "weno/gpu/sweep_kernel.hpp"

namespace spillway::weno::gpu {
namespace {

template <int R, class T, Weights W, Form F>
void launch_sweep(const Kernels& gpu, const Sweep<T>& sweep) {
  constexpr auto kernel = sweep_kernel<R, T, W, F>;
  constexpr int bytes = sweep_warps * sizeof(SweepMemory<R, T, F>);
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  static const int resident = [&] {
    int each = 1;
    cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, 100);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, sweep_warps * lanes, bytes);
    return each * sweep_warps;
  }();
  const Runs runs = plan_runs<R>(sweep, resident * gpu.multiprocessors);
  const auto grid = static_cast<unsigned>((runs.columns * runs.count - 1) / sweep_warps + 1);
  const BlockLog log = gpu.worker->block_log(grid, lanes * sweep_warps);
  kernel<<<grid, dim3(lanes, sweep_warps), bytes, gpu.stream>>>(sweep, runs, log);
}

template <int R, class T>
void sweep_with(const Kernels& gpu, const Sweep<T>& sweep) {
  if (sweep.flux.central) return launch_sweep<R, T, Weights::z, Form::general>(gpu, sweep);
  if constexpr (R <= 3) {
    if (sweep.flux.weights == Weights::js)
      return launch_sweep<R, T, Weights::js, Form::plain>(gpu, sweep);
  }
  if constexpr (R == 3) {
    const Block<T>& block = sweep.block;
    if (block.axes == 3 &&
        (block.size[2] + 2 * R) * block.stride[2] < std::numeric_limits<int>::max()) {
      return sweep.axis == 0 ? launch_sweep<R, T, Weights::z, Form::rows>(gpu, sweep)
                             : launch_sweep<R, T, Weights::z, Form::columns>(gpu, sweep);
    }
  }
  launch_sweep<R, T, Weights::z, Form::plain>(gpu, sweep);
}

}  // namespace

template <class T>
void Kernels::sweep(int reach, const Sweep<T>& sweep) const {
  if (reach == 2) return sweep_with<2>(*this, sweep);
  if (reach == 3) return sweep_with<3>(*this, sweep);
  if (reach == 4) return sweep_with<4>(*this, sweep);
  sweep_with<5>(*this, sweep);
}

template void Kernels::sweep(int, const Sweep<float>&) const;
template void Kernels::sweep(int, const Sweep<double>&) const;

}  // namespace spillway::weno::gpu
