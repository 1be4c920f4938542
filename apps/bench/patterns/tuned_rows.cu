// The hand-tuned kernels that read no neighbours.

#include <cuda_pipeline.h>

#include "bench/patterns/tuned.hpp"

namespace spillway::bench::tuned {
namespace {

constexpr int threads = 256;

__device__ std::int64_t own_item() { return std::int64_t{blockIdx.x} * threads + threadIdx.x; }

__global__ void saxpy_kernel(const float4* __restrict__ x, float4* __restrict__ y) {
  const float4 a = x[own_item()];
  const float4 b = y[own_item()];
  y[own_item()] = {fmaf(saxpy_factor, a.x, b.x), fmaf(saxpy_factor, a.y, b.y),
                   fmaf(saxpy_factor, a.z, b.z), fmaf(saxpy_factor, a.w, b.w)};
}

__global__ void product_kernel(const double2* __restrict__ a, const double2* __restrict__ b,
                               double2* __restrict__ out) {
  const double2 x = a[own_item()];
  const double2 y = b[own_item()];
  out[own_item()] = {x.x * y.x, x.y * y.y};
}

__global__ void particle_kernel(const float4* __restrict__ in, float4* __restrict__ out) {
  constexpr int quads = threads * sizeof(Particle) / sizeof(float4);
  __shared__ float4 staged[quads];
  const std::int64_t first = std::int64_t{blockIdx.x} * quads;
  for (unsigned i = threadIdx.x; i < quads; i += threads) {
    __pipeline_memcpy_async(&staged[i], &in[first + i], sizeof(float4));
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  Particle& own = reinterpret_cast<Particle*>(staged)[threadIdx.x];
  own = moved(own);
  __syncthreads();
  for (unsigned i = threadIdx.x; i < quads; i += threads) out[first + i] = staged[i];
}

constexpr int look_up_quads = 4;

__global__ void look_up_kernel(const float4* __restrict__ in, float4* __restrict__ out,
                               const float* __restrict__ curve) {
  __shared__ float staged[curve_steps + 1];
  const std::int64_t first = std::int64_t{blockIdx.x} * threads * look_up_quads + threadIdx.x;
  float4 x[look_up_quads];
  for (int i = 0; i < look_up_quads; ++i) x[i] = in[first + i * threads];
  for (unsigned i = threadIdx.x; i <= curve_steps; i += threads) staged[i] = curve[i];
  __syncthreads();
  for (int i = 0; i < look_up_quads; ++i) {
    out[first + i * threads] = {on_curve(staged, x[i].x), on_curve(staged, x[i].y),
                                on_curve(staged, x[i].z), on_curve(staged, x[i].w)};
  }
}

/// The terms are in constant memory, as all of a kernel's arguments are.
__global__ void polynomial_kernel(const float4* __restrict__ in, float4* __restrict__ out,
                                  const __grid_constant__ Weights<polynomial_terms> terms) {
  const float4 x = in[own_item()];
  float4 y{};
#pragma unroll
  for (const float term : terms) {
    y = {fmaf(y.x, x.x, term), fmaf(y.y, x.y, term), fmaf(y.z, x.z, term), fmaf(y.w, x.w, term)};
  }
  out[own_item()] = y;
}

/// A warp has 32 rows, and two buffers for a stretch of them: one fills while it works in the
/// other.
template <int Quads>
__global__ void smooth_kernel(const float4* __restrict__ in, float4* __restrict__ out,
                              int row_quads) {
  __shared__ float4 staged[2][32][Quads + 1];
  const int lane = static_cast<int>(threadIdx.x);
  const std::int64_t first =
      (std::int64_t{blockIdx.x} * 32 + lane / Quads) * row_quads + lane % Quads;
  const auto fetch = [&](int x) {
    for (int row = 0; row < 32 && x < row_quads; row += 32 / Quads) {
      __pipeline_memcpy_async(&staged[x / Quads % 2][row + lane / Quads][lane % Quads],
                              &in[first + row * row_quads + x], sizeof(float4));
    }
    __pipeline_commit();
  };
  fetch(0);
  float state = 0;
  for (int x = 0; x < row_quads; x += Quads) {
    __syncwarp();
    fetch(x + Quads);
    __pipeline_wait_prior(1);
    __syncwarp();
    auto& rows = staged[x / Quads % 2];
    for (int i = 0; i < Quads; ++i) {
      float4 q = rows[lane][i];
      q.x = fmaf(smoothing, state, q.x);
      q.y = fmaf(smoothing, q.x, q.y);
      q.z = fmaf(smoothing, q.y, q.z);
      state = q.w = fmaf(smoothing, q.z, q.w);
      rows[lane][i] = q;
    }
    __syncwarp();
    for (int row = 0; row < 32; row += 32 / Quads) {
      out[first + row * row_quads + x] = rows[row + lane / Quads][lane % Quads];
    }
  }
}

__global__ void plain_smooth_kernel(const float* __restrict__ in, float* __restrict__ out,
                                    int columns) {
  const std::int64_t first = (std::int64_t{blockIdx.x} * 64 + threadIdx.x) * columns;
  float state = 0;
  for (int x = 0; x < columns; ++x) out[first + x] = state = fmaf(smoothing, state, in[first + x]);
}

const float4* quads(const void* cells) { return static_cast<const float4*>(cells); }
float4* quads(void* cells) { return static_cast<float4*>(cells); }

}  // namespace

void saxpy(const float* x, float* y, std::int64_t cells) {
  saxpy_kernel<<<cells / 4 / threads, threads>>>(quads(x), quads(y));
}

void product(const double* a, const double* b, double* out, std::int64_t cells) {
  product_kernel<<<cells / 2 / threads, threads>>>(reinterpret_cast<const double2*>(a),
                                                   reinterpret_cast<const double2*>(b),
                                                   reinterpret_cast<double2*>(out));
}

void move_particles(const Particle* in, Particle* out, std::int64_t cells) {
  particle_kernel<<<cells / threads, threads>>>(quads(in), quads(out));
}

void look_up(const float* in, float* out, std::int64_t cells, const float* device_curve) {
  look_up_kernel<<<cells / 4 / look_up_quads / threads, threads>>>(quads(in), quads(out),
                                                                   device_curve);
}

void polynomial(const float* in, float* out, std::int64_t cells,
                const Weights<polynomial_terms>& terms) {
  polynomial_kernel<<<cells / 4 / threads, threads>>>(quads(in), quads(out), terms);
}

void smooth_rows(const float* in, float* out, const Shape<2>& shape) {
  smooth_kernel<32><<<shape[0] / 32, 32>>>(quads(in), quads(out), static_cast<int>(shape[1] / 4));
}

void plain_smooth_rows(const float* in, float* out, const Shape<2>& shape) {
  plain_smooth_kernel<<<shape[0] / 64, 64>>>(in, out, static_cast<int>(shape[1]));
}

}  // namespace spillway::bench::tuned
