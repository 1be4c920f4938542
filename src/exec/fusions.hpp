#pragma once

// Finds out how many steps of a kernel the ranks can fuse, and what they cost on their GPUs.

#include <map>

#include "base/log.hpp"
#include "comm/communicator.hpp"
#include "device/device.hpp"
#include "exec/job.hpp"
#include "graph/backlog.hpp"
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
  void look_up(Backlog& backlog);

  /// The planner cannot see how much a kernel computes, and one that is bound by computing only
  /// loses from overlapping tiles. So a GPU times the first groups of each, and this tells the
  /// planner what the slowest rank has found.
  void after_pass(const Job& job);

 private:
  [[nodiscard]] KnownFusion learn(const Call& call, Backlog& backlog);
  [[nodiscard]] int shared_bytes_for(const Call& call);
  [[nodiscard]] bool on_gpu() const;

  Communicator* comm_;
  Device* device_;
  const plan::Machine* machine_;
  const Options* options_;
  const Log* log_;
  std::map<const Fusion*, KnownFusion> known_;
};

}  // namespace spillway::detail
