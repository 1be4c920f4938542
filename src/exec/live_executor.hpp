#pragma once

#include "base/log.hpp"
#include "comm/link.hpp"
#include "exec/chunked_files.hpp"
#include "exec/executor.hpp"
#include "exec/residents.hpp"
#include "plan/window.hpp"

namespace spillway::detail {

/// Runs passes on the device. All that it is given must outlive it.
class LiveExecutor final : public Executor {
 public:
  /// `link` is null if all ghosts go through host memory. `machine` describes this rank.
  LiveExecutor(Communicator& comm, Link* link, Residents& residents, const plan::Machine& machine,
               const Options& options, const Log& log)
      : comm_(&comm),
        link_(link),
        tiers_(&residents.tiers()),
        residents_(&residents),
        machine_(&machine),
        options_(&options),
        log_(&log) {}

  std::shared_ptr<SharedOutput> create_output(const SharedOutput::Request& request) override;
  void load(const std::shared_ptr<Version>& version, const std::string& topic,
            const std::function<void(const Home&)>& fill) override;
  bool load_gathered(const std::shared_ptr<Version>& version, const Source& source) override;
  bool can_read_back(const Version& version) override;
  [[nodiscard]] bool runs_on_gpu() const override;
  void require_live(std::string_view /*act*/) const override {}
  [[nodiscard]] Forecast forecast() const override;

 private:
  class RunningPass;
  using Landed = std::vector<std::vector<Word>>;

  void execute(const Job& job, const Progress& progress) override;
  Landed run_pass(const Job& job, ChunkedFiles& chunked, const Progress& progress);

  Communicator* comm_;
  Link* link_;
  Tiers* tiers_;
  Residents* residents_;
  const plan::Machine* machine_;
  const Options* options_;
  const Log* log_;
  bool all_had_room_ = true;
};

}  // namespace spillway::detail
