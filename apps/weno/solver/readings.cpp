#include "weno/solver/readings.hpp"

#include <algorithm>
#include <ranges>

#include "weno/case/boundary.hpp"
#include "weno/numerics/ghosts.hpp"
#include "weno/numerics/outer_survey.hpp"
#include "weno/solver/tiles.hpp"

namespace spillway::weno {
namespace {

/// Diffusion alone is then stable up to a CFL number of 1.4, as advection alone is.
template <class T>
Pace<T> pace_of(const Gas& gas) {
  return {static_cast<T>(gas.gamma), gas.viscosity_law<T>(),
          static_cast<T>(3 * std::max(4.0 / 3, gas.gamma / gas.prandtl))};
}

bool can_set_the_pace(const FaceRule& rule) {
  return (rule.kind >= FaceRule::Kind::state && rule.kind != FaceRule::Kind::choice) ||
         rule.isothermal || !rule.blowing.is_zero() ||
         !std::ranges::all_of(rule.given.velocity, &Expression::is_zero);
}

/// All but the tile's own part.
template <class T>
Survey<T> survey_for(const Physics& physics, bool adds_up) {
  Survey<T> survey{};
  survey.grid = physics.grid;
  for (int axis = 0; axis < physics.grid.axes; ++axis)
    survey.per_mean_width[axis] = static_cast<T>(1 / physics.grid.width[axis]);
  survey.pace = pace_of<T>(physics.gas);
  survey.adds_up = adds_up;
  survey.flow_axis = physics.mass_flow.value_or(MassFlow{}).axis;
  survey.senses = physics.scheme.flux == Flux::hybrid;
  const auto [ducros, compression, jump] = physics.scheme.sensor;
  survey.sensor = {static_cast<T>(ducros), static_cast<T>(compression), static_cast<T>(jump)};
  for (int axis = 0; axis < 3; ++axis) {
    constexpr std::int64_t far = std::int64_t{1} << 40U;  // A tile may go on past a periodic face.
    const std::int64_t first = may_be_open(physics, axis, 0) ? 2 : -far;
    const std::int64_t end = may_be_open(physics, axis, 1) ? physics.grid.cells[axis] - 2 : far;
    survey.inner.first[axis] = first;
    survey.inner.size[axis] = std::max<std::int64_t>(end - first, 0);
  }
  return survey;
}

/// One survey on one tile.
template <class T>
struct Surveyor {
  const Physics* physics;
  Survey<T> survey;
  Surroundings outside;
  double until;

  template <class Kernels>
  void operator()(const Kernels& kernels) const {
    const Gas& gas = physics->gas;
    if (survey.senses)
      kernels.each(
          GhostFill<T>(survey.block, outside, gas, survey.reach(), survey.reach(), Reader::sensor));
    kernels.survey(survey);
    if (std::ranges::any_of(physics->rules, can_set_the_pace))
      kernels.each(FaceSurvey<T>{survey, outside, gas, pace_of<double>(gas), until});
    if (physics->force || physics->sources.any())
      kernels.each(SourceSurvey<T>{survey, outside, gas, physics->sources, until});
  }
};

}  // namespace

bool has_sensor(const Physics& physics) {
  const Flux flux = physics.scheme.flux;
  return flux == Flux::hybrid ||
         (flux == Flux::central && std::ranges::any_of(std::views::iota(0, 6), [&](int face) {
            return may_be_open(physics, face / 2, face % 2);
          }));
}

// Accumulators only add, so each rank has words of its own for its largest values.
template <class T, int N>
Future<SurveyWords> survey_of(const Runtime& runtime, const Fields<T, N>& q,
                              const std::shared_ptr<const Physics>& physics,
                              const SurveyOrder& order, Array<std::uint8_t, N>& rough) {
  const Survey<T> common = survey_for<T>(*physics, order.adds_up);
  const auto callback = [=, rank = runtime.rank()](const Tile<N>& tile, const auto& from,
                                                   std::span<Word> words, auto rules, auto code,
                                                   auto stations, const auto&... marks) {
    const Tables tables{rules, code, stations};
    Survey<T> survey = common;
    survey.block = tables.block<T>(physics->grid, tile, from);
    survey.owned = extent_of(tile.owned());
    ((survey.rough = marks.data), ...);
    survey.sums = words.data();
    survey.health = words.data() + Totals::words + 2 * rank;
    with_kernels(tile, Surveyor<T>{physics.get(), survey, tables.outside(*physics, order.time),
                                   order.until});
  };
  const auto record = [&](const auto& cells, const auto&... marks) {
    return for_each_tile("survey", cells, accumulators<Word>(Totals::words + 2 * runtime.ranks()),
                         table(physics->rules), table(code_for_steps(*physics)),
                         table(*physics->stations), marks...,
                         operations(common.reach() > 0 ? 150.0 * N : 0), any_axis,
                         crossing_of(physics->grid), callback);
  };
  const auto around = ghosted(q, common.reach(), edges_of(physics->grid));
  if (!has_sensor(*physics)) return common.reach() > 0 ? record(around) : record(read(q));
  rough = Array<std::uint8_t, N>(q[0], q[0].shape());
  return record(around, write(rough));
}

#define INSTANCE(T, N)                                                                \
  template Future<SurveyWords> survey_of<T, N>(const Runtime&, const Fields<T, N>&,   \
                                               const std::shared_ptr<const Physics>&, \
                                               const SurveyOrder&, Array<std::uint8_t, N>&);
WENO_FOR_EVERY_FLOW(INSTANCE)
#undef INSTANCE

}  // namespace spillway::weno
