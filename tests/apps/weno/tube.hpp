#pragma once

#include "weno/case/case.hpp"

namespace spillway::weno {

inline constexpr const char* tube = R"(# A shock tube
grid:     {cells: [400], lower: [0], upper: [1]}
gas:      {gamma: 1.4, viscosity: 0, prandtl: 0.71}
scheme:   {order: 5, weights: z, cfl: 0.5}
initial:
  density: "x < 0.5 ? 1 : 0.125"
  velocity: [0]
  pressure: "x < 0.5 ? 1 : 0.1"
boundary: {x: outflow}
time:     {end: 0.2}
)";

inline Case tube_with(const std::vector<std::string>& overrides) {
  return parse_case(tube, "case.yaml", overrides);
}

}  // namespace spillway::weno
