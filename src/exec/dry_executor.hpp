#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "exec/executor.hpp"
#include "exec/keeper.hpp"

namespace spillway::detail {

/// Touches no cell and no file. It follows where a live run would keep each version, on the rank
/// with the largest share, and adds up what the cost model says of each pass. Results are zeros.
// NOLINTNEXTLINE(misc-multiple-inheritance): Executor holds no state.
class DryExecutor final : public Executor, private Keeper {
 public:
  /// All four must outlive it. Of `host` it reads only the sizes.
  DryExecutor(Communicator& comm, const plan::Machine& machine, const RankInfo& info,
              const HostPool& host)
      : Keeper(machine), comm_(&comm), info_(&info), host_(&host) {}

  std::shared_ptr<SharedOutput> create_output(const SharedOutput::Request& request) override;
  void load(const std::shared_ptr<Version>& version, const std::string& topic,
            const std::function<void(const Home&)>& fill) override;
  bool can_read_back(const Version& /*version*/) override { return false; }
  [[nodiscard]] bool runs_on_gpu() const override { return false; }
  void require_live(std::string_view act) const override;
  [[nodiscard]] Forecast forecast() const override { return forecast_; }

 private:
  /// The bytes that a pass moves over the bus.
  struct Traffic {
    double up = 0;
    double down = 0;
    double alone = 0;    ///< Those of them that nothing hides.
    double spilled = 0;  ///< Those of these that go on to scratch.
  };

  void execute(const Job& job, const Progress& progress) override;

  [[nodiscard]] plan::Tenant tenant_of(const std::shared_ptr<Version>& version) const override;
  [[nodiscard]] std::uint64_t share_bytes(const Version& version) const override;
  [[nodiscard]] std::uint64_t device_room() const override;
  [[nodiscard]] std::uint64_t host_room() const override;
  void settle(const std::shared_ptr<Version>& version, std::uint64_t on_device) override;
  void house(const std::shared_ptr<Version>& version, std::uint64_t on_device) override;
  void drop_copy(const std::shared_ptr<Version>& version) override { held_.erase(version); }

  void take_window(const Job& job, const plan::Window& window);
  void add_transfers(const Job& job);
  void place_results(const Job& job, const plan::Window& window);

  [[nodiscard]] std::uint64_t bytes_off_device() const;

  /// Returns the seconds that it takes to pin what the peak has grown by.
  double note_off_device(std::uint64_t bytes);

  Communicator* comm_;
  const RankInfo* info_;
  const HostPool* host_;
  Forecast forecast_;
  Traffic traffic_;  ///< Of the pass at hand.
  /// The versions that have cells somewhere other than a file.
  std::map<std::weak_ptr<Version>, plan::Tenant, std::owner_less<>> held_;
  std::int64_t most_cells_ = -1;
};

}  // namespace spillway::detail
