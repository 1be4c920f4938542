// Common loops as plain lambdas, beside their direct and their hand-tuned versions.

#define SPILLWAY_NO_FUSION  // The hand-tuned kernels take one step each.

#include <numeric>

#include "bench/patterns/contest.hpp"
#include "spillway/reduce.hpp"
#include "spillway/sweep.hpp"

// A `ByHand` that makes a call and leaves its result in `result`. Without CUDA there is none.
#if SPILLWAY_CUDA_SOURCE
#define BY_HAND(result, ...)                                                   \
  [&](auto* u, [[maybe_unused]] auto* spare, [[maybe_unused]] const auto* v) { \
    __VA_ARGS__;                                                               \
    return (result);                                                           \
  }
#else
#define BY_HAND(result, ...) nullptr
#endif

namespace spillway::bench {
namespace {

using Line = Array<float, 1>;
using Sheet = Array<float, 2>;
using Cube = Array<float, 3>;
using Doubles = Array<double, 1>;

/// All different, and with a sum of `total`.
template <int Count>
Weights<Count> some_weights(float total) {
  Weights<Count> weights;
  for (int i = 0; i < Count; ++i) weights[i] = Noise<float>{3}(Index<1>{i});
  const float sum = std::accumulate(weights.begin(), weights.end(), 0.0F);
  for (float& weight : weights) weight *= total / sum;
  return weights;
}

void saxpy(Line& y, const Line& x) {
  for_each("saxpy", update(y), read(x),
           SPILLWAY_KERNEL((float& b, float a) { b = std::fma(saxpy_factor, a, b); }));
}

void multiply(Doubles& u, const Doubles& v) {
  u = map("product", read(u), read(v), SPILLWAY_KERNEL((double a, double b) { return a * b; }));
}

void move_particles(Array<Particle, 1>& u, const Array<Particle, 1>& /*v*/) {
  u = map("move", read(u), SPILLWAY_KERNEL((const Particle& particle) { return moved(particle); }));
}

void star_25(Cube& u, const Weights<5>& weights) {
  u = map("star", read(u, star<4>, periodic),
          SPILLWAY_KERNEL((auto t) { return star_sum(weights, t); }));
}

void box_27(Cube& u, const Weights<27>& weights) {
  u = map("box", read(u, box<1>, periodic),
          SPILLWAY_KERNEL((auto t) { return box_sum(weights, t); }));
}

void box_81(Sheet& u, const Weights<81>& weights) {
  u = map("box", read(u, box<4>, periodic), SPILLWAY_KERNEL((auto t) {
            float sum = 0;
            for (int y = -4; y <= 4; ++y) {
              for (int x = -4; x <= 4; ++x) sum = std::fma(weights[40 + 9 * y + x], t(y, x), sum);
            }
            return sum;
          }));
}

void smooth_rows(Sheet& u, const Sheet& /*v*/) {
  u = sweep("smooth", forward<1>(0.0F), read(u), SPILLWAY_KERNEL((float& state, float x) {
              return state = std::fma(smoothing, state, x);
            }));
}

void look_up(Line& u, const std::vector<float>& curve) {
  u = map("look up", read(u), table(curve),
          SPILLWAY_KERNEL(
              (float x, std::span<const float> points) { return on_curve(points.data(), x); }));
}

void polynomial(Line& u, const std::vector<float>& terms) {
  u = map("polynomial", read(u), table(terms),
          SPILLWAY_KERNEL((float x, std::span<const float> all) {
            float y = 0;
            for (const float term : all) y = std::fma(y, x, term);
            return y;
          }));
}

Future<double> dot(const Doubles& u, const Doubles& v) {
  return sum("dot", read(u), read(v), SPILLWAY_KERNEL((double a, double b) { return a * b; }));
}

void measure_cells(Bench& bench, std::int64_t cells) {
  Contest<float, 1>(bench, "SAXPY, FP32", {cells}, 3)
      .run({.copy = 0.9}, saxpy, BY_HAND(u, tuned::saxpy(v, u, cells)));
  Contest<double, 1>(bench, "element-wise product, FP64", {cells / 2}, 3)
      .run({.copy = 0.9}, multiply, BY_HAND(spare, tuned::product(u, v, spare, cells / 2)));
  Contest<Particle, 1>(bench, "map over 36-byte structs", {cells / 8}, 2)
      .run({.copy = 0.9}, move_particles,
           BY_HAND(spare, tuned::move_particles(u, spare, cells / 8)));
}

void measure_stencils(Bench& bench, std::int64_t cells) {
  const std::int64_t side = bench.shrink == 1 ? 1024 : 256;
  const std::int64_t rows = bench.shrink == 1 ? 1024 : 64;
  const Shape<3> cube{cells / side / rows, rows, side};
  const auto five = some_weights<5>(0.2F);
  Contest<float, 3>(bench, "25-point star in 3-D, FP32", cube, 2)
      .run(
          {.copy = 0.7, .direct = 3}, [&](Cube& u, const Cube&) { star_25(u, five); },
          BY_HAND(spare, tuned::star_25(u, spare, cube, five)),
          BY_HAND(spare, tuned::plain_star_25(u, spare, cube, five)));
  const auto cubed = some_weights<27>(1);
  Contest<float, 3>(bench, "27-point box in 3-D, FP32", cube, 2)
      .run(
          {.tuned = 0.9}, [&](Cube& u, const Cube&) { box_27(u, cubed); },
          BY_HAND(spare, tuned::box_27(u, spare, cube, cubed)));
  const Shape<2> sheet{cells / (16 * side), 16 * side};
  const auto squared = some_weights<81>(1);
  Contest<float, 2>(bench, "9 x 9 box in 2-D, FP32", sheet, 2)
      .run(
          {.tuned = 0.9}, [&](Sheet& u, const Sheet&) { box_81(u, squared); },
          BY_HAND(spare, tuned::box_81(u, spare, sheet, squared)));
  const Shape<2> lines{cells / 1024, 1024};
  Contest<float, 2>(bench, "recurrence along rows, FP32", lines, 2)
      .run({.copy = 0.85, .direct = 7}, smooth_rows,
           BY_HAND(spare, tuned::smooth_rows(u, spare, lines)),
           BY_HAND(spare, tuned::plain_smooth_rows(u, spare, lines)));
}

void measure_tables(Bench& bench, std::int64_t cells) {
  std::vector<float> curve(curve_steps + 1);
  for (int i = 0; i <= curve_steps; ++i) curve[i] = 0.99F * Noise<float>{4}(Index<1>{i});
#if SPILLWAY_CUDA_SOURCE
  Owned<float> copy;
  if (bench.on_gpu()) {
    copy = device_memory<float>(curve.size());
    check(cudaMemcpy(copy.get(), curve.data(), curve.size() * sizeof(float), cudaMemcpyDefault));
  }
#endif
  Contest<float, 1>(bench, "look-up in a table of 1025", {cells}, 2)
      .run(
          {.tuned = 0.9}, [&](Line& u, const Line&) { look_up(u, curve); },
          BY_HAND(spare, tuned::look_up(u, spare, cells, copy.get())));
  const auto fixed = some_weights<polynomial_terms>(1);
  const std::vector<float> terms(fixed.begin(), fixed.end());
  Contest<float, 1>(bench, "polynomial from a table of 16", {cells}, 2)
      .run(
          {.tuned = 0.9}, [&](Line& u, const Line&) { polynomial(u, terms); },
          BY_HAND(spare, tuned::polynomial(u, spare, cells, fixed)));
}

/// CUB's sum is rounded at every addition, so it is only close to the exact one.
void measure_sum(Bench& bench, std::int64_t cells, bool products) {
  std::vector<Future<double>> sums;
  const auto step = [&](Doubles& u, const Doubles& v) {
    sums.push_back(products ? dot(u, v) : sum(u));
  };
  Contest<double, 1> contest(bench, products ? "exact dot product, FP64" : "exact sum, FP64",
                             {cells}, products ? 2 : 1);
#if SPILLWAY_CUDA_SOURCE
  if (bench.on_gpu()) {
    const auto result = device_memory<double>(1);
    const auto workspace = device_memory<char>(tuned::sum_workspace_bytes);
    contest.run(
        {.tuned = 0.7}, step,
        BY_HAND(u, tuned::sum(u, products ? v : nullptr, cells, result.get(), workspace.get())), {},
        "CUB");
    double rounded_sum = 0;
    check(cudaMemcpy(&rounded_sum, result.get(), sizeof(double), cudaMemcpyDefault));
    const double exact = sums.front().get();
    if (exact != sums.back().get() || std::abs(rounded_sum / exact - 1) > 1e-12) {
      throw Error("the versions of a sum differ");
    }
    return;
  }
#endif
  contest.run({}, step, {});
}

}  // namespace

void measure_patterns(Bench& bench) {
  const std::int64_t least = bench.on_gpu() ? 1 << 20 : 1 << 17;
  const std::int64_t cells = std::max(static_cast<std::int64_t>(bench.sized(1 << 29)), least);
  measure_cells(bench, cells);
  measure_stencils(bench, cells);
  measure_tables(bench, cells);
  for (const bool products : {false, true}) measure_sum(bench, cells / 2, products);
}

}  // namespace spillway::bench
