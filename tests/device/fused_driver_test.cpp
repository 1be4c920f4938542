// The GPU's fused kernel itself, on a simulated GPU. Its blocks are smaller than a real one's, so
// that small arrays have many.

#include "support/simulated_gpu.hpp"
// That comes first.

#include <gtest/gtest.h>

#include <cmath>

#include "runtime/naive.hpp"
#include "runtime/scramble.hpp"
#include "spillway/detail/host/call.hpp"
#include "spillway/detail/kernel/fused.hpp"
#include "support/dice.hpp"

namespace spillway::test {
namespace {

using detail::Mode;
using detail::cuda::FusedShape;

template <class T, int N>
std::array<detail::AxisRules, 3> rules_of(const Edges<T>& edges) {
  std::array<detail::AxisRules, 3> rules;
  const auto rule = [&](int axis, int side) {
    const Face<T>& face = edges.face(axis, side);
    return face.edge ? static_cast<detail::Rule>(*face.edge) : detail::Rule::constant;
  };
  for (int axis = 0; axis < N; ++axis) rules[axis] = {rule(axis, 0), rule(axis, 1)};
  return rules;
}

/// Mixes all that it may read. A float is NaN now and then, with a sign that the next step sees.
template <class T, int N, class Reach>
struct MixAll {
  Cell seed;
  Cell nans_one_in;

  static Cell bits(T value) {
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(value)) return std::signbit(value) ? 1 : 2;
    }
    return static_cast<Cell>(value);
  }

  void operator()(T& cell, const auto& u, const auto& k, const Index<N>& i) const {
    Cell state = mix(mix(seed, i), bits(cell));
    state = mix_around<N, Reach>(state, [&](auto... offsets) { return bits(u(offsets...)); });
    state = mix_around<N, std::remove_cvref_t<decltype(star<1>)>>(state, k);
    cell = static_cast<T>(state >> 9U);
    if (std::is_floating_point_v<T> && state % nans_one_in == 0) {
      cell = -std::numeric_limits<T>::quiet_NaN();
    }
  }
};

/// Steps with a coefficient that has a reach, and with constants that change from step to step.
template <class T, int N, auto Declared, Mode M, class Shape>
class Steps {
  using Reach = std::remove_cvref_t<decltype(Declared)>;
  using Output = detail::CellOperand<T, 1, false, M>;
  using State = detail::StencilOperand<T, N, 1, false, Reach, true>;
  using Coefficient = detail::StencilOperand<std::uint16_t, N, 1, false,
                                             std::remove_cvref_t<decltype(star<1>)>, false>;
  using Form = detail::Step<Output, State, Coefficient, detail::PositionOperand<N>>;

 public:
  Steps(const spillway::Shape<N>& shape, const Edges<T>& edges, Cell nans_one_in = ~Cell{0})
      : edges_(edges), old_(shape), now_(shape), k_(shape) {
    each_cell(now_.domain(), [&](const Index<N>& i) {
      old_[i] = static_cast<T>(mix(1, i) >> 9U);
      now_[i] = static_cast<T>(mix(2, i) >> 9U);
      k_[i] = mix(3, i);
    });
    for (int axis = 0; axis < N; ++axis) {
      if (edges.face(axis, 0).edge != periodic) k_edges_.set(axis, mirror, clamp);
    }
    for (int step = 0; step < Shape::steps; ++step) {
      kernels_.of[step] = {static_cast<Cell>(step), nans_one_in};
      State state{};
      for (int face = 0; face < 2 * N; ++face) {
        state.constants[face / 2][face % 2] = edges_at(step).face(face / 2, face % 2).value;
      }
      kernels_.set_constants(step, state);
    }
  }

  /// Nothing outside `box` may be written. With no multiprocessors to fill, runs would be long.
  void expect_the_naive_result(int steps, const Box<N>& box, int multiprocessors = 1) {
    std::array results{Naive<T, N>(now_.shape), Naive<T, N>(now_.shape)};
    simulate(steps, box, multiprocessors, results);
    std::array levels{old_, now_};
    for (int step = 0; step < steps; ++step) {
      const Edges<T> edges = edges_at(step);
      each_cell(now_.domain(), [&](const Index<N>& i) {
        T cell = M == Mode::update ? levels[0][i] : T();
        kernels_.of[step](cell, levels[1].around(i, edges), k_.around(i, k_edges_), i);
        levels[0][i] = detail::storable(cell);
      });
      std::swap(levels[0], levels[1]);
    }
    for (int level = M == Mode::update ? 0 : 1; level < 2; ++level) {
      Naive<T, N> expected(now_.shape);
      each_cell(box, [&](const Index<N>& i) { expected[i] = levels[level][i]; });
      EXPECT_TRUE(std::ranges::equal(std::as_bytes(std::span(results[level].cells)),
                                     std::as_bytes(std::span(expected.cells))))
          << steps << " steps on " << N << " axes, level " << level;
    }
  }

  void expect_the_naive_result(int steps) { expect_the_naive_result(steps, now_.domain()); }

 private:
  [[nodiscard]] Edges<T> edges_at(int step) const {
    Edges<T> edges = edges_;
    for (int axis = 0; axis < N; ++axis) {
      std::array faces{edges.face(axis, 0), edges.face(axis, 1)};
      for (Face<T>& face : faces) face.value += step;
      edges.set(axis, faces[0], faces[1]);
    }
    return edges;
  }

  void simulate(int steps, const Box<N>& box, int multiprocessors,
                std::array<Naive<T, N>, 2>& results) {
    const Index<3> extent = detail::with_axes<3>(now_.shape, 1);
    const auto bytes = [&](auto& array) { return reinterpret_cast<std::byte*>(&array[box.lo]); };
    detail::Piece piece;
    piece.geometry = {detail::with_axes<3>(box), {extent[1] * extent[2], extent[2], 1}};
    piece.start = static_cast<std::int64_t>(now_.place(box.lo));
    piece.arrays = {{},
                    {nullptr, extent, rules_of<T, N>(edges_)},
                    {nullptr, extent, rules_of<std::uint16_t, N>(k_edges_)},
                    {bytes(old_), extent, {}},
                    {bytes(results[0]), extent, {}}};
    const Output output{{&results[1][box.lo]}, 0};
    State state{};
    state.data[0] = &now_[box.lo];
    state.first = 1;
    Coefficient k{};
    k.data[0] = &k_[box.lo];
    k.first = 2;
    static_assert(detail::cuda::FusedMemory<Form, Shape>::bytes <= SimulatedGpu::shared_bytes);
    const auto plan = detail::cuda::plan_fused(piece, Form::form(output, state, k, {}),
                                               Shape::sizes(), steps, multiprocessors);
    const detail::cuda::BundleOf<Output, State, Coefficient, detail::PositionOperand<N>> all{
        {output}, {state}, {k}, {}};
    SimulatedGpu::launch({plan.grid.size()}, Shape::threads,
                         [&] { detail::cuda::drive_fused<Shape>(plan, kernels_, all, {}); });
  }

  Edges<T> edges_;
  Edges<std::uint16_t> k_edges_{periodic};
  Naive<T, N> old_;
  Naive<T, N> now_;
  Naive<std::uint16_t, N> k_;
  detail::cuda::StepKernels<Form, MixAll<T, N, Reach>, Shape::steps> kernels_{};
};

TEST(SimulatedFusion, AppliesEveryEdgeRuleAtEveryStepOnThreeAxes) {
  using Star = Steps<Cell, 3, star<1>, Mode::write, FusedShape<3, 1, 5, 2, 2>>;
  Star({5, 6, 27}, Edges<Cell>(mirror).set(1, constant(7), clamp).set(2, symmetric, constant(40)))
      .expect_the_naive_result(3);
  Star({4, 7, 9}, periodic).expect_the_naive_result(3, {{1, 2, 0}, {3, 6, 9}});
  using Cube = Steps<Cell, 3, box<1>, Mode::update, FusedShape<2, 2, 4, 2, 3>>;
  Cube({3, 5, 7}, Edges<Cell>(constant(5)).set(1, constant(20), mirror).set(2, clamp, constant(30)))
      .expect_the_naive_result(2);
}

TEST(SimulatedFusion, TakesAnyNumberOfStepsOfAWaveWithAReachOfTwo) {
  using Wave = Steps<Cell, 2, box<2>, Mode::update, FusedShape<4, 4, 1, 1, 4>>;
  Wave({9, 115}, Edges<Cell>(symmetric).set(1, mirror, clamp)).expect_the_naive_result(4);
  Wave({7, 12}, Edges<Cell>(constant(3)).set(1, constant(9), symmetric)).expect_the_naive_result(3);
  Wave({6, 37}, Edges<Cell>(periodic).set(0, clamp, mirror)).expect_the_naive_result(2);
  Wave({12, 40}, periodic).expect_the_naive_result(4, {{3, 5}, {8, 38}});
}

TEST(SimulatedFusion, MovesTilesSoThatWallsLieBetweenPatches) {
  using Cube = Steps<Cell, 3, box<1>, Mode::write, FusedShape<2, 2, 3, 3, 2>>;
  Cube({3, 13, 67}, Edges<Cell>(periodic).set(1, constant(20), mirror).set(2, clamp, constant(30)))
      .expect_the_naive_result(2);
  using Wave = Steps<Cell, 2, star<2>, Mode::update, FusedShape<3, 4, 1, 1, 4>>;
  Wave({7, 241}, Edges<Cell>(periodic).set(1, symmetric, mirror)).expect_the_naive_result(3);
  Wave({7, 252}, Edges<Cell>(periodic).set(1, mirror, clamp))
      .expect_the_naive_result(3, {{0, 1}, {7, 250}});
}

TEST(SimulatedFusion, GivesThePlanesAtTheFacesRunsOfTheirOwn) {
  using Bytes = Steps<std::uint8_t, 2, star<1>, Mode::write, FusedShape<2, 4, 1, 1, 4>>;
  Bytes({67, 24}, Edges<std::uint8_t>(periodic).set(0, mirror, constant(2)))
      .expect_the_naive_result(2, {{}, {67, 24}}, 3);
}

TEST(SimulatedFusion, StoresOneNanForAllBetweenTheSteps) {
  using Line = Steps<double, 1, star<2>, Mode::write, FusedShape<4, 4, 1, 1, 1>>;
  Line({1001}, periodic, 500).expect_the_naive_result(4);
  Line({403}, Edges<double>(clamp).set(0, constant(1), mirror), 50).expect_the_naive_result(4);
  using Plane = Steps<float, 2, star<1>, Mode::update, FusedShape<3, 2, 1, 1, 4>>;
  Plane({8, 60}, periodic, 100).expect_the_naive_result(3);
}

}  // namespace
}  // namespace spillway::test
