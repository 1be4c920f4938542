#include "device/cuda/kernels.hpp"

#include <algorithm>
#include <cstdint>

namespace spillway::detail {
namespace {

constexpr unsigned threads = 256;

unsigned blocks_for(std::size_t items, std::size_t most) {
  return static_cast<unsigned>(std::min((items + threads - 1) / threads, most));
}

__device__ std::int64_t first_item() { return std::int64_t{blockIdx.x} * threads + threadIdx.x; }
__device__ std::int64_t item_step() { return std::int64_t{gridDim.x} * threads; }

template <class Unit>
__global__ void copy_kernel(std::size_t width, std::size_t rows, std::size_t units, std::byte* to,
                            Pitches to_pitches, const std::byte* from, Pitches from_pitches) {
  for (std::size_t i = first_item(); i < units; i += item_step()) {
    const std::size_t line = i / width;
    const std::size_t plane = line / rows;
    const std::size_t row = line - plane * rows;
    const std::size_t x = i - line * width;
    reinterpret_cast<Unit*>(to + plane * to_pitches.plane + row * to_pitches.row)[x] =
        reinterpret_cast<const Unit*>(from + plane * from_pitches.plane +
                                      row * from_pitches.row)[x];
  }
}

__global__ void edge_kernel(const __grid_constant__ EdgeFill fill) {
  const Box3& slab = fill.slabs[blockIdx.y];
  const std::int64_t columns = slab.extent(2);
  const std::int64_t rows = slab.extent(1);
  if (columns == 0 || rows == 0) return;
  for (std::int64_t i = first_item(); i < slab.volume(); i += item_step()) {
    const std::int64_t line = i / columns;
    const std::int64_t plane = line / rows;
    fill.run(
        {slab.lo[0] + plane, slab.lo[1] + line - plane * rows, slab.lo[2] + i - line * columns});
  }
}

__global__ void gather_kernel(const __grid_constant__ Gather gather) {
  for (std::int64_t i = first_item(); i < gather.count; i += item_step()) gather.run(i);
}

}  // namespace

void launch_copy(cudaStream_t stream, const Block& block, std::byte* to, Pitches to_pitches,
                 const std::byte* from, Pitches from_pitches) {
  const auto launch = [&]<class Unit>(Unit) {
    const std::size_t units = block.bytes() / sizeof(Unit);
    copy_kernel<Unit><<<blocks_for(units, 1024), threads, 0, stream>>>(
        block.width / sizeof(Unit), block.rows, units, to, to_pitches, from, from_pitches);
  };
  const std::size_t low_bits = block.width | to_pitches.row | to_pitches.plane | from_pitches.row |
                               from_pitches.plane | reinterpret_cast<std::uintptr_t>(to) |
                               reinterpret_cast<std::uintptr_t>(from);
  if (low_bits % 16 == 0) return launch(uint4{});
  if (low_bits % 8 == 0) return launch(uint2{});
  if (low_bits % 4 == 0) return launch(std::uint32_t{});
  launch(std::uint8_t{});
}

void launch_edge_fill(cudaStream_t stream, const EdgeFill& fill) {
  std::int64_t largest = 0;
  for (int i = 0; i < fill.slab_count; ++i) largest = std::max(largest, fill.slabs[i].volume());
  edge_kernel<<<dim3(blocks_for(largest, 4096), fill.slab_count), threads, 0, stream>>>(fill);
}

void launch_gather(cudaStream_t stream, const Gather& gather) {
  gather_kernel<<<blocks_for(gather.count, 1024), threads, 0, stream>>>(gather);
}

}  // namespace spillway::detail
