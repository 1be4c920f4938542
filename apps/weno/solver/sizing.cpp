#include "weno/solver/sizing.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "weno/case/stretch.hpp"

namespace spillway::weno {
namespace {

class LastSnapshot final : public Observer {
 public:
  LastSnapshot(Runtime& runtime, const Physics& physics, std::filesystem::path path)
      : runtime_(&runtime), physics_(&physics), path_(std::move(path)) {}

  void add_row(const Moment& /*moment*/, double /*dt*/, const Means& /*means*/,
               double /*drive*/) override {}

  std::function<void()> begin_snapshot(const Occasion& now,
                                       std::optional<std::int64_t> /*number*/) override {
    if (path_.empty()) return [] {};
    const auto file = new_snapshot(*runtime_, path_, *physics_, now.moment);
    now.flow->write(file->datasets());
    return [file] { file->commit(); };
  }

 private:
  Runtime* runtime_;
  const Physics* physics_;
  std::filesystem::path path_;
};

/// The case on a grid of about `cells` or fewer, and with a gas at rest instead of any arrays.
Case coarsened(const Case& flow, double cells) {
  Case coarse = flow;
  coarse.output = {};
  if (!files_of(flow.initial).empty()) {
    coarse.initial = {};
    coarse.initial.first.expression = coarse.initial.second.expression = {1};
  }
  const Grid& grid = flow.physics.grid;
  Cell fewer = grid.cells;
  const double factor =
      std::pow(std::max(static_cast<double>(grid.size()) / cells, 1.0), 1.0 / grid.axes);
  for (int axis = 0; axis < grid.axes; ++axis) {
    const auto given = static_cast<double>(grid.cells[axis]);
    fewer[axis] = std::llround(std::max(given / factor, std::min(given, 16.0)));
  }
  coarse.physics = with_cells(flow.physics, fewer);
  for (Body& body : coarse.physics.bodies) {
    if (body.field) body = {body.name, body.origin, {1}};
  }
  return coarse;
}

/// The largest CFL number of a time step of 1 in the first `steps`, as a grid of `cells` shows it.
/// It is 0 if the start is not sound.
double early_rate(Runtime& runtime, const Case& flow, double time, double cells, int steps) {
  const Case coarse = coarsened(flow, cells);
  const auto state = start_flow(runtime, coarse, time);
  double rate = 0;
  for (;; --steps) {
    const Readings health(state->survey({time, time, false}).get(), coarse.physics);
    if (health.broken_cell()) break;
    rate = std::max(rate, health.rate());
    const double dt = flow.physics.scheme.cfl / health.rate();
    if (steps == 0 || time + dt > flow.time.end.value_or(HUGE_VAL)) break;
    state->step(time, dt, 0);
    time += dt;
  }
  double finer = 1;
  for (int axis = 0; axis < flow.physics.grid.axes; ++axis) {
    finer = std::max(finer, coarse.physics.grid.width[axis] / flow.physics.grid.width[axis]);
  }
  return finer * rate;
}

}  // namespace

std::optional<std::int64_t> estimate_steps(Runtime& runtime, const Case& flow,
                                           const Moment& start) {
  const Timing& time = flow.time;
  if (!time.end || (!time.dt && !files_of(flow.initial).empty())) return time.steps;
  double dt = time.dt.value_or(0);
  if (!time.dt) {
    // A gas at rest shows its speeds only once it has moved.
    const double rate = std::max(early_rate(runtime, flow, start.time, 1e5, 0),
                                 early_rate(runtime, flow, start.time, 4e3, 10));
    if (rate == 0) return time.steps;
    dt = flow.physics.scheme.cfl / rate;
  }
  const double steps = std::min(std::ceil((*time.end - start.time) / dt - 1e-6), 1e18);
  return std::min(static_cast<std::int64_t>(steps), time.steps.value_or(INT64_MAX));
}

apps::Work work_of(const Case& flow, std::int64_t steps, const std::filesystem::path& snapshot) {
  const auto record = [=](Runtime& runtime, std::int64_t count) {
    Case cut = flow;
    cut.time.steps = count;
    cut.time.end.reset();
    cut.output = {.history = flow.output.history, .statistics = flow.output.statistics};
    LastSnapshot observer(runtime, cut.physics, snapshot);
    const double fast = 1e3 / *std::ranges::min_element(flow.physics.grid.width);
    simulate(runtime, cut, {.assumed_rate = fast}, observer);
  };
  const auto sample = [=](Runtime& runtime) {
    const Case coarse = coarsened(flow, 1.2e5 * runtime.info().threads);
    return
        [state = std::shared_ptr(start_flow(runtime, coarse, 0)), history = flow.output.history] {
          const auto readings = state->survey({0, 0, history == 1});
          state->step(0, 0, 0);
          std::ignore = readings.get();
        };
  };
  const std::int64_t refresh =
      flow.time.dt && !flow.physics.mass_flow ? 48 : std::min<std::int64_t>(flow.time.refresh, 96);
  return {steps, (11 / refresh + 1) * refresh, record, sample};
}

}  // namespace spillway::weno
