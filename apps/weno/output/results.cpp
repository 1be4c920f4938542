#include "weno/output/results.hpp"

#include <algorithm>
#include <iostream>
#include <sstream>

#include "spillway/error.hpp"
#include "weno/case/names.hpp"

namespace spillway::weno {
namespace {

namespace fs = std::filesystem;

constexpr const char* history_name = "history.csv";

bool is_result(const fs::path& name) {
  const std::string stem = name.stem();
  const bool numbered =
      stem.starts_with("snapshot-") &&
      stem.find_first_not_of("0123456789", stem.find('-') + 1) == std::string::npos;
  return name == history_name || ((numbered || stem == "final") &&
                                  (name.extension() == ".vtkhdf" || name.extension() == ".png"));
}

/// Makes the folder if need be.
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

Results::Results(Runtime& runtime, const Case& flow, fs::path folder, bool replace)
    : runtime_(&runtime), case_(&flow), folder_(std::move(folder)) {
  runtime.agree([&] {
    if (runtime.rank() != 0) return;
    earlier_ = results_in(folder_);
    if (earlier_.empty() || replace) return;
    throw FileError('"' + (folder_ / earlier_[0]).string() +
                    "\" already exists.\nChoose another --output, or pass --force to replace the "
                    "results there.");
  });
  const std::size_t real = flow.physics.scheme.single_precision ? sizeof(float) : sizeof(double);
  check_output(runtime, folder_ / "final.vtkhdf", {.format = Format::raw, .replace = true},
               flow.physics.grid.size() * 5 * real);
}

void Results::add_row(const Moment& moment, double dt, const Totals& means) {
  runtime_->agree([&] {
    if (runtime_->rank() != 0) return;
    if (!history_ && resumed_at_) history_.emplace(folder_ / history_name, *resumed_at_);
    if (!history_) history_.emplace(folder_ / history_name, moment);
    history_->add(moment, dt, means);
  });
}

std::function<void()> Results::begin_snapshot(const Flow& flow, const Moment& moment,
                                              const std::string& name) {
  if (case_->initial.snapshot && !history_ && name != "final") {  // Those before are its own past.
    std::erase_if(earlier_, [&](const std::string& other) {
      return other.starts_with("snapshot-") && other < name;
    });
  }
  const auto file = std::make_shared<Hdf5File>(*runtime_, folder_ / (name + ".vtkhdf"),
                                               snapshot_contents(case_->physics, moment),
                                               SaveOptions{.replace = true});
  flow.write(*file);
  std::function<void()> draw = [] {};
  if (const std::optional<Picture>& picture = case_->output.picture) {
    const Painter painter(case_->physics.grid, *picture);
    draw = [=, this, values = flow.slice(*picture, painter.step())] {
      write_picture(name + ".png", painter, values.get());
    };
  }
  return [=, this] {
    file->commit();
    announce(name + ".vtkhdf",
             "step " + std::to_string(moment.step) + ", time " + text_of(moment.time));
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

void Results::resume_at(std::int64_t step) {
  resumed_at_ = step;
  earlier_.clear();
}

void Results::sync() {
  runtime_->agree([&] {
    if (history_) history_->sync();
  });
}

std::vector<std::string> Results::leftovers() const {
  std::vector<std::string> names = history_ ? earlier_ : std::vector<std::string>{};
  std::erase(names, history_name);
  return names;
}

}  // namespace spillway::weno
