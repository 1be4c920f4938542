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

[[nodiscard]] GivenState state_in(const Section& section, Calculator& calculator, int axes);

/// `x`, `y` and `z`, as far as the grid has them.
[[nodiscard]] Names axis_names(const Grid& grid);

/// Sets the rules, the faces and which axes are periodic.
void read_boundary(Node& node, Calculator& calculator, Physics& physics);

/// Whether any part of a face is ever a wall. `side` is 0 for the low face.
[[nodiscard]] bool may_be_wall(const Physics& physics, int axis, int side);

/// Whether any part of it is ever neither a wall nor periodic.
[[nodiscard]] bool may_be_open(const Physics& physics, int axis, int side);

/// The axis and the side of each face that may be a wall.
[[nodiscard]] std::vector<std::array<int, 2>> walls_of(const Physics& physics);

}  // namespace spillway::weno
