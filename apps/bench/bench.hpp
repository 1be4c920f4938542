#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <vector>

#include "bench/figures.hpp"
#include "spillway/shape.hpp"

namespace spillway::bench {

/// Thrown by a part that this machine cannot run.
class Skip : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What the parts share.
struct Bench {
  Options options;
  RankInfo machine;
  /// Sizes are those of the targets divided by this, which is 1 on a GPU unless the run is quick.
  std::int64_t shrink = 1;
  std::filesystem::path memory_folder = "/dev/shm";
  Figures figures;

  // Measured when first needed.
  std::optional<double> device_copy;
  std::optional<double> two_way_bus;
  std::optional<double> arithmetic;
  std::optional<double> heat_in_core;
  std::optional<double> flow_in_core;

  [[nodiscard]] bool on_gpu() const { return machine.device == DeviceKind::cuda; }
  [[nodiscard]] std::uint64_t sized(std::uint64_t bytes) const {
    return bytes / (shrink * shrink * shrink);
  }

  /// Targets are for a GPU at full size.
  [[nodiscard]] std::optional<Target> target(double value, bool at_most = false) const {
    return on_gpu() && shrink == 1 ? std::optional(Target{value, at_most}) : std::nullopt;
  }

  void require_host_memory(std::uint64_t bytes) const {
    if (bytes <= machine.host_budget) return;
    throw Skip("it needs " + format_bytes(bytes) + " of host memory");
  }
};

inline double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// After one run to warm up.
inline double median_seconds(const std::function<void()>& work, int runs = 5) {
  work();
  std::vector<double> times(runs);
  for (double& time : times) time = seconds_of(work);
  return median(times);
}

/// GB/s.
inline double rate(std::uint64_t bytes, double seconds) {
  return static_cast<double>(bytes) / seconds / 1e9;
}

// In GB/s: read plus written, and each way.
double device_copy_rate(Bench& bench);
double two_way_bus_rate(Bench& bench);

/// Billions of FP64 fused multiply-adds a second on a GPU, and else 0.
double arithmetic_rate(Bench& bench);

struct HeatRun {
  double rate = 0;  ///< Gcell/s.
  std::string note;
  std::uint64_t bytes_up = 0;
  std::uint64_t host_bytes = 0;
  double seconds = 0;
  double exchange_seconds = 0;
};

/// Times `steps` steps of heat on an array that is already stored; with `repeats`, their median.
/// Without, up to 128 steps before them pin the host's memory.
/// The result is checked.
HeatRun run_heat(const Options& options, const Shape<3>& shape, int steps, int repeats = 0);

/// `4^3`, or `4 x 5 x 6`.
std::string text_of(const Shape<3>& shape);

struct SolverRun {
  double rate = 0;      ///< Gcell/s.
  double bytes_up = 0;  ///< In one iteration.
};

// Poisson's equation on a cube.
SolverRun run_conjugate_gradients(const Options& options, std::int64_t side, int iterations);
SolverRun run_chebyshev(const Options& options, std::int64_t side, int iterations);

void measure_start_up(Bench& bench);
void measure_footprint(Bench& bench);
void measure_heat_in_core(Bench& bench);
void measure_heat_out_of_core(Bench& bench);
void measure_past_budget(Bench& bench);
void measure_wide_arrays(Bench& bench);
void measure_budget_curve(Bench& bench);
void measure_heat_oversize(Bench& bench);
void measure_heat_on_cpu(Bench& bench);
void measure_launch(Bench& bench);
void measure_fusion(Bench& bench);
void measure_conjugate_gradients(Bench& bench);
void measure_constant_edges_on_cpu(Bench& bench);
void measure_patterns(Bench& bench);
void measure_shapes(Bench& bench);
void measure_shape_jobs(Bench& bench);
void measure_stream(Bench& bench);
void measure_scratch(Bench& bench);
void measure_cipher(Bench& bench);
void measure_cipher_stream(Bench& bench);
void measure_cipher_folder(Bench& bench);
void measure_cipher_files(Bench& bench);
void measure_flow_in_core(Bench& bench);
void measure_turbulence(Bench& bench);
void measure_bodies(Bench& bench);
void measure_flow_orders(Bench& bench);
void measure_flow_out_of_core(Bench& bench);
void measure_flow_on_cpu(Bench& bench);
void measure_corners(Bench& bench);
void measure_srm(Bench& bench);
void measure_jpeg_models(Bench& bench);
void measure_pricing(Bench& bench);
void measure_parsec(Bench& bench);
void measure_swaptions(Bench& bench);
void measure_fluidanimate(Bench& bench);
void measure_stand_in(Bench& bench);
void measure_stand_in_out_of_core(Bench& bench);
void measure_forecast(Bench& bench);
void measure_tracing(Bench& bench);
void measure_python(Bench& bench);
void measure_python_files(Bench& bench);

// On all the ranks that were started.
void measure_scaling(Bench& bench);
void measure_balance(Bench& bench);
void measure_overlap(Bench& bench);

}  // namespace spillway::bench
