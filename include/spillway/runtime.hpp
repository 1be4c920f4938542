#pragma once

#include <mpi.h>

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "spillway/options.hpp"

namespace spillway {

namespace detail {
class Engine;
}

/// What one rank has to work with.
struct RankInfo {
  std::string host;
  DeviceKind device = DeviceKind::cpu;
  std::string device_name;
  int gpu = -1;  ///< The CUDA device number, or -1.
  std::uint64_t device_budget = 0;
  std::uint64_t host_budget = 0;
  std::string cores;  ///< The cores that the rank may run on, as in `0-7,16`.
  int threads = 0;
  std::string transport;
  std::string scratch;                  ///< Empty when there is no disk for scratch files.
  std::vector<std::string> warnings{};  ///< What is amiss with its set-up, and what to change.
};

/// What has run so far. Traffic is summed over the ranks; a peak is the largest rank's.
struct Statistics {
  double seconds = 0;
  std::uint64_t passes = 0;
  std::uint64_t bytes_to_device = 0;
  std::uint64_t bytes_from_device = 0;
  std::uint64_t bytes_to_scratch = 0;
  std::uint64_t bytes_between_ranks = 0;
  std::uint64_t bytes_between_devices = 0;  ///< Those of them that did not pass through the host.
  double exchange_seconds = 0;  ///< While ghosts were under way, on the rank that waited longest.
  std::uint64_t peak_device_bytes = 0;
  std::uint64_t peak_host_bytes = 0;
};

/// What the work that a dry run has planned so far would take, on the rank with the largest share.
struct Forecast {
  std::string partition;           ///< In words, for the largest arrays.
  std::uint64_t device_bytes = 0;  ///< This and the next two are peaks, and the rest are totals.
  std::uint64_t host_bytes = 0;
  std::uint64_t scratch_bytes = 0;
  double passes = 0;
  double streamed_passes = 0;
  double bytes_to_device = 0;
  double bytes_from_device = 0;
  double bytes_to_other_ranks = 0;
  double bytes_of_files = 0;
  double seconds = 0;       ///< Without the time for files.
  double fused_steps = 0;   ///< The launches that share a kernel with their repetitions,
  double fused_groups = 0;  ///< and the groups that they form.
};

/// Asks for a runtime that only plans, as if there were so many ranks like this one.
struct DryRun {
  int ranks = 1;
  /// `a100`, `h100` or `h200`: plan for that card and not for this machine's device.
  std::string gpu{};
};

/// Starts MPI as a Runtime would, for a program that has several in turn and calls `MPI_Finalize`
/// itself. Some MPIs make a GPU current as they start. Unlike `MPI_Init`, this undoes that, so that
/// the ranks of a node do not all keep the same one.
void start_mpi();

/// Owns a duplicate of the communicator, this rank's device and its budgets.
///
/// Every call that takes a Runtime or one of its arrays is collective, and so is dropping an array
/// or a future: all ranks do the same things in the same order, each from one thread.
class Runtime {
 public:
  /// Runs on `MPI_COMM_WORLD`. Starts MPI if nobody has, and only then finalises it.
  explicit Runtime(const Options& options = {});

  /// The same, with the library's flags taken out of `argv`.
  Runtime(int& argc, char** argv, Options options = {});

  /// Runs on the ranks of `communicator`, which stays the caller's. If the calling thread has a
  /// CUDA context, the runtime works in that one, on its GPU.
  explicit Runtime(MPI_Comm communicator, const Options& options = {});

  /// Runs on this process alone, takes no memory for arrays and writes no file. Futures give zeros.
  Runtime(const DryRun& dry_run, const Options& options);

  /// Finishes what is recorded and throws if that fails, so that no failure goes unseen.
  /// While an exception unwinds the stack it only tells the other ranks, which throw from their
  /// next call that communicates. It waits five seconds for them, at most.
  ~Runtime() noexcept(false);

  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

  [[nodiscard]] int rank() const;
  [[nodiscard]] int ranks() const;
  [[nodiscard]] const RankInfo& info() const;

  /// Every rank's `info()`, in rank order.
  [[nodiscard]] std::vector<RankInfo> gather_info();

  /// Runs everything recorded so far.
  void wait();

  /// Counts what has run; it does not run what is only recorded.
  [[nodiscard]] Statistics statistics();

  /// Of a dry run. Plans what is recorded.
  [[nodiscard]] Forecast forecast();

  /// True on every rank if `condition` is on any.
  [[nodiscard]] bool any(bool condition);

  /// Every rank's `text`, in rank order. Together they must be under 2 GiB.
  [[nodiscard]] std::vector<std::string> gather(const std::string& text);

  /// Calls `work` on this rank. If it throws on any rank, every rank throws that error.
  void agree(const std::function<void()>& work);

  /// Ends the run because of `error`, which this rank may be alone in holding, and returns the
  /// error that all ranks settled on. The others throw it from their next call that communicates.
  /// If they do not answer in five seconds, prints `error` and calls `MPI_Abort`.
  [[nodiscard]] std::exception_ptr fail(const std::exception_ptr& error);

  /// While work runs, `listener` is told how many launches are done, counting fractions.
  /// It runs on the calling thread and must not use the runtime.
  void on_progress(std::function<void(double launches)> listener);

  [[nodiscard]] const std::shared_ptr<detail::Engine>& engine() const { return engine_; }

 private:
  std::shared_ptr<detail::Engine> engine_;
  int exceptions_at_start_ = std::uncaught_exceptions();
};

}  // namespace spillway
