#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "exec/executor.hpp"
#include "plan/window.hpp"

namespace spillway::detail {

/// Touches no cell and no file. It follows where a live run would keep each version, on the rank
/// with the largest share, and adds up what the cost model says of each pass. Results are zeros.
class DryExecutor final : public Executor {
 public:
  /// All four must outlive it. Of `host` it reads only the sizes.
  DryExecutor(Communicator& comm, const plan::Machine& machine, const RankInfo& info,
              const HostPool& host)
      : comm_(&comm), machine_(&machine), info_(&info), host_(&host) {}

  std::shared_ptr<SharedOutput> create_output(const SharedOutput::Request& request) override;
  void load(const std::shared_ptr<Version>& version, const std::string& topic,
            const std::function<void(const Home&)>& fill) override;
  bool can_read_back(const Version& /*version*/) override { return false; }
  [[nodiscard]] bool runs_on_gpu() const override { return false; }
  void require_live(std::string_view act) const override;
  [[nodiscard]] Forecast forecast() const override { return forecast_; }

 private:
  /// A version that has cells somewhere other than a file.
  struct Held {
    std::uint64_t bytes = 0;         ///< Of its share.
    std::uint64_t device_bytes = 0;  ///< Of its buffer, or 0 if it is in host memory or scratch.
    std::uint64_t last_pass = 0;
  };

  void execute(const Job& job, const Progress& progress) override;

  /// Sends versions to the host as `Residents` does. Returns their bytes.
  std::uint64_t make_room(const Job& job, std::uint64_t window_bytes);
  void place_results(const Job& job, const plan::Window& window);

  [[nodiscard]] std::uint64_t in_pages(std::uint64_t bytes) const;
  [[nodiscard]] std::uint64_t bytes_off_device();

  /// Returns the seconds that it takes to pin what the peak has grown by.
  double note_off_device(std::uint64_t bytes);

  Communicator* comm_;
  const plan::Machine* machine_;
  const RankInfo* info_;
  const HostPool* host_;
  Forecast forecast_;
  std::map<std::weak_ptr<Version>, Held, std::owner_less<>> held_;
  std::int64_t most_cells_ = -1;
};

}  // namespace spillway::detail
