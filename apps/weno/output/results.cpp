#include "weno/output/results.hpp"

#include <algorithm>
#include <charconv>
#include <iomanip>
#include <iostream>
#include <sstream>

#include "spillway/error.hpp"
#include "weno/case/names.hpp"

namespace spillway::weno {
namespace {

namespace fs = std::filesystem;

constexpr const char* history_name = "history.csv";
constexpr const char* final_name = "final.vtkhdf";
constexpr std::string_view snapshot_prefix = "snapshot-";

std::string stem_of(std::int64_t number) {
  std::ostringstream stem;
  stem << snapshot_prefix << std::setfill('0') << std::setw(4) << number;
  return stem.str();
}

/// Of a snapshot or its picture.
std::optional<std::int64_t> number_of(const fs::path& name) {
  const std::string stem = name.stem();
  std::int64_t number = -1;
  if (stem.starts_with(snapshot_prefix))
    std::from_chars(&stem[snapshot_prefix.size()], stem.data() + stem.size(), number);
  return number >= 0 && stem == stem_of(number) ? std::optional(number) : std::nullopt;
}

bool is_result(const fs::path& name) {
  return name == history_name || name == Series::file_name ||
         ((number_of(name) || name.stem() == "final") &&
          (name.extension() == ".vtkhdf" || name.extension() == ".png"));
}

std::string sign_of(const Moment& moment) {
  return "step " + std::to_string(moment.step) + ", time " + text_of(moment.time);
}

/// True if the run takes up the step and the time of a snapshot.
bool goes_on_from_a_snapshot(const Case& flow) { return flow.initial.snapshot && !flow.time.start; }

std::vector<std::string> results_in(const fs::path& folder) {
  try {
    fs::create_directories(folder);
    std::vector<std::string> names;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (is_result(entry.path().filename())) names.push_back(entry.path().filename());
    }
    std::ranges::sort(names);
    return names;
  } catch (const fs::filesystem_error& error) {
    throw FileError("cannot use \"" + folder.string() +
                    "\" as the output folder: " + error.code().message());
  }
}

}  // namespace

apps::Keeper::Result Results::result_in(Runtime& runtime, const fs::path& folder) {
  const fs::path path = folder / final_name;
  return {path, [&runtime, path] { return sign_of(moment_in(runtime, path)); }};
}

Results::Results(Runtime& runtime, const Case& flow, fs::path folder, const Moment& outset,
                 apps::Keeper& keeper, bool force)
    : runtime_(&runtime), case_(&flow), folder_(std::move(folder)), keeper_(&keeper) {
  const bool resumed = keeper.resumed() != nullptr;
  runtime.agree([&] {
    if (runtime.rank() != 0) return;
    lock_ = FolderLock(folder_);
    earlier_ = results_in(folder_);
    const bool own = keeper.owns_output() && !Series::is_of_another_case(folder_, flow.identity);
    if (!earlier_.empty() && !own && !force) {
      throw FileError('"' + (folder_ / earlier_[0]).string() +
                      "\" already exists.\nChoose another --output, or pass --force to replace "
                      "the results there.");
    }
    if (own) apps::remove_drafts(folder_);
    // A snapshot does not know the time step that led to it, so its row is kept.
    history_.emplace(folder_ / history_name, outset.step + (resumed || outset.step == 0 ? 0 : 1));
  });
  if (resumed || goes_on_from_a_snapshot(flow)) find_past(outset);
  if (resumed) earlier_.clear();
  const std::size_t real = flow.physics.scheme.single_precision ? sizeof(float) : sizeof(double);
  check_output(runtime, folder_ / final_name, {.format = Format::raw, .replace = true},
               flow.physics.grid.size() * 5 * real);
}

void Results::find_past(const Moment& outset) {
  std::string listed;
  for (const fs::path name : earlier_) {
    if (const auto number = number_of(name); number && name.extension() == ".vtkhdf")
      listed += std::to_string(*number) + ' ';
  }
  // The snapshot of the outset itself is this run's only if the run has come from this folder.
  std::error_code ignored;
  const fs::path start = case_->initial.snapshot.value_or(InputFile{}).path;
  const bool from_here =
      keeper_->resumed() != nullptr ||
      runtime_->any(fs::equivalent(fs::canonical(start, ignored).parent_path(), folder_, ignored));
  std::istringstream numbers(runtime_->gather(listed)[0]);
  for (std::int64_t number = 0; numbers >> number;) {
    double time = HUGE_VAL;
    try {
      time = moment_in(*runtime_, folder_ / (stem_of(number) + ".vtkhdf")).time;
    } catch (const FileError&) {  // NOLINT(bugprone-empty-catch): it is then of no run's past.
    }
    if (same_but_for_rounding(time, outset.time) ? from_here : time < outset.time) {
      past_[number] = time;
    } else {
      stale_.push_back(number);
    }
  }
  // A run that started afresh has written rising times. What breaks them off was there before it.
  if (!goes_on_from_a_snapshot(*case_)) {
    const auto last = std::ranges::adjacent_find(past_, std::greater_equal(),
                                                 [](const auto& each) { return each.second; });
    if (last != past_.end()) past_.erase(std::next(last), past_.end());
  }
  std::erase_if(earlier_,
                [&](const fs::path& name) { return past_.contains(number_of(name).value_or(-1)); });
}

std::int64_t Results::number_in_folder(std::int64_t number) {
  if (!shift_) {
    // With a new interval, the clock's number may be taken, or leave a stale snapshot before it.
    const std::int64_t next = past_.empty() ? number : past_.rbegin()->first + 1;
    const auto is_skipped = [&](std::int64_t other) { return other >= next && other < number; };
    shift_ = number < next || std::ranges::any_of(stale_, is_skipped) ? next - number : 0;
  }
  return number + *shift_;
}

void Results::add_row(const Moment& moment, double dt, const Totals& means) {
  runtime_->agree([&] {
    if (!history_) return;
    if (!series_) {  // Only now is the start known to be sound.
      Series& series = series_.emplace(folder_, case_->identity);
      for (const auto& [number, time] : past_) series.add(stem_of(number) + ".vtkhdf", time);
    }
    history_->add(moment, dt, means);
  });
}

std::function<void()> Results::begin_snapshot(const Flow& flow, const Moment& moment,
                                              std::optional<std::int64_t> number) {
  const auto is_now = [&](const auto& each) {
    return same_but_for_rounding(each.second, moment.time);
  };
  if (number && !shift_ && std::ranges::any_of(past_, is_now)) return [] {};
  const std::string stem = number ? stem_of(number_in_folder(*number)) : "final";
  const std::string name = stem + ".vtkhdf";
  const auto file = new_snapshot(*runtime_, folder_ / name, case_->physics, moment);
  flow.write(*file);
  std::function<void()> draw = [] {};
  if (const std::optional<Picture>& picture = case_->output.picture) {
    const Painter painter(case_->physics.grid, *picture);
    draw = [=, this, values = flow.slice(*picture, painter.step())] {
      write_picture(stem + ".png", painter, values.get());
    };
  }
  return [=, this] {
    if (!number) keeper_->expect(sign_of(moment));
    file->commit();
    runtime_->agree([&] {
      if (series_) series_->add(name, moment.time);
    });
    announce(name, sign_of(moment));
    draw();
  };
}

void Results::write_picture(const std::string& name, const Painter& painter,
                            const std::vector<float>& values) {
  const std::vector<std::byte> bytes = painter.paint(values);
  OutputFile file(*runtime_, folder_ / name, bytes.size(), {.replace = true});
  file.write(0, bytes);
  file.commit();
  const auto [low, high] = painter.range(values);
  std::ostringstream note;
  note << Picture::names[static_cast<int>(case_->output.picture.value_or(Picture{}).field)]
       << " from " << low << " to " << high;
  announce(name, note.str());
}

void Results::announce(const std::string& name, const std::string& note) {
  std::erase(earlier_, name);
  if (runtime_->rank() == 0)
    std::cout << (folder_ / name).string() + ": " + note + '\n' << std::flush;
}

void Results::sync() {
  runtime_->agree([&] {
    if (history_) history_->sync();
  });
}

std::vector<std::string> Results::leftovers() const {
  std::vector<std::string> names = series_ ? earlier_ : std::vector<std::string>{};
  for (const char* rewritten : {history_name, Series::file_name}) std::erase(names, rewritten);
  return names;
}

}  // namespace spillway::weno
