#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/keeper.hpp"
#include "common/prediction.hpp"
#include "heat/heat.hpp"

namespace spillway::heat {

struct Settings {
  std::string input;  ///< Empty if there is a `shape`.
  std::string output;
  std::vector<std::int64_t> shape;
  std::string dataset;
  std::int64_t steps = 0;
  double alpha = 0.1;
  Boundary boundary = Boundary::periodic;
  std::optional<bool> single_precision;
  apps::CheckpointFlags checkpoints;
};

/// From the start or a checkpoint to the output and the printed line.
void run(const apps::Program& program, Runtime& runtime, const Settings& settings);

/// The same run for `predict`. If there is no output, it ends with the sums.
[[nodiscard]] apps::Work work_of(Runtime& runtime, const Settings& settings);

}  // namespace spillway::heat
