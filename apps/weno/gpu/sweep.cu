#include "weno/gpu/kernels.hpp"
#include "weno/gpu/sweep_kernel.hpp"

namespace spillway::weno::gpu {
namespace {

template <int R, class T, Weights W = Weights::z>
void launch_sweep(const Kernels& gpu, const Sweep<T>& sweep) {
  constexpr auto plain = sweep_kernel<R, T, W, false>;
  constexpr auto logged = sweep_kernel<R, T, W, true>;
  static const int resident = [] {
    int each = 1;
    for (const auto kernel : {plain, logged}) {
      cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, 100);
    }
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, plain, sweep_warps * lanes, 0);
    return each * sweep_warps;
  }();
  const Runs runs = plan_runs<R>(sweep, resident * gpu.multiprocessors);
  const auto grid = static_cast<unsigned>((runs.columns * runs.count - 1) / sweep_warps + 1);
  const BlockLog log = gpu.worker->block_log(grid, lanes * sweep_warps);
  const auto kernel = log.wanted() ? logged : plain;
  kernel<<<grid, dim3(lanes, sweep_warps), 0, gpu.stream>>>(sweep, runs, log);
}

}  // namespace

template <class T>
void Kernels::sweep(int order, const Sweep<T>& sweep) const {
  if (order == 7) return launch_sweep<4, T>(*this, sweep);
  if (order == 9) return launch_sweep<5, T>(*this, sweep);
  if (sweep.flux.weights == Weights::z) {
    return order == 3 ? launch_sweep<2, T>(*this, sweep) : launch_sweep<3, T>(*this, sweep);
  }
  order == 3 ? launch_sweep<2, T, Weights::js>(*this, sweep)
             : launch_sweep<3, T, Weights::js>(*this, sweep);
}

template void Kernels::sweep(int, const Sweep<float>&) const;
template void Kernels::sweep(int, const Sweep<double>&) const;

}  // namespace spillway::weno::gpu
