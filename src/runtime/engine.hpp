#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "comm/finalize_hook.hpp"
#include "runtime/backlog.hpp"
#include "runtime/balancer.hpp"
#include "runtime/pass_notes.hpp"
#include "runtime/rehearsal.hpp"
#include "runtime/residents.hpp"
#include "runtime/resources.hpp"
#include "runtime/tracing.hpp"

namespace spillway::detail {

/// What stands behind a Runtime. Handles and futures share it, so one that outlives the Runtime
/// meets an error and not freed memory.
class Engine {
 public:
  /// `MPI_COMM_NULL` stands for the world. `flags` may change the options and throw.
  Engine(MPI_Comm ranks, Options options, const std::function<void(Options&)>& flags = {},
         const DryRun& dry_run = {.ranks = 0});

  [[nodiscard]] Resources& resources() { return resources_; }
  [[nodiscard]] Residents& residents() { return residents_; }
  [[nodiscard]] Communicator& comm() { return comm_; }
  [[nodiscard]] bool on_gpu() const { return resources_.info.device == DeviceKind::cuda; }
  [[nodiscard]] bool checks_bounds() const {
    return resources_.options.check_bounds.value_or(false);
  }

  [[nodiscard]] bool is_dry() const { return resources_.dry_ranks > 0; }

  /// Throws if the runtime has ended, a pass was cut short, or the caller is a callback.
  void require_usable() const;

  /// While one lives, the engine calls the program's readers, tiles, batches and listeners. A call
  /// of theirs into the runtime would wait for the very work that it is part of.
  class Busy {
   public:
    explicit Busy(Engine& engine) : engine_(&engine) { engine.busy_ = true; }
    ~Busy() { engine_->busy_ = false; }
    Busy(const Busy&) = delete;
    Busy& operator=(const Busy&) = delete;

   private:
    Engine* engine_;
  };

  /// The communicator, for a call from the program. Throws UsageError while the engine is `Busy`.
  [[nodiscard]] Communicator& idle_comm();

  /// A version with no cells: in `family` if it is like that one's arrays, and otherwise in the
  /// family of the most similar array that is alive.
  [[nodiscard]] std::shared_ptr<Version> make_version(int axes, const Index3& extent,
                                                      std::size_t cell_bytes, const Layout& layout,
                                                      std::shared_ptr<Family> family = nullptr);

  /// Runs passes if enough is recorded. Call it before a launch changes any handle.
  void make_room_to_record();

  /// Runs what must come before `path` is opened or saved to: a pending save to it, and
  /// what `make_room_to_load` runs.
  void prepare_for_file(const std::filesystem::path& path);

  /// Runs the launches that are all that still hold many files open, or much loaded data.
  void make_room_to_load();
  void note_loaded(const std::shared_ptr<Version>& version) { loaded_.push_back(version); }

  /// Returns the record's outcome, if it has any.
  std::shared_ptr<Outcome> append(Record record);

  void run_all();
  void run_until(const Outcome& outcome);

  [[nodiscard]] Statistics statistics();
  [[nodiscard]] Forecast forecast();
  void on_progress(std::function<void(double)> listener) { listener_ = std::move(listener); }

  /// Finishes the recorded work, writes the report and leaves with the other ranks.
  void close();

  /// Leaves because of `error`.
  [[nodiscard]] Verdict leave(const std::exception_ptr& error, bool unwinding = false);

  struct Hdf5Input {
    std::string dataset;  ///< As the program named it, which may be by a link.
    std::vector<std::int64_t> shape;
    bool unpacked = false;
  };
  /// The HDF5 files that arrays have been loaded from, by their resolved paths.
  std::map<std::filesystem::path, Hdf5Input> hdf5_inputs;

 private:
  void require_idle() const;

  /// Runs passes until `enough`, which gets the number of launches that have run.
  void run(const std::function<bool(std::size_t)>& enough, const Outcome* wanted = nullptr);
  void run_pass(Backlog::Snapshot& snapshot, plan::Pass pass);
  void discard_backlog();
  void finish_and_leave();
  void salvage_trace(const std::exception_ptr& error);
  std::shared_ptr<Family> find_family(int axes, const Index3& extent, std::array<int, 3> ranks);

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Communicator comm_;
  Resources resources_;
  std::optional<Tracing> tracing_;
  PassNotes pass_notes_;
  Residents residents_;
  Balancer balancer_;
  Rehearsal rehearsal_;
  Backlog backlog_;
  std::vector<std::weak_ptr<Family>> families_;
  std::vector<std::weak_ptr<Version>> loaded_;
  std::int64_t kernels_recorded_ = 0;
  std::int64_t kernels_done_ = 0;
  std::atomic<bool> busy_ = false;
  bool bus_measured_ = false;
  std::function<void(double)> listener_;
  std::exception_ptr broken_;
  std::optional<FinalizeHook> before_finalize_;
  std::exception_ptr unseen_;  ///< A failure in that hook, which `close` throws.
};

}  // namespace spillway::detail
