// libspillway-record.so. The CUDA driver loads what CUDA_INJECTION64_PATH names when it starts.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>

#include "device/cuda/activity.hpp"
#include "spillway/error.hpp"
#include "trace/recording.hpp"

namespace spillway::detail::trace {
namespace {

struct Recording {
  std::unique_ptr<Recorder> recorder;
  std::shared_ptr<void> activity;
  pid_t process = getpid();
};

/// Never destroyed: a forked child has none of its threads.
Recording* recording = nullptr;

void stop() {
  if (recording->process != getpid()) return;
  const std::int64_t end = Recorder::now();
  recording->activity.reset();
  recording->recorder->fact("end", {}, end);
  recording->recorder->close();
}

/// They start CUDA only to look at the machine.
bool is_a_launcher(std::string_view name) {
  return std::ranges::any_of(
      std::array{"mpirun", "mpiexec", "orterun", "orted", "prterun", "prted", "hydra_", "srun"},
      [&](const char* launcher) { return name.starts_with(launcher); });
}

void start(const char* parts) {
  if (is_a_launcher(program_invocation_short_name)) return;
  recording = new Recording{start_part(parts), {}};
  Recorder& recorder = *recording->recorder;
  try {
    recording->activity = record_gpu_activity(recorder, true);
  } catch (const DeviceError& error) {
    recorder.fact("blind", {});
    recorder.fact("note", Details().text("text", std::string("The GPU's work is missing: ") +
                                                     error.what() + '.'));
  }
  recorder.fact("program",
                Details().text("text", program_invocation_short_name).number("recorded", 1));
  std::atexit(&stop);
}

}  // namespace
}  // namespace spillway::detail::trace

// NOLINTNEXTLINE(readability-identifier-naming): the driver looks for this name.
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  namespace trace = spillway::detail::trace;
  const char* parts = std::getenv(trace::parts_variable);
  if (parts == nullptr || trace::recording != nullptr) return 1;
  try {
    trace::start(parts);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "warning: spillway-trace does not record this process: %s\n",
                 error.what());
  }
  return 1;
}
