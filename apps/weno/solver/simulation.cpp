#include "weno/solver/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <iomanip>
#include <sstream>
#include <utility>

#include "spillway/error.hpp"
#include "spillway/load.hpp"
#include "weno/case/stretch.hpp"
#include "weno/solver/clock.hpp"
#include "weno/solver/drive.hpp"

namespace spillway::weno {
namespace {

/// With the time step known, this many steps are recorded ahead of the last one whose results are
/// in, so that the library can choose its passes freely.
constexpr std::size_t steps_ahead = 48;

/// From one choice of time step to the next. It bounds how far ahead the faces must be looked at.
constexpr double most_growth = 1.5;

/// docs/weno-method.md has the errors that were measured on either side of it.
constexpr double highest_mach = 10;

void check_shape(Runtime& runtime, const CaseFile& file, const Grid& grid, bool vectors) {
  std::vector<std::int64_t> wanted(grid.cells.rend() - grid.axes, grid.cells.rend());
  if (vectors) wanted.push_back(3);
  const std::vector<std::int64_t> shape = inspect(runtime, file.path, file.dataset).shape;
  std::vector<std::int64_t> padded = wanted;
  while (padded.size() < shape.size()) padded.insert(padded.begin(), 1);
  if (shape == padded) return;
  const auto text = [](const std::vector<std::int64_t>& extents) {
    std::string list;
    for (const std::int64_t extent : extents)
      list += (list.empty() ? "" : ", ") + std::to_string(extent);
    return '(' + list + ')';
  };
  throw FileError('"' + file.path.string() + "\" has the shape " + text(shape) +
                  ", but the grid needs " + text(wanted) +
                  (grid.axes > 1 ? ", with x after y" : ""));
}

/// What a checkpoint holds beside the flow, as numbers in a line of text.
struct Standing {
  Clock::Reading clock;
  double dt = 0;     ///< Before it is cut to land on a time.
  double taken = 0;  ///< The step that led here.
  Drive drive{};

  void each(bool driven, const auto& visit) {
    for (Moment* moment : {&clock.start, &clock.now, &clock.anchor}) {
      visit(moment->step);
      visit(moment->time);
    }
    for (double* number : {&clock.length, &dt, &taken}) visit(*number);
    visit(clock.past_snapshots);
    if (!driven) return;
    for (double* number : {&drive.force, &drive.last_flow, &drive.last_time}) visit(*number);
  }
};

std::string to_text(Standing standing, const Case& flow) {
  std::ostringstream text;
  text << std::setprecision(17);
  standing.each(flow.physics.mass_flow.has_value(), [&](auto number) { text << number << ' '; });
  return text.str();
}

Standing standing_in(const Checkpoint& checkpoint, const Case& flow) {
  std::istringstream text(checkpoint.state());
  Standing standing;
  standing.each(flow.physics.mass_flow.has_value(), [&](auto& number) { text >> number; });
  if (!text)
    throw FileError('"' + checkpoint.path().string() + "\" does not say when it was written");
  return standing;
}

class Simulation {
 public:
  Simulation(Runtime& runtime, const Case& flow, const Course& course, Observer& observer)
      : case_(&flow),
        course_(&course),
        observer_(&observer),
        outset_(course.resumed != nullptr ? standing_in(*course.resumed, flow)
                                          : Standing{Clock(flow, course.start).reading()}),
        start_(outset_.clock.start),
        clock_(flow, outset_.clock),
        done_before_(clock_.ended() ? 0 : clock_.progress()),
        flow_(start_flow(runtime, flow, start_.time, course.resumed)),
        weight_(flow_->weight()),
        statistics_(runtime, flow, clock_.now().time, course.resumed),
        dt_(outset_.dt),
        drive_(outset_.drive) {}

  Moment run() {
    const Timing& time = case_->time;
    if (course_->warn) std::ranges::for_each(flow_->warnings(), course_->warn);
    observe(outset_.taken);
    settle(0);
    dt_ = time.dt.value_or(dt_);
    while (!clock_.ended()) {
      const double now = clock_.now().time;
      if (refreshes() && (!time.dt || case_->physics.mass_flow)) refresh();
      if (now + dt_ == now || !std::isfinite(dt_)) throw stalled();
      const double taken = clock_.advance(dt_);
      flow_->step(now, taken, drive_.force);
      observe(taken);
      const std::int64_t step = clock_.now().step;
      const bool keeping =
          !clock_.ended() && course_->wants_checkpoint && course_->wants_checkpoint(step);
      settle(pending_.back().snapshots.empty() && !keeping ? steps_ahead : 0);
      if (keeping) keep(taken);
    }
    return clock_.now();
  }

 private:
  /// The results of one step, which may not have run yet.
  struct Pending {
    Moment moment;
    double dt;
    double drive;
    double progress;
    bool row;
    bool adds_up;
    Future<SurveyWords> survey;
    std::vector<std::function<void()>> measurements{};
    std::vector<std::function<void()>> snapshots{};
  };

  [[nodiscard]] bool refreshes() const { return clock_.steps_taken() % case_->time.refresh == 0; }

  /// Chooses the time step and the drive for the next steps.
  void refresh() {
    settle(0);
    if (!case_->time.dt)
      dt_ = std::min(case_->physics.scheme.cfl / rate_, dt_ > 0 ? most_growth * dt_ : HUGE_VAL);
    if (case_->physics.mass_flow)
      drive_.steer(case_->physics, means_, clock_.now().time, dt_,
                   static_cast<double>(case_->time.refresh));
  }

  void keep(double taken) {
    flow_->keep([&](std::vector<NamedArray> arrays) {
      if (const LineSums* sums = statistics_.sums()) arrays.push_back(sums->array());
      course_->keep(clock_.now().step, arrays,
                    to_text({clock_.reading(), dt_, taken, drive_}, *case_) + statistics_.state());
    });
  }

  void observe(double dt) {
    const Moment& now = clock_.now();
    // A face may change while the next choice of time step holds.
    const double until = now.time + most_growth * dt_ * static_cast<double>(case_->time.refresh);
    const bool row = now.step % case_->output.history == 0 || now.step == start_.step ||
                     clock_.ended() || clock_.snapshot();
    const bool adds_up = row || (case_->physics.mass_flow && refreshes());
    Pending& pending =
        pending_.emplace_back(Pending{now, dt, drive_.force, clock_.progress(), row, adds_up,
                                      flow_->survey({now.time, until, adds_up})});
    const Occasion occasion{flow_.get(), &statistics_, now, dt};
    pending.measurements = {statistics_.sample(*flow_, now), observer_->begin_measuring(occasion)};
    if (const auto number = clock_.snapshot())
      pending.snapshots.push_back(observer_->begin_snapshot(occasion, number));
    if (clock_.ended()) {
      pending.snapshots.push_back(observer_->begin_snapshot(occasion, std::nullopt));
      flow_.reset();  // The last state then goes to its file and nowhere else.
    }
  }

  /// Reports the steps that have run, and runs more until at most `most` wait.
  void settle(std::size_t most) {
    while (pending_.size() > most || (!pending_.empty() && pending_.front().survey.ready())) {
      report(pending_.front());
      pending_.pop_front();
    }
  }

  void report(const Pending& step) {
    const Readings health(step.survey.get(), case_->physics);
    if (const auto cell = health.broken_cell()) {
      const Error error = health.blames_a_face() ? bad_face(step, *cell, health.blames_a_body())
                                                 : blown_up(step, *cell);
      flow_.reset();  // What is recorded is then dropped.
      pending_.clear();
      throw Error(error);
    }
    watch_mach_number(step.moment, health.mach());
    rate_ = course_->assumed_rate.value_or(health.rate());
    if (step.adds_up) means_ = health.means(weight_);
    if (step.row) observer_->add_row(step.moment, step.dt, means_, step.drive);
    for (const auto& finish : step.measurements) finish();
    for (const auto& finish : step.snapshots) finish();
    if (course_->progress) course_->progress((step.progress - done_before_) / (1 - done_before_));
  }

  void watch_mach_number(const Moment& moment, double mach) {
    if (std::round(mach) <= highest_mach || !course_->warn || std::exchange(warned_of_mach_, true))
      return;
    std::ostringstream text;
    text << "at time " << moment.time << " the flow reaches Mach " << std::round(mach)
         << ", past the limit of " << highest_mach
         << ". The heat of such gas can be lost among the errors in its kinetic energy, so its "
            "pressure "
            "and density may be wrong.";
    course_->warn(text.str());
  }

  [[nodiscard]] std::string describe(std::int64_t number) const {
    return cell_text(case_->physics.grid, number) + ',';
  }

  [[nodiscard]] Error bad_face(const Pending& step, std::int64_t cell, bool of_body) const {
    std::ostringstream text;
    text << (of_body ? "bodies: the wall" : case_->boundary_origin + ": the face") << " beside "
         << describe(cell) << " has at time " << step.moment.time
         << " a density, a pressure or a temperature that is not a positive number, or a velocity "
            "that is not finite";
    return Error{text.str()};
  }

  [[nodiscard]] Error blown_up(const Pending& step, std::int64_t cell) const {
    const std::string fault = " has a density or a pressure that is not a positive number";
    if (step.moment.step == start_.step) {
      return Error{case_->initial.origin + ": " + describe(cell) + fault +
                   ", or a velocity that is not finite"};
    }
    const Scheme& scheme = case_->physics.scheme;
    const double cfl = step.dt * rate_;
    std::ostringstream text;
    text << "the solution blew up in step " << step.moment.step << ", at time " << step.moment.time
         << ": " << describe(cell) << fault << ".\nThat step's CFL number was "
         << std::setprecision(3) << cfl << ". Lower "
         << (case_->time.dt ? "time.dt" : "scheme.cfl");
    if (!case_->time.dt && case_->time.refresh > 1) text << " or time.refresh";
    if (!scheme.positivity) text << ", set scheme.positivity to true";
    if (scheme.single_precision) text << ", use float64";
    text << (cfl > 1 ? "." : ", or check the faces and the force near that cell.");
    return Error{text.str()};
  }

  [[nodiscard]] Error stalled() {
    settle(0);
    std::ostringstream text;
    text << "after step " << clock_.now().step << ", a time step of " << dt_
         << " cannot advance the time from " << clock_.now().time
         << ".\nIf that is not time.dt, the flow has a near vacuum or has blown up; lower "
            "scheme.cfl.";
    return Error{text.str()};
  }

  const Case* case_;
  const Course* course_;
  Observer* observer_;
  Standing outset_;
  Moment start_;
  Clock clock_;
  double done_before_;  ///< The share of the run that earlier jobs did.
  std::unique_ptr<Flow> flow_;
  double weight_;
  TimeMeans statistics_;
  std::deque<Pending> pending_;
  double dt_;  ///< Before it is cut to land on a time.
  Drive drive_;
  double rate_ = 0;  ///< Of the last state that is known.
  Means means_;      ///< Of the last that has them.
  bool warned_of_mach_ = false;
};

}  // namespace

Moment check_start(Runtime& runtime, const Case& flow) {
  const Grid& grid = flow.physics.grid;
  const Initial& initial = flow.initial;
  Moment start;
  std::string origin;
  try {
    for (const CaseFile& file : files_of(flow.physics.bodies)) {
      origin = file.origin;
      check_shape(runtime, file, grid, false);
    }
    if (const std::optional<CaseFile>& snapshot = initial.snapshot) {
      origin = snapshot->origin;
      start = check_snapshot(runtime, snapshot->path);
      Grid own = grid;
      if (initial.interpolates) {
        const std::array<Positions, 3> places = positions_in(runtime, snapshot->path, grid);
        for (int axis = 0; axis < grid.axes; ++axis)
          own.cells[axis] = std::ssize(places[axis].centres);
      }
      for (const char* dataset : {density_dataset, velocity_dataset, pressure_dataset})
        check_shape(runtime, {snapshot->path, dataset, origin}, own, dataset == velocity_dataset);
      if (!initial.interpolates) check_places(runtime, snapshot->path, grid);
    } else {
      for (const CaseFile& file : files_of(initial)) {
        origin = file.origin;
        check_shape(runtime, file, grid, initial.vectors && origin == initial.vectors->origin);
      }
    }
  } catch (const FileError& error) {
    const std::string cause = error.what();
    const bool other_grid = initial.snapshot && origin == initial.snapshot->origin &&
                            !initial.interpolates &&
                            cause.find("but the grid") != std::string::npos;
    throw FileError(
        origin + ": " + cause +
        (other_grid ? ".\nTo start from another grid, set initial.interpolate to true." : ""));
  }
  return Clock(flow, flow.time.start ? Moment{0, *flow.time.start} : start).now();
}

Moment check_resume(const Case& flow, const Checkpoint& checkpoint) {
  return Clock(flow, standing_in(checkpoint, flow).clock).now();
}

Moment simulate(Runtime& runtime, const Case& flow, const Course& course, Observer& observer) {
  return Simulation(runtime, flow, course, observer).run();
}

}  // namespace spillway::weno
