#include "weno/gpu/diffusion_kernel.hpp"
#include "weno/gpu/kernels.hpp"
#include "weno/gpu/patches.hpp"

namespace spillway::weno::gpu {
namespace {

template <int Axes, class T>
void launch_diffusion(const Kernels& gpu, const Diffusion<T>& diffusion) {
  const bool uniform = diffusion.block.stations == decltype(diffusion.block.stations){};
  const auto kernel = uniform ? diffusion_kernel<Axes, T, false> : diffusion_kernel<Axes, T, true>;
  launch_patches<Patch<Axes, T>>(gpu, kernel, diffusion, 64);
}

}  // namespace

template <class T>
void Kernels::diffuse(const Diffusion<T>& diffusion) const {
  if (diffusion.block.axes == 1) return launch_diffusion<1>(*this, diffusion);
  if (diffusion.block.axes == 2) return launch_diffusion<2>(*this, diffusion);
  launch_diffusion<3>(*this, diffusion);
}

template void Kernels::diffuse(const Diffusion<float>&) const;
template void Kernels::diffuse(const Diffusion<double>&) const;

}  // namespace spillway::weno::gpu
