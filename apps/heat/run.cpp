#include "heat/run.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <sstream>

#include "common/digest.hpp"
#include "spillway/error.hpp"
#include "spillway/files.hpp"
#include "spillway/load.hpp"
#include "spillway/save.hpp"

namespace spillway::heat {
namespace {

namespace fs = std::filesystem;

/// A sign for a file that has not been touched, without reading it.
std::string stamp_of(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "nothing";
  const FileStamp stamp = FileStamp::of(status);
  return std::to_string(stamp.bytes) + " bytes from " + std::to_string(stamp.modified);
}

std::string line_of(const Summary& summary) {
  std::ostringstream line;
  line << std::setprecision(17) << "min " << summary.min.get() << " max " << summary.max.get()
       << " sum " << summary.sum.get() << '\n';
  return line.str();
}

template <class T, int N>
struct Run {
  using Solver = Heat<T, N>;
  Settings settings;

  [[nodiscard]] Array<T, N> start(Runtime& runtime) const {
    if (settings.shape.empty())
      return load<T, N>(runtime, settings.input, {.dataset = settings.dataset, .unpack = true});
    Shape<N> shape;
    for (int axis = 0; axis < N; ++axis) shape[axis] = settings.shape[axis];
    return Solver::sine(runtime, shape);
  }

  void advance(Array<T, N>& u, std::int64_t steps) const {
    Solver::advance(u, steps, static_cast<T>(settings.alpha), settings.boundary);
  }

  [[nodiscard]] SaveOptions saving() const {
    return {.dataset = settings.dataset.empty() ? "data" : settings.dataset};
  }

  /// All that the result depends on but the number of steps. Checkpoints hold this text.
  [[nodiscard]] std::string description(const Array<T, N>& u) const {
    constexpr std::array edges{"periodic", "clamp", "mirror", "zero"};
    std::ostringstream text;
    text << "program: spillway-heat\nshape:";
    for (int axis = 0; axis < N; ++axis) text << ' ' << u.shape()[axis];
    text << "\ndtype: float" << 8 * sizeof(T) << "\nalpha: " << std::setprecision(17)
         << settings.alpha << "\nedge: " << edges[static_cast<int>(settings.boundary)]
         << "\nstart: ";
    return text.str() + (settings.shape.empty() ? "digest " + apps::digest_of(u) : "sine") + '\n';
  }

  static std::string sign_of(const Array<T, N>& u) { return "digest " + apps::digest_of(u); }

  /// Throws FileError unless the output holds an array like `u`.
  [[nodiscard]] std::string sign_of_output(Runtime& runtime, const Array<T, N>& u) const {
    std::error_code ignored;
    const bool raw = runtime.any(fs::file_size(settings.output, ignored) == u.size() * sizeof(T));
    const Array<T, N> cells = raw ? load_raw<T>(runtime, settings.output, u.shape())
                                  : load<T, N>(runtime, settings.output, {.unpack = false});
    if (cells.shape() != u.shape()) throw FileError("it has another shape");
    return sign_of(cells);
  }

  /// True if at most so many `steps`, and no more than 1,000, lead from `u` to that sign.
  [[nodiscard]] bool leads_to(Array<T, N> u, std::int64_t steps, const std::string& sign) const {
    for (steps = std::min<std::int64_t>(steps, 1000); steps >= 0; --steps, advance(u, 1)) {
      if (sign_of(u) == sign) return true;
    }
    return false;
  }

  /// True if there is an output, and an earlier try of this run wrote it or had leave to replace
  /// it.
  [[nodiscard]] bool owns_output(Runtime& runtime, const apps::Keeper& keeper,
                                 const Array<T, N>& u) const {
    std::error_code ignored;
    if (!keeper.is_retry() || !runtime.any(fs::exists(settings.output, ignored))) return false;
    if (keeper.knows(stamp_of(settings.output))) return true;
    const auto since = keeper.unsigned_since();
    if (since && runtime.any(fs::last_write_time(settings.output, ignored) <= *since)) return true;
    std::string sign;
    try {
      sign = sign_of_output(runtime, u);
    } catch (const FileError&) {
      return false;
    }
    if (!since) return keeper.knows(sign);
    // A newer file is another job's, or else both have been copied.
    const Checkpoint* resumed = keeper.resumed();
    if (resumed == nullptr) return false;
    return keeper.had_finished() ? leads_to(resumed->load<T, N>("u"), INT64_MAX, sign)
                                 : leads_to(start(runtime), resumed->step(), sign);
  }

  /// A signal is answered between stretches of steps. They grow until one takes about a second, and
  /// out of core they are long enough for full passes.
  void advance_in_stretches(Runtime& runtime, Array<T, N>& u, std::int64_t step,
                            apps::Keeper& keeper) const {
    for (std::int64_t stretch = 8;;) {
      const std::int64_t due = std::min(keeper.next_due(step), settings.steps);
      const std::int64_t steps = due - step < stretch + stretch / 2 ? due - step : stretch;
      const auto began = std::chrono::steady_clock::now();
      advance(u, steps);
      step += steps;
      if (step == settings.steps) return;
      if (step != due) {
        const std::uint64_t before = runtime.statistics().bytes_from_device;
        runtime.wait();
        const bool slow =
            runtime.any(std::chrono::steady_clock::now() - began > std::chrono::milliseconds(500));
        const bool streamed =
            runtime.statistics().bytes_from_device - before >= u.size() * sizeof(T);
        stretch = std::max<std::int64_t>(slow ? stretch : 2 * stretch, streamed ? 512 : 1);
      }
      if (keeper.wants(step)) keeper.keep(step, {{"u", u}});
    }
  }

  void run(const apps::Program& program, Runtime& runtime) const {
    const bool keeping = !settings.checkpoints.folder.empty();
    Array<T, N> u = start(runtime);
    apps::Keeper keeper(program, runtime, settings.checkpoints, keeping ? description(u) : "",
                        settings.output);
    std::int64_t step = 0;
    if (const Checkpoint* resumed = keeper.resumed()) {
      step = resumed->step();
      if (step > settings.steps) {
        throw UsageError('"' + resumed->path().string() + "\" is past --steps " +
                         std::to_string(settings.steps));
      }
      u = resumed->load<T, N>("u");
    }
    SaveOptions options = saving();
    options.replace = program.options().force.value_or(false) || owns_output(runtime, keeper, u);
    check_output(runtime, settings.output, options, u.size() * sizeof(T));
    if (settings.alpha < 0 || settings.alpha > 0.5 / N) {
      program.warn("the steps are unstable unless --alpha is from 0 to 1/" + std::to_string(2 * N));
    }
    if (keeping) keeper.expect(stamp_of(settings.output));
    keeper.begin(u.size() * sizeof(T));

    program.show_progress(
        runtime, "heat",
        static_cast<double>(settings.steps - step) + (settings.shape.empty() ? 0 : 1));
    keeping ? advance_in_stretches(runtime, u, step, keeper) : advance(u, settings.steps);
    const Summary summary = Solver::summarise(u);
    if (keeping) keeper.expect(sign_of(u));
    save(std::move(u), settings.output, options);
    const std::string line = line_of(summary);
    keeper.finish();
    if (runtime.rank() == 0) std::cout << line;
  }

  [[nodiscard]] apps::Work work(Runtime& inspector) const {
    static constexpr int sample_steps = 24;
    auto updates = static_cast<double>(settings.steps);
    for (const std::int64_t side : settings.shape.empty()
                                       ? inspect(inspector, settings.input, settings.dataset).shape
                                       : settings.shape) {
      updates *= static_cast<double>(side);
    }
    const auto record = [*this](Runtime& runtime, std::int64_t steps) {
      Array<T, N> u = start(runtime);
      advance(u, steps);
      const Summary summary = Solver::summarise(u);
      if (!settings.output.empty()) save(std::move(u), settings.output, saving());
      u = {};
      line_of(summary);
    };
    const auto sample = [*this, updates](Runtime& runtime) {
      // Past the caches that so many threads have, unless that is more work than the run itself.
      const double past_caches = (48e6 + 24e6 * std::min(runtime.info().threads, 16)) / sizeof(T);
      const double cells = std::clamp(updates / sample_steps, 1e5, past_caches);
      Shape<N> shape;
      for (int axis = 0; axis < N; ++axis) shape[axis] = std::llround(std::pow(cells, 1.0 / N));
      return
          [*this, u = std::make_shared<Array<T, N>>(runtime, shape)] { advance(*u, sample_steps); };
    };
    return {settings.steps, 256, record, sample};
  }
};

/// Calls `visit` with the run of the right precision and number of axes.
template <class Visit>
auto with_run(Runtime& runtime, const Settings& settings, const Visit& visit) {
  std::size_t axes = settings.shape.size();
  bool single = settings.single_precision.value_or(false);
  if (axes == 0) {
    const FileInfo info = inspect(runtime, settings.input, settings.dataset);
    // Leading axes of one cell, such as the one time in a NetCDF file, make room for the others.
    axes = info.shape.size();
    while (axes > 3 && info.shape[info.shape.size() - axes] == 1) --axes;
    single = settings.single_precision.value_or(info.element.kind == Element::Kind::real &&
                                                info.element.size <= sizeof(float));
  }
  if (axes == 1) return single ? visit(Run<float, 1>{settings}) : visit(Run<double, 1>{settings});
  if (axes == 2) return single ? visit(Run<float, 2>{settings}) : visit(Run<double, 2>{settings});
  if (axes == 3) return single ? visit(Run<float, 3>{settings}) : visit(Run<double, 3>{settings});
  throw FileError('"' + settings.input + "\" holds an array with " + std::to_string(axes) +
                  " axes, not 1 to 3");
}

}  // namespace

void run(const apps::Program& program, Runtime& runtime, const Settings& settings) {
  std::error_code ignored;
  if (!settings.checkpoints.folder.empty() &&
      fs::equivalent(settings.input, settings.output, ignored)) {
    throw UsageError(
        "with --checkpoint the output cannot replace the input, which a resumed run reads");
  }
  with_run(runtime, settings, [&](const auto& job) { job.run(program, runtime); });
}

apps::Work work_of(Runtime& runtime, const Settings& settings) {
  return with_run(runtime, settings, [&](const auto& job) { return job.work(runtime); });
}

}  // namespace spillway::heat
