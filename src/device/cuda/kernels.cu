#include "device/cuda/kernels.hpp"

#include <algorithm>
#include <cstdint>

#include "base/box.hpp"
#include "spillway/detail/kernel/tiling.hpp"
#include "spillway/size.hpp"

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

__global__ void points_kernel(const __grid_constant__ PointVisit visit) {
  for (std::int64_t i = first_item(); i < visit.count; i += item_step()) visit.run(i);
}

template <class Unit>
constexpr int square_side = sizeof(Unit) < 8 ? 64 : 32;

/// A block reads a square along the rows of one side, and writes it along those of the other.
/// If a cell has several units, a block moves one unit of each.
template <class Unit>
__global__ void __launch_bounds__(threads)
    turn_kernel(const __grid_constant__ Transposition copy, const cuda::Grid grid, unsigned units) {
  constexpr int side = square_side<Unit>;
  constexpr int rows = threads / side;
  __shared__ Unit square[side][side + (sizeof(Unit) < 4 ? 4 / sizeof(Unit) : 1)];
  const bool by_planes = copy.rows_of_from == 0;
  const Index3 at = grid.at(blockIdx.x / units);
  const Index3 first{at[0] * (by_planes ? side : 1), at[1] * (by_planes ? 1 : side), at[2] * side};
  const int wide = cuda::at_most(copy.extent[2] - first[2], side);
  const int high =
      cuda::at_most(by_planes ? copy.extent[0] - first[0] : copy.extent[1] - first[1], side);
  const int x = static_cast<int>(threadIdx.x % side);
  const int y = static_cast<int>(threadIdx.x / side);
  const auto offset = [&](const Index3& stride) {
    return (first[0] * stride[0] + first[1] * stride[1] + first[2] * stride[2] + x) * units +
           blockIdx.x % units;
  };
  const std::int64_t from_pitch = copy.from_stride[2] * units;
  const std::int64_t to_pitch = (by_planes ? copy.to_stride[0] : copy.to_stride[1]) * units;
  const Unit* from =
      reinterpret_cast<const Unit*>(copy.from) + offset(copy.from_stride) + y * from_pitch;
  Unit* to = reinterpret_cast<Unit*>(copy.to) + offset(copy.to_stride) + y * to_pitch;
  const auto turn = [&](auto whole) {
    Unit held[side / rows] = {};
#pragma unroll
    for (int k = 0; k < side; k += rows, from += rows * from_pitch) {
      if (whole || (x < high && y + k < wide)) held[k / rows] = *from;
    }
#pragma unroll
    for (int k = 0; k < side; k += rows) square[y + k][x] = held[k / rows];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < side; k += rows, to += rows * to_pitch) {
      if (whole || (x < wide && y + k < high)) *to = square[x][y + k];
    }
  };
  wide == side&& high == side ? turn(std::true_type()) : turn(std::false_type());
}

/// Calls `use` with a value of the widest type that divides `bytes`.
template <class Use>
void with_unit(std::size_t bytes, const Use& use) {
  if (bytes % 16 == 0) return use(uint4{});
  if (bytes % 8 == 0) return use(uint2{});
  if (bytes % 4 == 0) return use(std::uint32_t{});
  if (bytes % 2 == 0) return use(std::uint16_t{});
  use(std::uint8_t{});
}

void copy_rows(const Processor& gpu, const Transposition& copy) {
  const std::size_t bytes = copy.cell_bytes;
  const auto pitches = [bytes](const Index3& stride) {
    return Pitches{stride[1] * bytes, stride[0] * bytes};
  };
  const auto most = static_cast<std::int64_t>(std::max<std::size_t>(GiB / bytes, 1));
  for (const Box3& box : split({{}, copy.extent}, most)) {
    const Block block{box.extent(2) * bytes, static_cast<std::size_t>(box.extent(1)),
                      static_cast<std::size_t>(box.extent(0)), pitches(copy.to_stride),
                      pitches(copy.from_stride)};
    const auto offset = [&](const Index3& stride) {
      return Geometry{{}, stride}.offset(box.lo) * bytes;
    };
    const Copy part{block.merged(), copy.to + offset(copy.to_stride),
                    copy.from + offset(copy.from_stride)};
    const auto blocks = static_cast<int>(blocks_for(block.bytes() / 64 + 1, 1U << 20U));
    launch_copies(gpu.stream, {&part, 1}, Toward::near, blocks);
  }
}

}  // namespace

void launch_copy(cudaStream_t stream, const Directed& copy) {
  with_unit(low_bits(copy), [&]<class Unit>(Unit) {
    const std::size_t units = copy.block.bytes() / sizeof(Unit);
    copy_kernel<Unit><<<blocks_for(units, 1024), threads, 0, stream>>>(copy, units);
  });
}

void launch_copies(cudaStream_t stream, std::span<const Copy> copies, Toward toward, int blocks) {
  CopyList list{.copies = {}, .count = static_cast<unsigned>(copies.size())};
  for (std::size_t i = 0; i < copies.size(); ++i) list.copies[i] = {copies[i], toward};
  copies_kernel<<<blocks, threads, 0, stream>>>(list);
}

int least_capability() { return std::min({__CUDA_ARCH_LIST__}) / 10; }

cudaError_t load_kernels() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, points_kernel);
}

void launch_edge_fill(cudaStream_t stream, const EdgeFill& fill) {
  std::int64_t largest = 0;
  for (int i = 0; i < fill.slab_count; ++i) largest = std::max(largest, fill.slabs[i].volume());
  edge_kernel<<<dim3(blocks_for(largest, 4096), fill.slab_count), threads, 0, stream>>>(fill);
}

void launch_point_visit(cudaStream_t stream, const PointVisit& visit) {
  points_kernel<<<blocks_for(visit.count, 1024), threads, 0, stream>>>(visit);
}

void launch_transposition(const Processor& gpu, const Transposition& copy) {
  if (copy.rows_of_from == 2) return copy_rows(gpu, copy);
  with_unit(copy.cell_bytes, [&]<class Unit>(Unit) {
    Index3 each{1, 1, square_side<Unit>};
    each[copy.rows_of_from] = square_side<Unit>;
    const cuda::Grid grid(copy.extent, each);
    const auto units = static_cast<unsigned>(copy.cell_bytes / sizeof(Unit));
    turn_kernel<Unit><<<grid.size() * units, threads, 0, gpu.stream>>>(copy, grid, units);
  });
}

}  // namespace spillway::detail
