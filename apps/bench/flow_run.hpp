#pragma once

// spillway-weno's own time loop on a Taylor-Green vortex, with the limiter on and every step's
// history and time-step limit. Each run is checked against the vortex's early decay, or else
// against what its flow conserves.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "bench/bench.hpp"
#include "weno/case/case.hpp"

namespace spillway::bench {

enum class Scene : std::uint8_t {
  vortex,
  eddies,   ///< With smaller vortices in it, down to a sixteenth of its size.
  channel,  ///< The shipped case, with a row of the history when the time step is chosen.
};

struct FlowSetup {
  std::int64_t side;
  bool viscous;
  std::int64_t steps;
  std::vector<std::string> overrides{};
  std::array<int, 3> vortices{1, 1, 1};  ///< Along x, y and z, each of `side` cells.
  std::int64_t untimed_steps = 1;
  Scene scene = Scene::vortex;
};

struct FlowRun {
  double rate = 0;  ///< G cell-stages/s.
  double steps_a_pass = 0;
  double device_bytes = 0;  ///< The peak, for each cell.
  double host_bytes = 0;
  double step_seconds = 0;
  double step_bytes_between_ranks = 0;
};

[[nodiscard]] weno::Case case_of(FlowSetup setup);

[[nodiscard]] FlowRun run_flow(const Options& options, const FlowSetup& setup,
                               MPI_Comm ranks = MPI_COMM_SELF);

/// The device memory that it takes at least to stay in core.
[[nodiscard]] std::uint64_t bytes_in_core(const Options& options, const FlowSetup& setup);

[[nodiscard]] inline std::string cube(std::int64_t side) { return std::to_string(side) + "^3"; }

/// The side that stands for `full` at the benchmark's scale.
[[nodiscard]] inline std::int64_t side_of(const Bench& bench, std::int64_t full) {
  return bench.shrink > 4 ? 10 + full / 256 : full / bench.shrink;
}

}  // namespace spillway::bench
