#pragma once

// Kernels written by hand for one shape each, as baselines. They run on the default stream, on
// dense arrays in device memory. Extents are powers of two, of 64 or more and of 256 or more on the
// last axis, and edges are periodic.

#include <cstdint>

#include "bench/patterns/formulas.hpp"
#include "spillway/shape.hpp"

namespace spillway::bench::tuned {

void saxpy(const float* x, float* y, std::int64_t cells);
void product(const double* a, const double* b, double* out, std::int64_t cells);
void move_particles(const Particle* in, Particle* out, std::int64_t cells);
void look_up(const float* in, float* out, std::int64_t cells, const float* device_curve);
void polynomial(const float* in, float* out, std::int64_t cells,
                const Weights<polynomial_terms>& terms);
void smooth_rows(const float* in, float* out, const Shape<2>& shape);

void star_25(const float* in, float* out, const Shape<3>& shape, const Weights<5>& weights);
void box_27(const float* in, float* out, const Shape<3>& shape, const Weights<27>& weights);
void box_81(const float* in, float* out, const Shape<2>& shape, const Weights<81>& weights);

// One thread for each cell or row, as a beginner would write them.
void plain_star_25(const float* in, float* out, const Shape<3>& shape, const Weights<5>& weights);
void plain_smooth_rows(const float* in, float* out, const Shape<2>& shape);

/// Waits, and returns a digest of some words.
[[nodiscard]] std::uint64_t digest(const void* memory, std::size_t bytes);

/// By CUB, to `*result`. With `b`, the dot product. `workspace` has `sum_workspace_bytes`.
void sum(const double* a, const double* b, std::int64_t cells, double* result, void* workspace);
inline constexpr std::size_t sum_workspace_bytes = 1 << 20;

}  // namespace spillway::bench::tuned
