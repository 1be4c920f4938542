#pragma once

// Finds out how many steps of a kernel the ranks can fuse, and whether that pays on their GPUs.

#include <chrono>
#include <map>
#include <span>

#include "base/log.hpp"
#include "comm/communicator.hpp"
#include "device/device.hpp"
#include "exec/job.hpp"
#include "plan/window.hpp"

namespace spillway::detail {

/// Owns what is known of each kernel, which records and chains point to. Its calls are collective.
class Fusions {
 public:
  /// `device` is null in a dry run. `machine` describes this rank. All must outlive it.
  Fusions(Communicator& comm, Device* device, const plan::Machine& machine, const Options& options,
          const Log& log)
      : comm_(&comm), device_(device), machine_(&machine), options_(&options), log_(&log) {}

  /// Sets the `fusion` of each record that has the kernel of its neighbour.
  void look_up(std::span<Record> records);

  /// Stops fusing the kernels that have failed their trial on any rank.
  void after_pass(const Job& job);

 private:
  [[nodiscard]] KnownFusion learn(const Call& call);
  [[nodiscard]] int shared_bytes_for(const Call& call);
  [[nodiscard]] bool on_gpu() const;

  Communicator* comm_;
  Device* device_;
  const plan::Machine* machine_;
  const Options* options_;
  const Log* log_;
  std::map<const Fusion*, KnownFusion> known_;
};

/// The planner cannot see how much a kernel computes, and one that is bound by computing only loses
/// from overlapping tiles. So the first few large pieces of each are timed, with the queue emptied
/// before and after. For any other piece, a trial does nothing.
class Trial {
 public:
  /// Made just before the piece is launched.
  Trial(Device& device, KnownFusion& kernel, const plan::Launch& launch, const Box3& piece);

  /// Called just after.
  void finish(const plan::Machine& machine) const;

 private:
  Device* device_;
  KnownFusion* kernel_;
  const plan::Launch* launch_;
  std::int64_t cells_ = 0;  ///< None, unless the piece is timed.
  std::chrono::steady_clock::time_point start_;
};

}  // namespace spillway::detail
