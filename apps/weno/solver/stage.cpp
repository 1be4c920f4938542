#include "weno/solver/stage.hpp"

#include <algorithm>

#include "weno/numerics/ghosts.hpp"
#include "weno/numerics/wall_seal.hpp"
#include "weno/numerics/wall_work.hpp"
#include "weno/solver/tiles.hpp"

namespace spillway::weno {
namespace {

/// A stage gives `base + share * (q + dt * rate(q, time) - base)`.
struct StageTimes {
  double time;
  double dt;
  double share;
  double drive;
};

template <class T>
void attach(Block<T>& block, const std::uint8_t* rough) {
  block.rough = rough;
}

template <class T>
void attach(Block<T>& block, const Site* sites) {
  block.sites = sites;
}

/// One stage on one tile.
template <class T>
struct Stage {
  const Physics* physics;
  const Layup* layup;
  Block<T> block;
  Surroundings outside;
  StageTimes times;

  [[nodiscard]] double step() const { return times.share * times.dt; }

  [[nodiscard]] FluxSettings<T> flux() const {
    const Scheme& scheme = physics->scheme;
    const double gamma = physics->gas.gamma;
    return {block.axes,
            scheme.weights,
            scheme.positivity,
            epsilon_of<T>(scheme.weights),
            static_cast<T>(gamma),
            static_cast<T>(1 / (gamma - 1)),
            scheme.flux != Flux::weno};
  }

  [[nodiscard]] T courant(int axis) const {
    return static_cast<T>(times.dt / physics->grid.width[axis]);
  }

  [[nodiscard]] Sweep<T> sweep(int axis, bool mends) const {
    Sweep<T> sweep{block, flux(), axis, courant(axis), static_cast<T>(times.share)};
    if (mends) {
      sweep.courant *= sweep.share;
      sweep.first = sweep.last = false;
      sweep.mends = true;
    }
    const auto turn = [&](auto& state) {
      std::rotate(state.begin() + 1, state.begin() + 1 + axis, state.begin() + 1 + block.axes);
    };
    turn(sweep.block.q);
    turn(sweep.block.base);
    turn(sweep.block.next);
    return sweep;
  }

  template <class V>
  [[nodiscard]] std::array<V, 3> drive() const {
    std::array<V, 3> force{};
    if (physics->mass_flow) force.at(physics->mass_flow->axis) = static_cast<V>(times.drive);
    return force;
  }

  [[nodiscard]] Diffusion<T> diffusion() const {
    const Gas& gas = physics->gas;
    return {block,
            gas.viscosity_law<T>(),
            static_cast<T>(gas.gamma / gas.prandtl),
            physics->grid.template per_width<T>(),
            static_cast<T>(step()),
            physics->scheme.positivity,
            drive<T>()};
  }

  template <int R = 2, class Kernels>
  void seal_walls(const Kernels& kernels) const {
    if constexpr (R < most_reach) {
      if (R < physics->scheme.reach()) return seal_walls<R + 1>(kernels);
    }
    kernels.each(WallSeal<T, R>{block, outside, flux(), step()});
  }

  template <class Kernels>
  void fill(const Kernels& kernels, Reader reader, bool only_edges = false, int axis = -1) const {
    fill_bodies(kernels, *physics, *layup, block, outside,
                {footing_of(*physics).along, reader, only_edges, axis});
  }

  template <class Kernels>
  void advect(const Kernels& kernels) const {
    const int reach = physics->scheme.reach();
    fill(kernels, Reader::euler);
    kernels.each(GhostFill<T>(block, outside, physics->gas, footing_of(*physics).along, reach,
                              Reader::euler));
    const CentralStage<T> all{
        block, flux(), {courant(0), courant(1), courant(2)}, static_cast<T>(times.share)};
    const bool at_once = all.flux.central && kernels.central(reach, all);
    if (at_once && block.rough == nullptr) return;
    for (int axis = 0; axis < block.axes; ++axis) {
      fill(kernels, Reader::euler, true, axis);
      kernels.sweep(reach, sweep(axis, at_once));
    }
  }

  template <class Kernels>
  void operator()(const Kernels& kernels) const {
    const Gas& gas = physics->gas;
    advect(kernels);
    const bool viscous = gas.viscosity > 0;
    if (physics->force || physics->sources.any() || (physics->mass_flow && !viscous)) {
      kernels.each(AddSources<T>{block, outside, gas, physics->sources,
                                 viscous ? std::array<double, 3>{} : drive<double>(), step()});
    }
    if (physics->force) seal_walls(kernels);
    if (viscous) diffuse(kernels);
    // The sweeps make nonsense of solid cells, which must not grow into NaNs.
    if (block.sites == nullptr) return;
    Block<T> result = block;
    result.q = block.next;
    kernels.each(BodyReset{
        {layup->near(physics->grid, {block.origin, block.size}, 0, 0, block.origin), block.stride},
        block.sites,
        {result, 0},
        1});
  }

  template <class Kernels>
  void diffuse(const Kernels& kernels) const {
    const int depth = footing_of(*physics).along;
    fill(kernels, Reader::euler, true);
    if (std::ranges::any_of(physics->rules, &FaceRule::isothermal)) {
      fill(kernels, Reader::diffusion);
      kernels.each(
          GhostFill<T>(block, outside, physics->gas, depth, viscous_reach, Reader::diffusion));
    }
    kernels.diffuse(diffusion());
    kernels.each(WallWork<T>(diffusion(), physics->grid));
  }
};

/// The FP64 instructions that take as long as a cell does, fitted to an H100.
double operations_of(const Physics& physics) {
  // For each axis: orders 3, 5, 7 and 9, then the central flux, then viscosity.
  constexpr std::array<double, 6> in_double{560, 730, 1250, 1920, 300, 330};
  constexpr std::array<double, 6> in_single{330, 450, 680, 990, 160, 200};
  const Scheme& scheme = physics.scheme;
  const auto& costs = scheme.single_precision ? in_single : in_double;
  return physics.grid.axes * (costs[scheme.flux == Flux::weno ? scheme.reach() - 2 : 4] +
                              (physics.gas.viscosity > 0 ? costs.back() : 0));
}

template <class T, int N>
Fields<T, N> stage(const Fields<T, N>& q, const Fields<T, N>& base,
                   const Array<std::uint8_t, N>& rough, const Solids<N>& solids,
                   const std::shared_ptr<const Physics>& physics, const StageTimes& times) {
  Fields<T, N> next = arrays_like<T, N + 2>(q[0]);
  const Edges<> edges = edges_of(physics->grid);
  const int depth = std::max(footing_of(*physics).along, solids.layup.reach);
  const auto record = [&](const auto&... marks) {
    for_each_tile("stage", ghosted(q, depth, edges), read(base), write(next), table(physics->rules),
                  table(code_for_steps(*physics)), table(*physics->stations), marks...,
                  operations(operations_of(*physics)), any_axis, crossing_of(physics->grid),
                  [physics, times, layup = solids.layup](
                      const Tile<N>& tile, const auto& from, const auto& start, const auto& to,
                      auto rules, auto code, auto stations, const auto&... marked) {
                    const Tables tables{rules, code, stations};
                    Block<T> block = tables.block<T>(physics->grid, tile, from);
                    block.base = pointers_of<const T*>(start);
                    block.next = pointers_of<T*>(to);
                    (attach(block, marked.data), ...);
                    with_kernels(tile, Stage<T>{physics.get(), &layup, block,
                                                tables.outside(*physics, times.time), times});
                  });
  };
  const auto with_sites = [&](const auto&... marks) {
    solids.sites ? record(marks..., ghosted(solids.sites, depth, edges)) : record(marks...);
  };
  rough ? with_sites(ghosted(rough, physics->scheme.reach(), edges)) : with_sites();
  return next;
}

}  // namespace

template <class T, int N>
void take_step(Fields<T, N>& q, const Array<std::uint8_t, N>& rough, const Solids<N>& solids,
               const std::shared_ptr<const Physics>& physics, double time, double dt,
               double drive) {
  Fields<T, N> between = stage<T, N>(q, q, rough, solids, physics, {time, dt, 1, drive});
  between = stage<T, N>(between, q, rough, solids, physics, {time + dt, dt, 0.25, drive});
  q = stage<T, N>(between, q, rough, solids, physics, {time + dt / 2, dt, 2.0 / 3, drive});
}

#define INSTANCE(T, N)                                                                          \
  template void take_step<T, N>(Fields<T, N>&, const Array<std::uint8_t, N>&, const Solids<N>&, \
                                const std::shared_ptr<const Physics>&, double, double, double);
WENO_FOR_EVERY_FLOW(INSTANCE)
#undef INSTANCE

}  // namespace spillway::weno
