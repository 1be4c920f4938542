#pragma once

#include <memory>
#include <string>
#include <vector>

#include "weno/bodies/fill.hpp"
#include "weno/solver/tiles.hpp"

namespace spillway::weno {

/// What the bodies are to a grid. It is the same on every rank.
struct Layup {
  int reach = 0;  ///< Of a stage, through the ghosts to the gas that they are made of.
  bool has_edges = false;
  Extent bounds{.size = {0, 0, 0}};  ///< Of the solid cells.
  double gas_weight = 0;             ///< As `Grid::weight`, without them.

  /// The cells within `margin` of `cells` that are within `rim` of the bounds, or more of them.
  /// They count from `origin`.
  [[nodiscard]] Extent near(const Grid& grid, const Extent& cells, int margin, int rim,
                            const Cell& origin) const;
};

/// The bodies of a flow. Without any, it has no sites.
template <int N>
struct Solids {
  Array<Site, N> sites;
  Layup layup;
  Names warnings;
};

/// Runs what is recorded, unless there are no bodies. Throws Error if they leave no gas.
template <int N>
[[nodiscard]] Solids<N> solids_of(Runtime& runtime, const Case& flow);

/// The fields with zeros in the solid cells, which otherwise hold whatever a launch has left there.
template <class T, int N>
[[nodiscard]] Fields<T, N> emptied(const Fields<T, N>& q, const Solids<N>& solids,
                                   const Grid& grid);

[[nodiscard]] Footing footing_of(const Physics& physics);

/// For a launch that reads the block's state and sites `layup.reach` deep.
template <class T>
Immersion immersion_of(const Physics& physics, const Layup& layup, const Block<T>& block,
                       const Surroundings& outside) {
  return {{outside.grid,
           {block.origin, block.size},
           block.stride,
           block.sites,
           footing_of(physics),
           layup.reach},
          {block, physics.gas.gamma},
          outside,
          physics.gas,
          static_cast<int>(physics.rules.size() - physics.bodies.size())};
}

/// Makes ghosts in the block and round it. Those of the faces must follow.
template <class Kernels, class T>
void fill_bodies(const Kernels& kernels, const Physics& physics, const Layup& layup,
                 const Block<T>& block, const Surroundings& outside, const Filling& filling) {
  if (block.sites == nullptr || (filling.only_edges && !layup.has_edges)) return;
  kernels.some(
      BodyFill{immersion_of(physics, layup, block, outside),
               layup.near(physics.grid, {block.origin, block.size}, filling.reach, 0, block.origin),
               filling});
}

}  // namespace spillway::weno
