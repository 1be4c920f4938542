#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "api/pass_notes.hpp"
#include "api/tracing.hpp"
#include "cluster/balancer.hpp"
#include "cluster/setup.hpp"
#include "comm/finalize_hook.hpp"
#include "exec/executor.hpp"
#include "exec/fusions.hpp"
#include "exec/residents.hpp"
#include "graph/backlog.hpp"

namespace spillway::detail {

/// What stands behind a Runtime. Handles and futures share it, so one that outlives the Runtime
/// meets an error and not freed memory.
class Engine {
 public:
  /// `MPI_COMM_NULL` stands for the world. `flags` may change the options and throw.
  Engine(MPI_Comm ranks, Options options, const std::function<void(Options&)>& flags = {},
         const DryRun& dry_run = {.ranks = 0});

  [[nodiscard]] const Options& options() const { return setup_.options; }
  [[nodiscard]] const RankInfo& info() const { return setup_.info; }
  [[nodiscard]] const plan::Machine& weakest() const { return setup_.weakest; }
  [[nodiscard]] const Log& log() const { return log_; }
  [[nodiscard]] Communicator& comm() { return comm_; }
  [[nodiscard]] Tiers& tiers() { return tiers_; }
  [[nodiscard]] Residents& residents() { return residents_; }
  [[nodiscard]] Executor& executor() { return *executor_; }

  [[nodiscard]] bool ended() const { return broken_ || comm_.closed(); }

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

  /// That of the most similar array that is alive, or else a new one.
  [[nodiscard]] std::shared_ptr<Family> family_for(int axes, const Index3& extent,
                                                   const Layout& layout);

  /// Runs passes if enough is recorded. Call it before a launch changes any handle.
  void make_room_to_record();

  /// Runs what must come before `path` is opened or saved to: a pending save to it, and
  /// what `make_room_to_load` runs.
  void prepare_for_file(const std::filesystem::path& path);

  /// Runs the launches that are all that still hold many files open, or much loaded data.
  void make_room_to_load();
  void note_loaded(const std::shared_ptr<Version>& version) { loaded_.push_back(version); }

  /// Null if nothing waits.
  [[nodiscard]] const Record* last_record() {
    return backlog_.records().empty() ? nullptr : &backlog_.records().back();
  }

  /// Returns the record's outcome, if it has any.
  std::shared_ptr<Outcome> append(Record record);

  /// Counts a pass, or a run of batches, and returns its number.
  std::uint64_t count_pass() { return ++passes_; }

  void run_all();
  void run_until(const Outcome& outcome);

  [[nodiscard]] Statistics statistics();
  void on_progress(std::function<void(double)> listener) { listener_ = std::move(listener); }

  [[nodiscard]] std::int64_t kernels_recorded() const { return kernels_recorded_; }

  /// Plans depend on which arrays are held. A language with a collector drops them in `settle`,
  /// which all ranks call together before anything is planned.
  void before_planning(std::function<void()> settle) { settle_ = std::move(settle); }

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
  [[nodiscard]] plan::Pass plan_pass(const plan::PassBuilder& builder, int first,
                                     const Family& family);
  void run_pass(Backlog::Snapshot& snapshot, plan::Pass pass);
  void discard_backlog();
  void finish_and_leave();
  void salvage_trace(const std::exception_ptr& error);

  // Each member may refer to those before it, and is destroyed before them.
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Communicator comm_;
  Setup setup_;
  Log log_;
  Tiers tiers_;
  Residents residents_;
  Balancer balancer_;
  Fusions fusions_;
  std::unique_ptr<Executor> executor_;
  std::optional<Tracing> tracing_;
  PassNotes pass_notes_;
  Backlog backlog_;
  Families families_;
  std::vector<std::weak_ptr<Version>> loaded_;
  std::set<std::string> warned_of_;  ///< Names of launches.
  std::uint64_t passes_ = 0;
  std::int64_t kernels_recorded_ = 0;
  std::int64_t kernels_done_ = 0;
  std::atomic<bool> busy_ = false;
  std::function<void(double)> listener_;
  std::function<void()> settle_;
  std::exception_ptr broken_;
  std::optional<FinalizeHook> before_finalize_;
  std::exception_ptr unseen_;  ///< A failure in that hook, which `close` throws.
};

/// Records the writing of all of `array` to `sink`.
Promise record_sink(const Handle& array, Sink sink);

}  // namespace spillway::detail
