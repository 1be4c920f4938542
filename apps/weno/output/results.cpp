#include "weno/output/results.hpp"

#include <algorithm>
#include <iostream>

#include "spillway/error.hpp"
#include "weno/case/names.hpp"

namespace spillway::weno {
namespace {

namespace fs = std::filesystem;

constexpr const char* history_name = "history.csv";
constexpr const char* final_name = "final.vtkhdf";
constexpr const char* probes_name = "probes.csv";
constexpr const char* flow_name = "mass-flow.csv";
constexpr const char* forces_name = "forces.csv";

std::map<std::string, Names> logs_of(const Case& flow) {
  std::map<std::string, Names> logs{{history_name, History::own_columns()}};
  if (flow.physics.mass_flow) logs[flow_name] = {"mass_flow", "force"};
  for (const Body& body : flow.physics.bodies) {
    for (const char* kind : {"_pressure_", "_viscous_"}) {
      for (int axis = 0; axis < flow.physics.grid.axes; ++axis)
        logs[forces_name].push_back(body.name + kind + "xyz"[axis]);
    }
    logs[forces_name].push_back(body.name + "_heat");
  }
  for (const Cut& probe : flow.output.probes) {
    for (const std::string& name : value_names(flow.physics.grid))
      logs[probes_name].push_back(probe.name + '_' + name);
  }
  return logs;
}

std::string sign_of(const Moment& moment) {
  return "step " + std::to_string(moment.step) + ", time " + text_of(moment.time);
}

/// A digest of all that decides a run's files.
std::string job_of(const Case& flow, std::string description) {
  description +=
      std::to_string(flow.time.steps.value_or(-1)) + ' ' + std::to_string(flow.output.history);
  for (const auto& time : {flow.time.end, flow.output.interval})
    description += ' ' + text_of(time.value_or(NAN));
  for (const double time : flow.output.times) description += ' ' + text_of(time);
  return digest_of(description);
}

}  // namespace

Results::Results(Runtime& runtime, const Case& flow, fs::path folder,
                 const std::string& description, const Moment& outset, apps::Keeper& keeper,
                 bool force)
    : runtime_(&runtime),
      case_(&flow),
      folder_(std::move(folder)),
      keeper_(&keeper),
      job_(job_of(flow, description)),
      measurements_(runtime, flow, folder_, std::bind_front(&Results::announce, this)),
      columns_(logs_of(flow)) {
  Series::Contents series;
  runtime.agree([&] {
    if (runtime.rank() != 0) return;
    lock_ = FolderLock(folder_);
    earlier_ = list_results();
    series = Series::read(folder_);
  });
  const std::vector<std::string> found = signs(series);
  const bool own =
      keeper.is_retry() &&
      (keeper.unsigned_since()
           ? !runtime.any(!series.job.empty()) && history_at(outset) != History::Match::no
           : std::ranges::all_of(found, std::bind_front(&apps::Keeper::knows, &keeper)));
  runtime.agree([&] {
    if (own && runtime.rank() == 0) apps::remove_drafts(folder_);
    if (earlier_.empty() || own || force) return;
    throw FileError('"' + (folder_ / earlier_[0]).string() +
                    "\" already exists.\nChoose another --output, or pass --force to replace the "
                    "results there.");
  });
  for (const std::string& sign : found) keeper.expect(sign);
  keeper.expect("job " + job_);

  // What is in the folder is the run's past only if it has led to the run's start.
  const bool resumed = keeper.resumed() != nullptr;
  bool goes_on = resumed && (own || history_at(outset) != History::Match::no);
  if (!resumed && flow.initial.snapshot && !flow.time.start) {
    goes_on = runtime.any(holds(flow.initial.snapshot->path)) ||
              (outset.step > 0 && history_at(outset) == History::Match::yes);
  }
  runtime.agree([&] {
    // A snapshot does not know the time step that led to it, so its row is kept.
    const std::int64_t first_row = outset.step + (resumed || outset.step == 0 ? 0 : 1);
    for (const auto& [name, columns] : columns_) {
      if (runtime.rank() == 0)
        logs_.try_emplace(name, folder_ / name, columns, goes_on ? first_row : 0);
    }
  });
  if (goes_on) take_over_past(outset, series);
  const std::size_t real = flow.physics.scheme.single_precision ? sizeof(float) : sizeof(double);
  check_output(runtime, folder_ / final_name, {.format = Format::raw, .replace = true},
               flow.physics.grid.size() * 5 * real);
}

bool Results::is_result(const fs::path& name) const {
  const fs::path ending = name.extension();
  return columns_.contains(name) || name == Series::file_name || measurements_.may_write(name) ||
         ((snapshot_number(name) || name.stem() == "final") &&
          (ending == ".vtkhdf" || ending == ".png" ||
           (ending == ".xdmf" && case_->physics.grid.stretched())));
}

std::vector<std::string> Results::list_results() const {
  try {
    fs::create_directories(folder_);
    std::vector<std::string> names;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
      if (is_result(entry.path().filename())) names.push_back(entry.path().filename());
    }
    std::ranges::sort(names);
    return names;
  } catch (const fs::filesystem_error& error) {
    throw FileError("cannot use \"" + folder_.string() +
                    "\" as the output folder: " + error.code().message());
  }
}

bool Results::holds(const fs::path& file) const {
  std::error_code ignored;
  const fs::path place = fs::canonical(file, ignored);
  return is_result(place.filename()) && fs::equivalent(place.parent_path(), folder_, ignored);
}

bool Results::may_replace(const fs::path& file) const {
  return holds(file) && !past_.times().contains(snapshot_number(file).value_or(-1));
}

std::vector<std::string> Results::signs(const Series::Contents& series) const {
  std::vector<std::string> found;
  if (runtime_->any(!earlier_.empty())) found.push_back("job " + series.job);
  try {
    if (runtime_->any(std::ranges::count(earlier_, final_name) > 0))
      found.push_back(sign_of(moment_in(*runtime_, folder_ / final_name)));
  } catch (const FileError&) {
    found.emplace_back("a file that is no snapshot");
  }
  return found;
}

History::Match Results::history_at(const Moment& outset) const {
  if (!runtime_->any(std::ranges::count(earlier_, history_name) > 0)) return History::Match::no_row;
  const auto state = start_flow(*runtime_, *case_, outset.time, keeper_->resumed());
  const Means means =
      Readings(state->survey({outset.time, outset.time, true}).get(), case_->physics)
          .means(state->weight());
  auto match = History::Match::no_row;
  runtime_->agree([&] {
    if (runtime_->rank() == 0) match = History::match(folder_ / history_name, outset, means);
  });
  if (runtime_->any(match == History::Match::no)) return History::Match::no;
  return runtime_->any(match == History::Match::yes) ? History::Match::yes : match;
}

void Results::take_over_past(const Moment& outset, const Series::Contents& series) {
  // The series leaves out what an older run has left, unless this one starts from just that.
  const fs::path start = case_->initial.snapshot.value_or(CaseFile{}).path;
  const bool listed =
      !series.job.empty() && (!holds(start) || !snapshot_number(start) ||
                              std::ranges::count(series.names, start.filename().string()) > 0);
  past_ = Past(*runtime_, folder_, outset.time, earlier_, listed ? series.names : earlier_);
  std::erase_if(earlier_, [&](const std::string& name) {
    return past_.times().contains(snapshot_number(name).value_or(-1)) ||
           (keeper_->resumed() != nullptr && measurements_.may_write(name));
  });
}

void Results::log(const std::string& name, const Moment& moment,
                  const std::vector<double>& values) {
  runtime_->agree([&] {
    if (runtime_->rank() == 0) logs_.at(name).add(moment, values);
  });
}

void Results::add_row(const Moment& moment, double dt, const Means& means, double drive) {
  // Only now is the start known to be sound.
  if (!series_) series_.emplace(*runtime_, folder_, job_, past_);
  log(history_name, moment, {dt, means.mass, means.energy, means.kinetic, means.enstrophy});
  if (case_->physics.mass_flow) log(flow_name, moment, {means.flow, drive});
  std::vector<double> loads;
  for (const auto& each : means.loads) {
    for (int k = 0; k < 7; ++k) {
      if (k == 6 || k % 3 < case_->physics.grid.axes) loads.push_back(each.at(k));
    }
  }
  if (!loads.empty()) log(forces_name, moment, loads);
}

std::function<void()> Results::begin_measuring(const Occasion& now) {
  const std::vector<Cut>& probes = case_->output.probes;
  auto files = measurements_.begin(now);
  if (probes.empty() || !turn_of(probes[0].when, now)) return files;
  std::vector<Cell> cells(probes.size());
  std::ranges::transform(probes, cells.begin(), [](const Cut& probe) { return probe.cells.first; });
  return [this, files, moment = now.moment, states = now.flow->states_at(cells)] {
    std::vector<double> row;
    for (const State<double>& state : states())
      std::ranges::copy(values_of(state, case_->physics), std::back_inserter(row));
    log(probes_name, moment, row);
    files();
  };
}

std::function<void()> Results::begin_snapshot(const Occasion& now,
                                              std::optional<std::int64_t> number) {
  const Moment moment = now.moment;
  const bool last = !number;
  if (number) number = past_.place_for(*number, moment.time);
  if (!number && !last) return [] {};
  const std::string name = number ? snapshot_stem(*number) + ".vtkhdf" : final_name;
  const auto file = new_snapshot(*runtime_, folder_ / name, case_->physics, moment);
  now.flow->write(file->datasets());
  const auto others = measurements_.begin(now, number);
  return [=, this] {
    if (last) keeper_->expect(sign_of(moment));
    file->commit();
    if (series_) series_->add(name, moment.time);
    announce(name, sign_of(moment));
    others();
  };
}

void Results::announce(const std::string& name, const std::string& note) {
  std::erase(earlier_, name);
  if (name.ends_with(".vtkhdf"))
    std::erase(earlier_, fs::path(name).replace_extension(".xdmf").string());
  if (runtime_->rank() == 0)
    std::cout << (folder_ / name).string() + ": " + note + '\n' << std::flush;
}

void Results::sync() {
  runtime_->agree([&] {
    for (auto& [name, each] : logs_) each.sync();
  });
}

std::vector<std::string> Results::leftovers() const {
  std::vector<std::string> names = series_ ? earlier_ : std::vector<std::string>{};
  std::erase_if(names, [&](const std::string& name) {
    return columns_.contains(name) || name == Series::file_name;
  });
  return names;
}

}  // namespace spillway::weno
