#include "device/cuda/kernels.hpp"

#include <algorithm>
#include <cstdint>

namespace spillway::detail {
namespace {

constexpr unsigned threads = 256;
constexpr unsigned lanes = 32;

unsigned blocks_for(std::size_t items, std::size_t most) {
  return static_cast<unsigned>(std::min((items + threads - 1) / threads, most));
}

__device__ std::int64_t first_item() { return std::int64_t{blockIdx.x} * threads + threadIdx.x; }
__device__ std::int64_t item_step() { return std::int64_t{gridDim.x} * threads; }

/// The bits that say how the addresses and sizes of a copy are aligned.
__host__ __device__ std::size_t low_bits(const Directed& copy) {
  const Block& block = copy.block;
  return block.width | (block.rows > 1 ? block.near.row | block.far.row : 0) |
         (block.planes > 1 ? block.near.plane | block.far.plane : 0) |
         reinterpret_cast<std::uintptr_t>(copy.to) | reinterpret_cast<std::uintptr_t>(copy.from);
}

/// Where a row of a copy starts. Rows are counted through all the planes.
template <class Unit>
struct CopiedRow {
  template <class Count>
  __device__ CopiedRow(const Directed& copy, Count line) {
    const Block& block = copy.block;
    const Count plane = line / static_cast<Count>(block.rows);
    const Count row = line - plane * static_cast<Count>(block.rows);
    to = reinterpret_cast<Unit*>(copy.to + plane * block.near.plane + row * block.near.row);
    from = reinterpret_cast<Unit*>(copy.from + plane * block.far.plane + row * block.far.row);
  }

  Unit* to;
  const Unit* from;
};

template <class Unit>
__global__ void copy_kernel(const __grid_constant__ Directed copy, std::size_t units) {
  const std::size_t width = copy.block.width / sizeof(Unit);
  for (std::size_t i = first_item(); i < units; i += item_step()) {
    const std::size_t line = i / width;
    const CopiedRow<Unit> row(copy, line);
    row.to[i - line * width] = row.from[i - line * width];
  }
}

/// A warp takes a stretch of a row at a time, and has all its loads in flight before it stores.
/// It starts with stretch `next`. Returns the one that it is to start the next copy with.
template <class Unit>
__device__ unsigned copy_stretches(const Directed& copy, unsigned next) {
  constexpr unsigned each = sizeof(Unit) == 16 ? 4 : 8;
  const auto width = static_cast<unsigned>(copy.block.width / sizeof(Unit));
  const unsigned in_row = (width + lanes * each - 1) / (lanes * each);
  const auto stretches = static_cast<unsigned>(in_row * copy.block.rows * copy.block.planes);
  for (; next < stretches; next += gridDim.x * (threads / lanes)) {
    const CopiedRow<Unit> row(copy, next / in_row);
    const unsigned first = next % in_row * lanes * each + threadIdx.x % lanes;
    Unit held[each];
#pragma unroll
    for (unsigned k = 0; k < each; ++k) {
      if (first + k * lanes < width) held[k] = row.from[first + k * lanes];
    }
#pragma unroll
    for (unsigned k = 0; k < each; ++k) {
      if (first + k * lanes < width) row.to[first + k * lanes] = held[k];
    }
  }
  return next - stretches;
}

/// The same for rows that are too short for a warp, whose stretches therefore span several.
template <class Unit>
__device__ unsigned copy_short_rows(const Directed& copy, unsigned next) {
  constexpr unsigned each = 4;
  const auto width = static_cast<unsigned>(copy.block.width / sizeof(Unit));
  const auto units = static_cast<unsigned>(width * copy.block.rows * copy.block.planes);
  const unsigned stretches = (units + lanes * each - 1) / (lanes * each);
  for (; next < stretches; next += gridDim.x * (threads / lanes)) {
    const unsigned first = next * lanes * each + threadIdx.x % lanes;
    Unit held[each];
#pragma unroll
    for (unsigned k = 0, i = first; k < each; ++k, i += lanes) {
      if (i < units) held[k] = CopiedRow<Unit>(copy, i / width).from[i % width];
    }
#pragma unroll
    for (unsigned k = 0, i = first; k < each; ++k, i += lanes) {
      if (i < units) CopiedRow<Unit>(copy, i / width).to[i % width] = held[k];
    }
  }
  return next - stretches;
}

template <class Unit>
__device__ unsigned copy_in_units(const Directed& copy, unsigned next) {
  return copy.block.width < 2 * lanes * sizeof(Unit) ? copy_short_rows<Unit>(copy, next)
                                                     : copy_stretches<Unit>(copy, next);
}

struct CopyList {
  Directed copies[most_copies_at_once];
  unsigned count;
};

__global__ void __launch_bounds__(threads, 4) copies_kernel(const __grid_constant__ CopyList list) {
  auto next = static_cast<unsigned>(first_item() / lanes);
  for (unsigned i = 0; i < list.count; ++i) {
    const Directed& copy = list.copies[i];
    const std::size_t bits = low_bits(copy);
    if (bits % 16 == 0) {
      next = copy_in_units<uint4>(copy, next);
    } else if (bits % 8 == 0) {
      next = copy_in_units<uint2>(copy, next);
    } else if (bits % 4 == 0) {
      next = copy_in_units<std::uint32_t>(copy, next);
    } else {
      next = copy_in_units<std::uint8_t>(copy, next);
    }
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

void launch_copy(cudaStream_t stream, const Directed& copy) {
  const auto launch = [&]<class Unit>(Unit) {
    const std::size_t units = copy.block.bytes() / sizeof(Unit);
    copy_kernel<Unit><<<blocks_for(units, 1024), threads, 0, stream>>>(copy, units);
  };
  const std::size_t bits = low_bits(copy);
  if (bits % 16 == 0) return launch(uint4{});
  if (bits % 8 == 0) return launch(uint2{});
  if (bits % 4 == 0) return launch(std::uint32_t{});
  launch(std::uint8_t{});
}

void launch_copies(cudaStream_t stream, std::span<const Copy> copies, Toward toward, int blocks) {
  CopyList list{.copies = {}, .count = static_cast<unsigned>(copies.size())};
  for (std::size_t i = 0; i < copies.size(); ++i) list.copies[i] = {copies[i], toward};
  copies_kernel<<<blocks, threads, 0, stream>>>(list);
}

int least_capability() { return std::min({__CUDA_ARCH_LIST__}) / 10; }

cudaError_t load_kernels() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, gather_kernel);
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
