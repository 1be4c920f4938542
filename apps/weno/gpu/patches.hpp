#pragma once

#include <cstdint>

#include "weno/gpu/kernels.hpp"

namespace spillway::weno::gpu {

/// The launch of a kernel whose blocks each take a patch of a plane, and march along z.
struct Patches {
  unsigned across;  ///< Patches in a row.
  int length;       ///< Planes in a run.
  dim3 grid;

  /// Runs are shorter than `longest` if the GPU would otherwise not be full.
  Patches(const Cell& size, int width, int height, int longest, int multiprocessors)
      : across(count(size[0], width)) {
    const unsigned patches = across * count(size[1], height);
    const unsigned filling = smaller(count(8 * multiprocessors, patches), count(size[2], 12));
    const unsigned runs = smaller(larger(count(size[2], longest), filling), 65535U);
    length = static_cast<int>(count(size[2], runs));
    grid = dim3(patches, count(size[2], length));
  }

  /// The first cell of the calling block.
  [[nodiscard]] __device__ Cell corner(int width, int height) const {
    return {std::int64_t{blockIdx.x % across} * width, std::int64_t{blockIdx.x / across} * height,
            std::int64_t{blockIdx.y} * length};
  }

 private:
  static unsigned count(std::int64_t cells, std::int64_t each) {
    return static_cast<unsigned>((cells - 1) / each + 1);
  }
};

/// `Patch` is a block's shared memory, and says its size.
template <class Patch, class Work>
void launch_patches(const Kernels& gpu, void (*kernel)(Work, Patches), const Work& work,
                    int longest) {
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Patch));
  const Patches patches(work.block.size, Patch::width, Patch::height, longest, gpu.multiprocessors);
  kernel<<<patches.grid, Patch::threads, sizeof(Patch), gpu.stream>>>(work, patches);
}

}  // namespace spillway::weno::gpu
