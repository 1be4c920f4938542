#include "weno/output/measurements.hpp"

#include <algorithm>
#include <numbers>
#include <sstream>

#include "weno/case/boundary.hpp"
#include "weno/output/past.hpp"
#include "weno/output/picture.hpp"
#include "weno/solver/spectrum.hpp"

namespace spillway::weno {
namespace {

using Reals = std::vector<double>;
using Axes = std::array<bool, 3>;

/// A CSV file whose rows start with the place of a cell.
class Sheet {
 public:
  /// The axes that are `joined` have no column.
  Sheet(const Grid& grid, const Axes& joined, const Names& names) : grid_(&grid), joined_(joined) {
    for (int axis = 0; axis < grid.axes; ++axis)
      text_ += joined[axis] ? "" : std::string{"xyz"[axis], ','};
    for (const std::string& name : names) text_ += name + ',';
    text_.back() = '\n';
  }

  void add(const Point& place, const Reals& values) {
    for (int axis = 0; axis < grid_->axes; ++axis)
      text_ += joined_[axis] ? "" : text_of(place[axis]) + ',';
    for (const double value : values) text_ += text_of(value) + ',';
    text_.back() = '\n';
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  const Grid* grid_;
  Axes joined_;
  std::string text_;
};

Cell nth_of(const Extent& cells, std::size_t item) {
  return shifted(cells.first, nth_cell(static_cast<std::int64_t>(item), cells.size));
}

std::string wall_stem(int axis, int side) {
  return std::string("wall-") + "xyz"[axis] + (side == 0 ? "-low" : "-high");
}

/// The cells that lie `depth` from a face.
Extent layer_of(const Grid& grid, int axis, int side, std::int64_t depth = 0) {
  Extent layer{.size = grid.cells};
  depth = std::min(depth, grid.cells[axis] - 1);
  layer.first[axis] = side == 0 ? depth : grid.cells[axis] - 1 - depth;
  layer.size[axis] = 1;
  return layer;
}

/// `loads` are those on the `cells` of a layer. Where the face is no wall, there is no row.
std::string wall_sheet(const Grid& grid, const Axes& joined, int axis, int side,
                       const Extent& cells, const std::vector<WallLoad>& loads,
                       std::optional<double> time) {
  Names names;
  for (int k = 0; k < grid.axes; ++k) {
    if (k != axis) names.push_back(std::string("shear_") + "xyz"[k]);
  }
  names.insert(names.end(), {"heat_flux", "pressure", "temperature"});
  if (time) names.emplace_back("time");
  Sheet sheet(grid, joined, names);
  for (std::size_t i = 0; i < loads.size(); ++i) {
    if (loads[i] == WallLoad{}) continue;
    Point place = grid.centre(nth_of(cells, i), 0);
    place[axis] = grid.face(axis, side * grid.cells[axis]);
    Reals values;
    for (int k = 0; k < grid.axes; ++k) {
      if (k != axis) values.push_back(loads[i][(k - axis + 2) % 3]);
    }
    values.insert(values.end(), loads[i].begin() + 2, loads[i].end());
    if (time) values.push_back(*time);
    sheet.add(place, values);
  }
  return sheet.text();
}

/// What is left of `cells` when the axes are averaged over.
Extent joined_along(Extent cells, const Axes& over) {
  for (int axis = 0; axis < 3; ++axis) cells.size[axis] = over[axis] ? 1 : cells.size[axis];
  return cells;
}

/// The weight of all the samples behind one mean.
double weight_of(const Grid& grid, const Averaging& averaging, const Period& period) {
  const Axes& over = averaging.over;
  return period.length() *
         part_of(grid, {.size = grid.cells}, {!over[0], !over[1], !over[2]}).weight();
}

/// Adds up the `sums` of the lines through `cells` along the other axes that are averaged over.
std::vector<Sums> joined_sums(const std::vector<Sums>& sums, const Grid& grid,
                              const Averaging& averaging, Extent cells) {
  if (averaging.line_axis >= 0) cells.size[averaging.line_axis] = 1;
  const Cell left = joined_along(cells, averaging.over).size;
  std::vector<Sums> joined(left[0] * left[1] * left[2]);
  for (std::size_t i = 0; i < sums.size(); ++i) {
    Cell cell = nth_cell(static_cast<std::int64_t>(i), cells.size);
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      if (!averaging.over[axis] || axis == averaging.line_axis) continue;
      weight /= grid.squeeze(axis, std::exchange(cell[axis], 0));
    }
    Sums& total = joined[cell[0] + left[0] * (cell[1] + left[1] * cell[2])];
    for (int k = 0; k < sums::count; ++k) total[k] += weight * sums[i][k];
  }
  return joined;
}

/// Whether a flow with so many axes has all the velocities in this name.
bool has_quantity(int axes, std::string_view name) {
  const std::string_view last = name.substr(name.find('_') + 1);
  return last.size() > 2 ||
         last.find_first_of(std::string_view("uvw").substr(axes)) == std::string_view::npos;
}

std::string note_of(const Period& period) {
  return std::to_string(period.samples) + " samples from time " + text_of(period.from) + " to " +
         text_of(period.to);
}

std::string note_of(const Moment& moment) { return "time " + text_of(moment.time); }

Measurements::Finish all_of(std::vector<Measurements::Finish> parts) {
  return [parts = std::move(parts)] {
    for (const auto& finish : parts) finish();
  };
}

}  // namespace

std::optional<std::int64_t> turn_of(const Schedule& when, const Occasion& now) {
  const auto [step, time] = now.moment;
  if (time < when.start.value_or(time)) return std::nullopt;
  if (when.every) return step % *when.every == 0 ? std::optional(step / *when.every) : std::nullopt;
  if (!when.interval) return std::nullopt;
  const auto passed = [&](double at, double slack) {
    return std::floor(at / *when.interval + slack);
  };
  const double turn = passed(time, 1e-9);
  const double before = now.dt > 0 ? passed(time - now.dt, 1e-9) : passed(time, -1e-9);
  return turn > before && std::abs(turn) < 1e18 ? std::optional(static_cast<std::int64_t>(turn))
                                                : std::nullopt;
}

Names value_names(const Grid& grid) {
  Names names(spectrum_names.begin(), spectrum_names.end());
  names.erase(names.begin() + 1 + grid.axes, names.begin() + 4);
  return names;
}

std::vector<double> values_of(const State<double>& state, const Physics& physics) {
  const Primitives gas = physics.gas.primitives(state);
  Reals values{gas.density, gas.pressure, physics.gas.temperature(gas)};
  values.insert(values.begin() + 1, gas.velocity.begin(), gas.velocity.begin() + physics.grid.axes);
  return is_empty(state) ? Reals(values.size()) : values;
}

Measurements::Measurements(Runtime& runtime, const Case& flow, std::filesystem::path folder,
                           Announce announce)
    : runtime_(&runtime), case_(&flow), folder_(std::move(folder)), announce_(std::move(announce)) {
  const Output& output = flow.output;
  for (const Picture& each : output.pictures) {
    series_.push_back({each.name.empty() ? "" : "picture-" + each.name, each.when,
                       std::bind_front(&Measurements::picture, this, each)});
  }
  for (const Cut& cut : output.lines)
    series_.push_back(
        {"line-" + cut.name, cut.when, std::bind_front(&Measurements::line, this, cut)});
  for (const Cut& cut : output.slices)
    series_.push_back(
        {"slice-" + cut.name, cut.when, std::bind_front(&Measurements::slice, this, cut)});
  for (const auto [axis, side] : walls_of(flow.physics)) {
    if (!output.walls) break;
    series_.push_back({wall_stem(axis, side), *output.walls,
                       std::bind_front(&Measurements::wall, this, axis, side)});
  }
}

bool Measurements::may_write(const std::filesystem::path& name) const {
  const std::string stem = name.stem();
  const std::string start = stem.substr(0, stem.rfind('-'));
  const Output& output = case_->output;
  if (std::ranges::count(Names{".csv", ".png", ".vtkhdf", ".xdmf"}, name.extension().string()) == 0)
    return false;
  const std::string last = stem.substr(std::min(start.size() + 1, stem.size()));
  const bool numbered = last == "final" || (!last.empty() && last.find_first_not_of("0123456789") ==
                                                                 std::string::npos);
  return (numbered && !start.empty() && std::ranges::count(series_, start, &Series::stem) > 0) ||
         (output.statistics && (stem == "statistics" || stem.starts_with("statistics-wall-"))) ||
         std::ranges::any_of(output.spectra,
                             [&](const Spectrum& each) { return stem == "spectrum-" + each.name; });
}

Measurements::Finish Measurements::begin(const Occasion& now) const {
  std::vector<Finish> parts;
  for (const Series& series : series_) {
    if (const auto turn = turn_of(series.when, now); turn && *turn >= 0)
      parts.push_back(series.begin(now, numbered(series.stem, *turn)));
  }
  return all_of(std::move(parts));
}

Measurements::Finish Measurements::begin(const Occasion& now,
                                         std::optional<std::int64_t> snapshot) const {
  std::vector<Finish> parts;
  for (const Series& series : series_) {
    const Schedule& when = series.when;
    if (snapshot && (!when.follows_snapshots() || now.moment.time < when.start.value_or(-HUGE_VAL)))
      continue;
    const bool plain = series.stem.empty();
    const std::string last = plain ? "final" : series.stem + "-final";
    parts.push_back(
        series.begin(now, snapshot ? numbered(plain ? "snapshot" : series.stem, *snapshot) : last));
  }
  const std::optional<Averaging>& averaging = case_->output.statistics;
  if (const LineSums* sums = now.statistics->sums(); sums != nullptr && averaging) {
    parts.push_back(means(*averaging, *sums, now));
    for (const auto [axis, side] : walls_of(case_->physics)) {
      if (!averaging->over[axis])
        parts.push_back(mean_wall(*averaging, *sums, axis, side, now.statistics->period()));
    }
  }
  parts.emplace_back([this, statistics = now.statistics] { write_spectra(*statistics); });
  return all_of(std::move(parts));
}

void Measurements::write_text(const std::string& name, const std::string& text,
                              const std::string& note) const {
  write_file(*runtime_, folder_ / name, std::as_bytes(std::span(text)));
  announce_(name, note);
}

Measurements::Finish Measurements::picture(const Picture& picture, const Occasion& now,
                                           const std::string& name) const {
  const Painter painter(case_->physics.grid, picture);
  return [=, this, time = now.moment.time, future = now.flow->slice(picture, painter.step())] {
    const std::vector<float> values = future.get();
    write_file(*runtime_, folder_ / (name + ".png"), painter.paint(values, time));
    const auto [low, high] = painter.range(values);
    std::ostringstream note;
    note << Picture::names.at(static_cast<int>(picture.field)) << " from " << low << " to " << high;
    announce_(name + ".png", note.str());
  };
}

Measurements::Finish Measurements::line(const Cut& cut, const Occasion& now,
                                        const std::string& name) const {
  return [=, this, moment = now.moment, later = now.flow->states_in(cut.cells)] {
    const Physics& physics = case_->physics;
    Names names = value_names(physics.grid);
    names.emplace_back("time");
    Sheet sheet(physics.grid, {}, names);
    for (std::size_t i = 0; const State<double>& state : later()) {
      Reals values = values_of(state, physics);
      values.push_back(moment.time);
      sheet.add(physics.grid.centre(nth_of(cut.cells, i++), 0), values);
    }
    write_text(name + ".csv", sheet.text(), note_of(moment));
  };
}

Measurements::Finish Measurements::slice(const Cut& cut, const Occasion& now,
                                         const std::string& name) const {
  return [=, this, moment = now.moment, later = now.flow->states_in(cut.cells)] {
    const Physics& physics = case_->physics;
    std::array<Reals, 3> cells;
    for (const State<double>& state : later()) {
      const Primitives gas = is_empty(state) ? Primitives{} : physics.gas.primitives(state);
      cells[0].push_back(gas.density);
      cells[1].insert(cells[1].end(), gas.velocity.begin(), gas.velocity.end());
      cells[2].push_back(gas.pressure);
    }
    Physics part;
    part.grid = part_of(physics.grid, cut.cells);
    part.gas = physics.gas;
    const auto file = new_snapshot(*runtime_, folder_ / (name + ".vtkhdf"), part, moment);
    for (int k = 0; const char* dataset : {density_dataset, velocity_dataset, pressure_dataset})
      file->datasets().write(dataset, cells.at(k++));
    file->commit();
    announce_(name + ".vtkhdf", note_of(moment));
  };
}

Measurements::Finish Measurements::wall(int axis, int side, const Occasion& now,
                                        const std::string& name) const {
  const Grid& grid = case_->physics.grid;
  const Extent layer = layer_of(grid, axis, side);
  return [=, this, moment = now.moment, first = now.flow->states_in(layer),
          second = now.flow->states_in(layer_of(grid, axis, side, 1))] {
    const Surroundings outside = case_->physics.at(moment.time);
    const WallGauge gauge{case_->physics.gas};
    const std::vector<State<double>> near = first();
    const std::vector<State<double>> far = second();
    std::vector<WallLoad> loads(near.size());
    for (std::size_t i = 0; i < loads.size(); ++i)
      loads[i] = gauge(outside, nth_of(layer, i), axis, side, near[i], far[i]);
    write_text(name + ".csv", wall_sheet(outside.grid, {}, axis, side, layer, loads, moment.time),
               note_of(moment));
  };
}

Measurements::Finish Measurements::means(const Averaging& averaging, const LineSums& sums,
                                         const Occasion& now) const {
  const Grid& grid = case_->physics.grid;
  const Gas& gas = case_->physics.gas;
  const Period period = now.statistics->period();
  const double weight = weight_of(grid, averaging, period);
  const Extent all{.size = grid.cells};
  std::vector<int> kept;
  Names names;
  std::vector<GridFile::Field> fields;
  for (int k = 0; k < std::ssize(mean_names); ++k) {
    if (!has_quantity(grid.axes, mean_names.at(k))) continue;
    kept.push_back(k);
    fields.push_back({names.emplace_back(mean_names.at(k)), element_of<double>});
  }
  const auto file = std::make_shared<GridFile>(
      *runtime_, folder_ / "statistics.vtkhdf", part_of(grid, all, averaging.over), gas, now.moment,
      fields,
      std::vector<Hdf5Contents::Attribute>{{own_group, "period", Reals{period.from, period.to}},
                                           {own_group, "samples", std::vector{period.samples}}});
  Finish profiles = [] {};
  if (grid.axes - std::ranges::count(averaging.over, true) > 1) {
    for (const int k : kept)
      sums.write(file->datasets(), cell_group + std::string(mean_names.at(k)), k, weight,
                 gas.constant);
  } else {
    profiles = [=, this, later = sums.in(all)] {
      Sheet sheet(grid, averaging.over, names);
      std::vector<Reals> columns(kept.size());
      for (std::size_t i = 0; const Sums& each : joined_sums(later(), grid, averaging, all)) {
        Reals row(kept.size());
        for (std::size_t k = 0; k < kept.size(); ++k)
          row[k] = columns[k].emplace_back(mean_of(each, kept[k], weight, gas.constant));
        sheet.add(grid.centre(nth_of(joined_along(all, averaging.over), i++), 0), row);
      }
      for (std::size_t k = 0; k < kept.size(); ++k)
        file->datasets().write(cell_group + names[k], columns[k]);
      write_text("statistics.csv", sheet.text(), note_of(period));
    };
  }
  return [=, this] {
    profiles();
    file->commit();
    announce_("statistics.vtkhdf", note_of(period));
  };
}

Measurements::Finish Measurements::mean_wall(const Averaging& averaging, const LineSums& sums,
                                             int axis, int side, const Period& period) const {
  const Extent layer = layer_of(case_->physics.grid, axis, side);
  return [=, this, later = sums.in(layer)] {
    const Grid& grid = case_->physics.grid;
    const double weight = weight_of(grid, averaging, period);
    std::vector<WallLoad> loads;
    for (const Sums& each : joined_sums(later(), grid, averaging, layer)) {
      WallLoad& load = loads.emplace_back();
      for (std::size_t k = 0; k < load.size() && each[sums::density] > 0; ++k)
        load[k] = each[sums::walls + load.size() * axis + k] / (weight - each[sums::solid]);
    }
    write_text("statistics-" + wall_stem(axis, side) + ".csv",
               wall_sheet(grid, averaging.over, axis, side, joined_along(layer, averaging.over),
                          loads, {}),
               note_of(period));
  };
}

void Measurements::write_spectra(const TimeMeans& statistics) const {
  const Grid& grid = case_->physics.grid;
  for (std::size_t n = 0; const auto& [period, sums] : statistics.spectra()) {
    const Spectrum& spectrum = case_->output.spectra[n++];
    if (period.samples == 0) continue;
    Names names = value_names(grid);
    names.insert(names.begin(), "wavenumber");
    Sheet sheet(grid, {true, true, true}, names);
    const double length =
        static_cast<double>(grid.cells[spectrum.axis]) * grid.width[spectrum.axis];
    for (std::size_t k = 0; k * spectrum_names.size() < sums.size(); ++k) {
      Reals row{2 * std::numbers::pi * static_cast<double>(k) / length};
      for (std::size_t j = 0; j < spectrum_names.size(); ++j) {
        if (has_quantity(grid.axes, spectrum_names.at(j)))
          row.push_back(sums[k * spectrum_names.size() + j] / period.length());
      }
      sheet.add({}, row);
    }
    write_text("spectrum-" + spectrum.name + ".csv", sheet.text(), note_of(period));
  }
}

}  // namespace spillway::weno
