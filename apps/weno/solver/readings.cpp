#include "weno/solver/readings.hpp"

#include <algorithm>
#include <ranges>

#include "weno/bodies/loads.hpp"
#include "weno/bodies/solids.hpp"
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

template <class T>
void attach(Survey<T>& survey, std::uint8_t* rough) {  // NOLINT(readability-non-const-parameter)
  survey.rough = rough;
}

template <class T>
void attach(Survey<T>& survey, const Site* sites) {
  survey.block.sites = sites;
}

/// One survey on one tile.
template <class T>
struct Surveyor {
  const Physics* physics;
  const Layup* layup;
  Survey<T> survey;
  Surroundings outside;
  double until;

  template <class Kernels>
  void operator()(const Kernels& kernels) const {
    const Gas& gas = physics->gas;
    const Block<T>& block = survey.block;
    if (survey.reach() > 0)
      fill_bodies(kernels, *physics, *layup, block, outside, {survey.reach()});
    if (survey.senses)
      kernels.each(
          GhostFill<T>(survey.block, outside, gas, survey.reach(), survey.reach(), Reader::sensor));
    kernels.survey(survey);
    if (std::ranges::any_of(physics->rules, can_set_the_pace))
      kernels.each(FaceSurvey<T>{survey, outside, gas, pace_of<double>(gas), until});
    if (physics->force || physics->sources.any())
      kernels.each(SourceSurvey<T>{survey, outside, gas, physics->sources, until});
    if (block.sites == nullptr) return;
    kernels.some(BodySurvey{immersion_of(*physics, *layup, block, outside),
                            layup->near(physics->grid, survey.owned, 0, 1, block.origin),
                            pace_of<double>(gas), until, survey.health,
                            survey.adds_up ? survey.sums + Totals::words : nullptr});
  }
};

}  // namespace

Readings::Readings(SurveyWords words, const Physics& physics)
    : words_(std::move(words)), bodies_(physics.bodies.size()) {
  for (std::size_t i = Totals::words + bodies_ * Loads::words; i + 1 < words_.size(); i += 2)
    health_.join({words_[i], words_[i + 1]});
}

Means Readings::means(double weight) const {
  Totals::Values all = Totals::values(words_);
  for (double& sum : all) sum /= weight;
  Means means{all[0], all[1], all[2], all[3], all[4]};
  for (std::size_t body = 0; body < bodies_; ++body)
    means.loads.push_back(
        Loads::values(std::span(words_).subspan(Totals::words + body * Loads::words)));
  return means;
}

bool has_sensor(const Physics& physics) {
  const Flux flux = physics.scheme.flux;
  if (flux == Flux::central && !physics.bodies.empty()) return true;
  return flux == Flux::hybrid ||
         (flux == Flux::central && std::ranges::any_of(std::views::iota(0, 6), [&](int face) {
            return may_be_open(physics, face / 2, face % 2);
          }));
}

// Accumulators only add, so each rank has words of its own for its largest values.
template <class T, int N>
Future<SurveyWords> survey_of(const Runtime& runtime, const Fields<T, N>& q,
                              const Solids<N>& solids,
                              const std::shared_ptr<const Physics>& physics,
                              const SurveyOrder& order, Array<std::uint8_t, N>& rough) {
  const Survey<T> common = survey_for<T>(*physics, order.adds_up);
  const std::size_t sums = Totals::words + physics->bodies.size() * Loads::words;
  const auto callback = [common, sums, physics, order, layup = solids.layup, rank = runtime.rank()](
                            const Tile<N>& tile, const auto& from, std::span<Word> words,
                            auto rules, auto code, auto stations, const auto&... marks) {
    const Tables tables{rules, code, stations};
    Survey<T> survey = common;
    survey.block = tables.block<T>(physics->grid, tile, from);
    survey.owned = extent_of(tile.owned());
    (attach(survey, marks.data), ...);
    survey.sums = words.data();
    survey.health = words.data() + sums + 2 * rank;
    with_kernels(tile, Surveyor<T>{physics.get(), &layup, survey,
                                   tables.outside(*physics, order.time), order.until});
  };
  const auto record = [&](const auto& cells, const auto&... marks) {
    return for_each_tile("survey", cells, accumulators<Word>(sums + 2 * runtime.ranks()),
                         table(physics->rules), table(code_for_steps(*physics)),
                         table(*physics->stations), marks...,
                         operations(common.reach() > 0 ? 150.0 * N : 0), any_axis,
                         crossing_of(physics->grid), callback);
  };
  const Edges<> edges = edges_of(physics->grid);
  const int depth = std::max(common.reach(), solids.layup.reach);
  const auto with_sites = [&](const auto&... marks) {
    const auto around = ghosted(q, depth, edges);
    return solids.sites ? record(around, marks..., ghosted(solids.sites, depth, edges))
                        : record(around, marks...);
  };
  if (!has_sensor(*physics)) return depth > 0 ? with_sites() : record(read(q));
  rough = Array<std::uint8_t, N>(q[0], q[0].shape());
  return with_sites(write(rough));
}

#define INSTANCE(T, N)                                       \
  template Future<SurveyWords> survey_of<T, N>(              \
      const Runtime&, const Fields<T, N>&, const Solids<N>&, \
      const std::shared_ptr<const Physics>&, const SurveyOrder&, Array<std::uint8_t, N>&);
WENO_FOR_EVERY_FLOW(INSTANCE)
#undef INSTANCE

}  // namespace spillway::weno
