#include "weno/solver/time_means.hpp"

#include <iomanip>
#include <iterator>
#include <sstream>

#include "spillway/error.hpp"
#include "weno/solver/spectrum.hpp"

namespace spillway::weno {
namespace {

constexpr const char* any_statistics = "statistics over";

// A checkpoint's line for each starts with all that its sums depend on.

std::string label_of(const Averaging& averaging) {
  std::string label = any_statistics;
  for (int axis = 0; axis < 3; ++axis)
    label += averaging.over[axis] ? std::string{' ', "xyz"[axis]} : "";
  return label + " and time:";
}

std::string label_of(const Spectrum& spectrum) {
  std::string label = "spectrum " + spectrum.name + " along " + "xyz"[spectrum.axis];
  for (const Cell& cell : {spectrum.cells.first, spectrum.cells.size}) {
    for (const std::int64_t index : cell) label += ' ' + std::to_string(index);
  }
  return label + ':';
}

/// What follows `label` on its line.
std::string line_in(const Checkpoint* checkpoint, const std::string& label) {
  const std::string text = checkpoint != nullptr ? checkpoint->state() : "";
  const std::size_t at = text.find('\n' + label);
  if (at == std::string::npos) return {};
  const std::size_t first = at + 1 + label.size();
  return text.substr(first, text.find('\n', first) - first);
}

/// A later start than the checkpoint's samples have begins afresh.
Period period_in(std::istream& line, double start, double time) {
  Period period;
  if (line >> period.from >> period.to >> period.samples && period.from >= start) return period;
  return {std::max(start, time), std::max(start, time), 0};
}

}  // namespace

TimeMeans::TimeMeans(Runtime& runtime, const Case& flow, double time, const Checkpoint* resumed)
    : case_(&flow) {
  const std::optional<Averaging>& averaging = flow.output.statistics;
  std::istringstream line(averaging ? line_in(resumed, label_of(*averaging)) : "");
  std::string kept = line_in(resumed, any_statistics);
  if (line.str().empty() && !kept.empty() && (!averaging || averaging->start < time)) {
    kept.resize(kept.find(':'));
    throw UsageError("the checkpoint has " + (any_statistics + kept) +
                     ", which this case would lose.\nKeep output.statistics.over, or begin them "
                     "afresh with an output.statistics.start of " +
                     text_of(time) + " or later.");
  }
  if (averaging) {
    period_ = period_in(line, averaging->start, time);
    sums_.emplace(runtime, flow.physics.grid, averaging->line_axis,
                  period_.samples > 0 ? resumed : nullptr);
  }
  for (const Spectrum& spectrum : flow.output.spectra) {
    std::istringstream numbers(line_in(resumed, label_of(spectrum)));
    Powers& powers = spectra_.emplace_back(Powers{period_in(numbers, spectrum.start, time)});
    if (powers.period.samples > 0) powers.sums = {std::istream_iterator<double>(numbers), {}};
    recorded_.push_back(powers.period.to);
  }
}

std::function<void()> TimeMeans::sample(const Flow& flow, const Moment& moment) {
  const std::optional<Averaging>& averaging = case_->output.statistics;
  if (averaging && sums_ && moment.step % averaging->every == 0 && moment.time > period_.to) {
    flow.add_to(*sums_, moment.time, moment.time - period_.to);
    period_ = {period_.from, moment.time, period_.samples + 1};
  }
  std::vector<std::pair<std::size_t, Later<State<double>>>> due;
  for (std::size_t k = 0; k < spectra_.size(); ++k) {
    const Spectrum& spectrum = case_->output.spectra[k];
    if (moment.step % spectrum.every != 0 || moment.time <= recorded_[k]) continue;
    due.emplace_back(k, flow.states_in(spectrum.cells));
    recorded_[k] = moment.time;
  }
  return [this, due, moment] {
    for (const auto& [k, states] : due) {
      auto& [period, sums] = spectra_[k];
      const std::vector<double> powers =
          powers_of(case_->output.spectra[k], case_->physics, states());
      sums.resize(powers.size());
      for (std::size_t i = 0; i < sums.size(); ++i)
        sums[i] += (moment.time - period.to) * powers[i];
      period = {period.from, moment.time, period.samples + 1};
    }
  };
}

std::string TimeMeans::state() const {
  std::ostringstream text;
  text << std::setprecision(17);
  const auto add = [&](const std::string& label, const Period& period) {
    text << '\n' << label << ' ' << period.from << ' ' << period.to << ' ' << period.samples;
  };
  const std::optional<Averaging>& averaging = case_->output.statistics;
  if (averaging && period_.samples > 0) add(label_of(*averaging), period_);
  for (std::size_t k = 0; k < spectra_.size(); ++k) {
    add(label_of(case_->output.spectra[k]), spectra_[k].period);
    for (const double sum : spectra_[k].sums) text << ' ' << sum;
  }
  return text.str();
}

}  // namespace spillway::weno
