#include "weno/gpu/diffusion_kernel.hpp"
#include "weno/gpu/kernels.hpp"

namespace spillway::weno::gpu {
namespace {

template <int Axes, class T>
void launch_diffusion(const Kernels& gpu, const Diffusion<T>& diffusion) {
  using P = Patch<Axes, T>;
  constexpr auto kernel = diffusion_kernel<Axes, T>;
  constexpr int bytes = sizeof(P);
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  const Cell& size = diffusion.block.size;
  const auto count = [](std::int64_t cells, std::int64_t each) {
    return static_cast<unsigned>((cells - 1) / each + 1);
  };
  const unsigned across = count(size[0], P::width);
  const unsigned runs = smaller(count(size[2], 48), 65535U);
  const auto length = static_cast<int>(count(size[2], runs));
  const dim3 grid(across * count(size[1], P::height), count(size[2], length));
  kernel<<<grid, P::threads, bytes, gpu.stream>>>(diffusion, across, length);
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
