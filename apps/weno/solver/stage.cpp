#include "weno/solver/stage.hpp"

#include <algorithm>
#include <span>

#include "spillway/tile.hpp"
#include "weno/cpu/kernels.hpp"
#include "weno/gpu/kernels.hpp"
#include "weno/numerics/body_force.hpp"
#include "weno/numerics/ghosts.hpp"
#include "weno/numerics/wall_seal.hpp"
#include "weno/numerics/wall_work.hpp"

namespace spillway::weno {
namespace {

/// One stage on one tile.
template <class T>
struct Stage {
  const Physics* physics;
  Block<T> block;
  const FaceRule* rules;    // In the device's memory.
  const Instruction* code;  // Likewise.
  double time;
  double dt;
  double share;

  [[nodiscard]] Surroundings outside() const {
    return {physics->grid, physics->faces, physics->force.value_or(std::array<Expression, 3>{}),
            rules,         code,           time};
  }

  [[nodiscard]] GhostFill<T> ghosts(bool for_diffusion) const {
    GhostFill<T> fill{block, outside(), physics->gas, for_diffusion};
    fill.find_slabs(for_diffusion ? viscous_reach : physics->scheme.reach());
    return fill;
  }

  [[nodiscard]] Sweep<T> sweep(int axis) const {
    const Scheme& scheme = physics->scheme;
    const double gamma = physics->gas.gamma;
    Sweep<T> sweep{block,
                   {block.axes, scheme.weights, scheme.positivity, epsilon_of<T>(scheme.weights),
                    static_cast<T>(gamma), static_cast<T>(1 / (gamma - 1))},
                   axis,
                   static_cast<T>(dt / physics->grid.width[axis]),
                   static_cast<T>(share)};
    const auto turn = [&](auto& state) {
      std::rotate(state.begin() + 1, state.begin() + 1 + axis, state.begin() + 1 + block.axes);
    };
    turn(sweep.block.q);
    turn(sweep.block.base);
    turn(sweep.block.next);
    return sweep;
  }

  [[nodiscard]] Diffusion<T> diffusion() const {
    const Gas& gas = physics->gas;
    const auto per_width = [&](int axis) { return static_cast<T>(1 / physics->grid.width[axis]); };
    return {block,
            gas.viscosity_law<T>(),
            static_cast<T>(gas.gamma / gas.prandtl),
            {per_width(0), per_width(1), per_width(2)},
            static_cast<T>(share * dt),
            physics->scheme.positivity};
  }

  template <int R = 2, class Kernels>
  void seal_walls(const Kernels& kernels) const {
    if constexpr (R < 5) {
      if (R < physics->scheme.reach()) return seal_walls<R + 1>(kernels);
    }
    kernels.each(WallSeal<T, R>{block, outside(), sweep(0).flux, share * dt});
  }

  template <class Kernels>
  void run(const Kernels& kernels) const {
    const Grid& grid = physics->grid;
    kernels.each(ghosts(false));
    for (int axis = 0; axis < grid.axes; ++axis) kernels.sweep(physics->scheme.order, sweep(axis));
    if (physics->force) {
      kernels.each(BodyForce<T>{block, grid, code, *physics->force, time, share * dt});
      seal_walls(kernels);
    }
    if (physics->gas.viscosity == 0) return;
    if (std::ranges::any_of(physics->rules, &FaceRule::isothermal)) kernels.each(ghosts(true));
    kernels.diffuse(diffusion());
    kernels.each(WallWork<T>(diffusion(), grid));
  }
};

/// The FP64 instructions that take as long as a cell does, fitted to an H100.
double operations_of(const Physics& physics) {
  // For each axis: orders 3, 5, 7 and 9, then viscosity.
  constexpr std::array<double, 5> in_double{560, 730, 1250, 1920, 220};
  constexpr std::array<double, 5> in_single{330, 450, 680, 990, 120};
  const auto& costs = physics.scheme.single_precision ? in_single : in_double;
  return physics.grid.axes *
         (costs[physics.scheme.reach() - 2] + (physics.gas.viscosity > 0 ? costs.back() : 0));
}

template <class T, int N>
Block<T> block_of(const Box<N>& box, const auto& q, const auto& base, const auto& next) {
  Block<T> block{N, cell_of(box.lo), cell_of(box.hi, 1), cell_of(q[0].stride), {}, {}, {}};
  for (int axis = 0; axis < 3; ++axis) block.size[axis] -= block.origin[axis];
  for (int k = 0; k < 5; ++k) {
    if (!has_component(N, k)) continue;
    block.q[k] = q[field_of(N, k)].data;
    block.base[k] = base[field_of(N, k)].data;
    block.next[k] = next[field_of(N, k)].data;
  }
  return block;
}

/// `base + share * (q + dt * rate(q, time) - base)`.
template <class T, int N>
Fields<T, N> stage(const Fields<T, N>& q, const Fields<T, N>& base,
                   const std::shared_ptr<const Physics>& physics, double time, double dt,
                   double share) {
  Fields<T, N> next = arrays_like<T, N + 2>(q[0]);
  const bool interprets = !physics->rules.empty() || physics->force;
  for_each_tile("stage", ghosted(q, physics->scheme.reach(), edges_of(physics->grid)), read(base),
                write(next), table(physics->rules),
                table(std::span(physics->code).first(interprets ? physics->code.size() : 0)),
                operations(operations_of(*physics)), any_axis, past_faces(!interprets),
                [=](const Tile<N>& tile, const auto& from, const auto& start, const auto& to,
                    std::span<const FaceRule> rules, std::span<const Instruction> code) {
                  const Stage<T> work{physics.get(), block_of<T>(tile.box(), from, start, to),
                                      rules.data(),  code.data(),
                                      time,          dt,
                                      share};
#ifdef WENO_HAS_CUDA
                  if (tile.on_gpu())
                    return work.run(gpu::Kernels{tile.stream(), tile.multiprocessors(), &tile});
#endif
                  work.run(cpu::Kernels(std::bind_front(&Tile<N>::parallel_for, &tile)));
                });
  return next;
}

}  // namespace

template <class T, int N>
void take_step(Fields<T, N>& q, const std::shared_ptr<const Physics>& physics, double time,
               double dt) {
  Fields<T, N> between = stage<T, N>(q, q, physics, time, dt, 1);
  between = stage<T, N>(between, q, physics, time + dt, dt, 0.25);
  q = stage<T, N>(between, q, physics, time + dt / 2, dt, 2.0 / 3);
}

#define INSTANCE(T, N)                                                                        \
  template void take_step<T, N>(Fields<T, N>&, const std::shared_ptr<const Physics>&, double, \
                                double);
WENO_FOR_EVERY_FLOW(INSTANCE)

}  // namespace spillway::weno
