#include "bench/plain_heat.hpp"

#include <atomic>
#include <barrier>
#include <utility>

#include "bench/bench.hpp"
#include "bench/host_buffer.hpp"

#ifdef __x86_64__
#define SPILLWAY_EVERY_VECTOR_WIDTH __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define SPILLWAY_EVERY_VECTOR_WIDTH
#endif

namespace spillway::bench {
namespace {

constexpr std::int64_t rows_in_cache = 32;

SPILLWAY_EVERY_VECTOR_WIDTH void step_block(const double* __restrict u, double* __restrict v,
                                            std::int64_t n, std::int64_t first_plane,
                                            std::int64_t planes, std::int64_t first_row,
                                            double alpha) {
  for (std::int64_t i = first_plane; i < first_plane + planes; ++i) {
    for (std::int64_t j = first_row; j < first_row + rows_in_cache; ++j) {
      const double* here = u + (i * n + j) * n;
      const double* below = i > 0 ? here - n * n : here + (n - 1) * n * n;
      const double* above = i < n - 1 ? here + n * n : here - (n - 1) * n * n;
      const double* front = j > 0 ? here - n : here + (n - 1) * n;
      const double* back = j < n - 1 ? here + n : here - (n - 1) * n;
      double* out = v + (i * n + j) * n;
      const auto cell = [&](std::int64_t k, std::int64_t left, std::int64_t right) {
        const double around = below[k] + above[k] + front[k] + back[k] + here[left] + here[right];
        out[k] = here[k] + alpha * (around - 6 * here[k]);
      };
      cell(0, n - 1, 1);
#ifndef __clang__
#pragma GCC ivdep
#endif
      for (std::int64_t k = 1; k < n - 1; ++k) cell(k, k - 1, k + 1);
      cell(n - 1, n - 2, 0);
    }
  }
}

}  // namespace

double plain_heat_rate(std::int64_t side, int steps, double alpha, int threads) {
  const std::int64_t cells = side * side * side;
  const HostBuffer first(cells * sizeof(double), threads);
  const HostBuffer second(cells * sizeof(double), threads);
  const std::int64_t strips = side / rows_in_cache;
  const std::int64_t planes = side / 8;
  const double seconds = median_seconds([&] {
    std::atomic<std::int64_t> next = 0;
    std::barrier step_done(threads, [&]() noexcept { next = 0; });
    in_threads(threads, threads, [&](std::int64_t) {
      auto* u = first.as<double>();
      auto* v = second.as<double>();
      for (int step = 0; step < steps; ++step, std::swap(u, v)) {
        for (std::int64_t block = next++; block < 8 * strips; block = next++) {
          step_block(u, v, side, block / strips * planes, planes, block % strips * rows_in_cache,
                     alpha);
        }
        step_done.arrive_and_wait();
      }
    });
  });
  return static_cast<double>(cells) * steps / seconds / 1e9;
}

}  // namespace spillway::bench
