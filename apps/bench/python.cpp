// The Python package beside the same loops in C++ and under torch.compile. python_jobs.py has its
// side, and runs with the python3 on the PATH.

#include <fstream>
#include <nlohmann/json.hpp>

#include "bench/child.hpp"
#include "bench/plain_files.hpp"
#include "spillway/error.hpp"

namespace spillway::bench {
namespace {

bool python_can(const std::string& test) {
  try {
    run_child({"python3", "-c", "import sys; sys.stderr = None; " + test});
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// Runs jobs with a cache of kernels that starts empty.
class PythonJobs {
 public:
  explicit PythonJobs(const Bench& bench) : bench_(&bench), folder_(bench.memory_folder) {
    if (!python_can("import scipy, spillway")) throw Skip("python3 lacks spillway or SciPy");
  }

  [[nodiscard]] const TemporaryFolder& folder() const { return folder_; }

  [[nodiscard]] nlohmann::json run(const std::string& job) const {
    const auto script =
        std::filesystem::read_symlink("/proc/self/exe").replace_filename("spillway-bench.py");
    run_child({"env", "SPILLWAY_CACHE=" + (cache_ / "kernels").string(),
               bench_->on_gpu() ? "SPILLWAY_DEVICE=cuda" : "SPILLWAY_DEVICE=cpu", "python3", script,
               job, std::to_string(bench_->shrink), folder_ / ""});
    return nlohmann::json::parse(std::ifstream(folder_ / "figures.json"));
  }

 private:
  const Bench* bench_;
  TemporaryFolder folder_;
  TemporaryFolder cache_{std::filesystem::temp_directory_path()};  // A tmpfs may forbid programs.
};

void measure_first_calls(Bench& bench, const PythonJobs& jobs) {
  const auto add = [&](const std::string& name, double value, const char* unit, double most) {
    bench.figures.add({"Python: " + name, value, unit, {}, {}, bench.target(most, true)});
  };
  add("first call of a kernel", jobs.run("first_call")["seconds"], "s", 5);
  const nlohmann::json later = jobs.run("first_call");
  add("the same in a later process", later["seconds"], "s", 0.3);
  add("recording a step of heat", later["rolls"], "ms", 0.3);
  add("recording it in slices", later["slices"], "ms", 0.3);
}

void measure_python_loops(Bench& bench, const PythonJobs& jobs) {
  const std::int64_t side = 1024 / bench.shrink;
  const Shape<3> cube{side, side, side};
  const auto steps = static_cast<int>(256 / bench.shrink);
  const double compiled = run_heat(bench.options, cube, steps, 5).rate;
  const nlohmann::json ours = jobs.run("in_core");
  const bool has_peer = bench.on_gpu() && python_can("import torch; torch.cuda.init()");
  const nlohmann::json peer = has_peer ? jobs.run("peer") : nlohmann::json::object();
  for (const std::string form : {"rolls", "slices", "padded"}) {
    const std::string name = "Python: heat " + text_of(cube) + ", " + form;
    bench.figures.add({name, ours[form], "Gcell/s", "C++", compiled, bench.target(0.85)});
    if (!peer.contains(form)) continue;
    bench.figures.add({name, ours[form], "Gcell/s", "torch.compile", peer[form].get<double>(),
                       bench.target(2.5)});
  }
  bench.figures.add({"Python: 25-point FP32 wave " + text_of(cube),
                     ours["wave"],
                     "Gcell/s",
                     {},
                     {},
                     bench.target(150),
                     has_peer ? "torch.compile makes " + rounded(peer["wave"]) : ""});

  Options limited = bench.options;
  limited.device_memory = std::max(bench.sized(GiB), 32 * MiB);
  bench.figures.add({"Python: heat " + text_of(cube) + " under " +
                         format_bytes(limited.device_memory->bytes_of(0)),
                     jobs.run("out_of_core")["rolls"], "Gcell/s", "C++",
                     run_heat(limited, cube, steps, 3).rate, bench.target(0.9)});
}

}  // namespace

void measure_python(Bench& bench) {
  const PythonJobs jobs(bench);
  measure_first_calls(bench, jobs);
  measure_python_loops(bench, jobs);
}

void measure_python_files(Bench& bench) {
  const PythonJobs jobs(bench);
  const std::uint64_t bytes = bench.sized(32 * GiB);
  require_space(bench.memory_folder, bytes + bytes / 4);
  const nlohmann::json ours = jobs.run("files");
  const Baseline plain =
      best_copy(jobs.folder() / "in.npy", jobs.folder() / "out", bench.machine.threads, 8);
  bench.figures.add({"Python: Gaussian and halving of " + format_bytes(bytes), ours["rate"], "GB/s",
                     "reading and writing", plain.rate, bench.target(0.8),
                     plain.method + "; a runtime's first job makes " + rounded(ours["first"])});
}

}  // namespace spillway::bench
