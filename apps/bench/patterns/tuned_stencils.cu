// The hand-tuned stencils. Each thread has four cells of a row and marches along axis 0. The boxes
// scatter each value into the sums that need it, so nothing is loaded twice or moved in registers.

#include <cuda_pipeline.h>

#include <algorithm>

#include "bench/patterns/tuned.hpp"

namespace spillway::bench::tuned {
namespace {

struct Extents {
  int planes;
  int rows;
  int columns;
};

__device__ void load_quad(float* to, const float* from) {
  const float4 quad = *reinterpret_cast<const float4*>(from);
  to[0] = quad.x, to[1] = quad.y, to[2] = quad.z, to[3] = quad.w;
}

__device__ void store_quad(float* to, const float* from) {
  *reinterpret_cast<float4*>(to) = {from[0], from[1], from[2], from[3]};
}

/// The planes of a tile pass through nine slots, and the loop is unrolled nine times, so that every
/// slot and every register of the column has a fixed place.
template <int Across, int Down, int Rows>
struct Star {
  static constexpr int pitch = 4 * Across + 8;
  static constexpr int height = Down * Rows + 8;
  static constexpr int threads = Across * Down;
  static constexpr int quads = pitch / 4 * height;
  static constexpr int copies = (quads + threads - 1) / threads;
  static constexpr int bytes = (9 * quads + 1) * 16;

  /// `patch` is the thread's first cell in the middle plane, which is `column[middle]`.
  __device__ static void compute(const float* patch, const float (&column)[9][Rows][4], int middle,
                                 const Weights<5>& weights, float* out, int out_pitch) {
    float down[Rows + 8][4];
#pragma unroll
    for (int row = 0; row < Rows + 8; ++row) load_quad(down[row], patch + (row - 4) * pitch);
#pragma unroll
    for (int row = 0; row < Rows; ++row) {
      float line[12];
      for (int i = 0; i < 12; i += 4) load_quad(line + i, patch + row * pitch + i - 4);
      float sums[4];
#pragma unroll
      for (int x = 0; x < 4; ++x) {
        sums[x] = weights[0] * column[middle][row][x];
#pragma unroll
        for (int k = 1; k <= 4; ++k) {
          const float around = column[(middle + k) % 9][row][x] +
                               column[(middle + 9 - k) % 9][row][x] + down[4 + row + k][x] +
                               down[4 + row - k][x] + line[4 + x + k] + line[4 + x - k];
          sums[x] = fmaf(weights[k], around, sums[x]);
        }
      }
      store_quad(out + row * out_pitch, sums);
    }
  }
};

template <int Across, int Down, int Rows>
__global__ void __launch_bounds__(Across* Down)
    star_kernel(const float* __restrict__ in, float* __restrict__ out, Extents n, int run,
                const __grid_constant__ Weights<5> weights) {
  using S = Star<Across, Down, Rows>;
  extern __shared__ __align__(32) float4 memory[];
  float4* const ring = memory + 1;  // As far into a sector as its source, or L2 is asked twice.
  const int thread = static_cast<int>(threadIdx.x);
  const int x0 = static_cast<int>(blockIdx.x) * 4 * Across;
  const int y0 = static_cast<int>(blockIdx.y) * Down * Rows;
  const int z0 = static_cast<int>(blockIdx.z) * run;
  const std::int64_t plane = std::int64_t{n.rows} * n.columns;
  int from[S::copies];
  for (int i = 0; i < S::copies; ++i) {
    const int quad = thread + i * S::threads;
    from[i] = ((y0 + quad / (S::pitch / 4) - 4) & (n.rows - 1)) * n.columns +
              ((x0 + quad % (S::pitch / 4) * 4 - 4) & (n.columns - 1));
  }
  const auto fetch = [&](int step, int slot) {
    const float* cells = in + ((z0 + step - 4) & (n.planes - 1)) * plane;
    for (int i = 0; i < S::copies && step < run + 8; ++i) {
      const int quad = thread + i * S::threads;
      if (quad < S::quads)
        __pipeline_memcpy_async(&ring[slot * S::quads + quad], cells + from[i], 16);
    }
    __pipeline_commit();
  };
  for (int step = 0; step < 4; ++step) fetch(step, step);
  const int x = thread % Across * 4;
  const int y = thread / Across * Rows;
  const float* patch = reinterpret_cast<const float*>(ring) + (y + 4) * S::pitch + x + 4;
  out += z0 * plane + (y0 + y) * n.columns + x0 + x;
  float column[9][Rows][4];
  for (int first = 0;; first += 9) {
#pragma unroll
    for (int slot = 0; slot < 9; ++slot) {
      const int step = first + slot;
      if (step == run + 8) return;
      __pipeline_wait_prior(3);
      __syncthreads();
      fetch(step + 4, (slot + 4) % 9);
      for (int row = 0; row < Rows; ++row) {
        load_quad(column[slot][row], patch + slot * S::quads * 4 + row * S::pitch);
      }
      if (step < 8) continue;
      const int middle = (slot + 5) % 9;
      S::compute(patch + middle * S::quads * 4, column, middle, weights, out, n.columns);
      out += plane;
    }
  }
}

template <int Across, int Down, int Rows>
void launch_star(const float* in, float* out, Extents n, int run, const Weights<5>& weights) {
  constexpr int bytes = Star<Across, Down, Rows>::bytes;
  cudaFuncSetAttribute(star_kernel<Across, Down, Rows>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                       bytes);
  const dim3 blocks(n.columns / (4 * Across), n.rows / (Down * Rows), n.planes / run);
  star_kernel<Across, Down, Rows><<<blocks, Across * Down, bytes>>>(in, out, n, run, weights);
}

template <int Rows>
__global__ void __launch_bounds__(128)
    box_27_kernel(const float* __restrict__ in, float* __restrict__ out, Extents n, int run,
                  const __grid_constant__ Weights<27> weights) {
  const int x = static_cast<int>(blockIdx.x * 32 + threadIdx.x) * 4;
  const int y = static_cast<int>(blockIdx.y * 4 + threadIdx.y) * Rows;
  const int z0 = static_cast<int>(blockIdx.z) * run;
  const std::int64_t plane = std::int64_t{n.rows} * n.columns;
  const int beside = (threadIdx.x == 0 ? x - 1 : x + 4) & (n.columns - 1);
  out += z0 * plane + y * n.columns + x;
  float sums[3][Rows][4] = {};
#pragma unroll 3
  for (int step = 0; step < run + 2; ++step) {
    const float* cells = in + ((z0 + step - 1) & (n.planes - 1)) * plane;
    const float* later = in + ((z0 + step + 1) & (n.planes - 1)) * plane + y * n.columns + x;
    float lines[Rows + 2][6];
#pragma unroll
    for (int row = 0; row < Rows + 2; ++row) {
      const float* line = cells + ((y + row - 1) & (n.rows - 1)) * n.columns;
      load_quad(lines[row] + 1, line + x);
      lines[row][0] = lines[row][5] = threadIdx.x % 31 == 0 ? line[beside] : 0;
      if (row < Rows && step < run) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(later + row * n.columns));
      }
    }
    for (auto& line : lines) {
      const float left = __shfl_up_sync(~0U, line[4], 1);
      const float right = __shfl_down_sync(~0U, line[1], 1);
      if (threadIdx.x > 0) line[0] = left;
      if (threadIdx.x < 31) line[5] = right;
    }
#pragma unroll
    for (int cell = 0; cell < 4 * Rows; ++cell) {
#pragma unroll
      for (int z = 2; z >= 0; --z) {
        float sum = z > 0 ? sums[z - 1][cell / 4][cell % 4] : 0;
#pragma unroll
        for (int k = 0; k < 9; ++k) {
          sum = fmaf(weights[9 * z + k], lines[cell / 4 + k / 3][cell % 4 + k % 3], sum);
        }
        sums[z][cell / 4][cell % 4] = sum;
      }
    }
    if (step < 2) continue;
    for (int row = 0; row < Rows; ++row) store_quad(out + row * n.columns, sums[2][row]);
    out += plane;
  }
}

template <int Rows>
void launch_box_27(const float* in, float* out, Extents n, int run, const Weights<27>& weights) {
  const dim3 blocks(n.columns / 128, n.rows / (4 * Rows), n.planes / run);
  box_27_kernel<Rows><<<blocks, dim3(32, 4)>>>(in, out, n, run, weights);
}

__global__ void __launch_bounds__(64)
    box_81_kernel(const float* __restrict__ in, float* __restrict__ out, Extents n, int run,
                  const __grid_constant__ Weights<81> weights) {
  const int x = static_cast<int>(blockIdx.x * 64 + threadIdx.x) * 4;
  const int y0 = static_cast<int>(blockIdx.y) * run;
  const auto row = [&](int step) {
    return in + std::int64_t{(y0 + step - 4) & (n.rows - 1)} * n.columns;
  };
  float next[12];
  const auto fetch = [&](int step) {
    for (int i = 0; i < 12; i += 4)
      load_quad(next + i, row(step) + ((x + i - 4) & (n.columns - 1)));
    asm volatile("prefetch.global.L2 [%0];" ::"l"(row(step + 2) + x));
  };
  fetch(0);
  out += std::int64_t{y0} * n.columns + x;
  float sums[9][4] = {};
#pragma unroll 2
  for (int step = 0; step < run + 8; ++step) {
    float line[12];
    for (int i = 0; i < 12; ++i) line[i] = next[i];
    fetch(step + 1);
#pragma unroll
    for (int y = 8; y >= 0; --y) {
#pragma unroll
      for (int cell = 0; cell < 4; ++cell) {
        float sum = y > 0 ? sums[y - 1][cell] : 0;
#pragma unroll
        for (int k = 0; k < 9; ++k) sum = fmaf(weights[9 * y + k], line[cell + k], sum);
        sums[y][cell] = sum;
      }
    }
    if (step < 8) continue;
    store_quad(out, sums[8]);
    out += n.columns;
  }
}

__global__ void plain_star_kernel(const float* __restrict__ in, float* __restrict__ out, Extents n,
                                  const __grid_constant__ Weights<5> weights) {
  const unsigned x = blockIdx.x * 32 + threadIdx.x;
  const unsigned y = blockIdx.y * 8 + threadIdx.y;
  const auto at = [&](int dz, int dy, int dx) {
    return (((blockIdx.z + dz) & (n.planes - 1)) * n.rows + ((y + dy) & (n.rows - 1))) * n.columns +
           ((x + dx) & (n.columns - 1));
  };
  out[at(0, 0, 0)] = star_sum(weights, [&](int dz, int dy, int dx) { return in[at(dz, dy, dx)]; });
}

Extents extents_of(const Shape<3>& shape) {
  return {static_cast<int>(shape[0]), static_cast<int>(shape[1]), static_cast<int>(shape[2])};
}

}  // namespace

void star_25(const float* in, float* out, const Shape<3>& shape, const Weights<5>& weights) {
  const Extents n = extents_of(shape);
  launch_star<16, 16, 2>(in, out, n, std::min(n.planes, 128), weights);
}

void plain_star_25(const float* in, float* out, const Shape<3>& shape, const Weights<5>& weights) {
  const Extents n = extents_of(shape);
  plain_star_kernel<<<dim3(n.columns / 32, n.rows / 8, n.planes), dim3(32, 8)>>>(in, out, n,
                                                                                 weights);
}

void box_27(const float* in, float* out, const Shape<3>& shape, const Weights<27>& weights) {
  launch_box_27<2>(in, out, extents_of(shape), 8, weights);
}

void box_81(const float* in, float* out, const Shape<2>& shape, const Weights<81>& weights) {
  const Extents n = extents_of({1, shape[0], shape[1]});
  const int run = std::min(n.rows, 128);
  box_81_kernel<<<dim3(n.columns / 256, n.rows / run), 64>>>(in, out, n, run, weights);
}

}  // namespace spillway::bench::tuned
