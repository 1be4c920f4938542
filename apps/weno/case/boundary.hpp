#pragma once

#include "weno/case/case.hpp"
#include "weno/case/values.hpp"

namespace spillway::weno {

/// The two of `density`, `pressure` and `temperature` that a section gives, in that order.
struct GivenPair {
  Pair pair;
  Node* first;
  Node* second;
};

[[nodiscard]] GivenPair pair_in(const Section& section);

/// `x`, `y` and `z`, as far as the grid has them.
[[nodiscard]] Names axis_names(const Grid& grid);

/// Sets the rules, the faces and which axes are periodic.
void read_boundary(Node& node, Calculator& calculator, Physics& physics);

}  // namespace spillway::weno
