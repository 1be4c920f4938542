#pragma once

// How a program's run outlives its job: the checkpoint flags, the signals and the status file.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/program.hpp"
#include "common/run_status.hpp"
#include "spillway/checkpoint.hpp"

namespace spillway::apps {

struct CheckpointFlags {
  std::filesystem::path folder;  ///< Empty if the run keeps none.
  std::int64_t every = 0;
  bool resume = false;

  /// If the arguments name a folder, also catches SIGUSR1 and SIGTERM from now on.
  void add_to(Program& program, std::span<char* const> arguments);

  /// Throws UsageError.
  void check() const;
};

/// Keeps the checkpoints of one run. Without a folder it does nothing. All calls are collective.
class Keeper {
 public:
  /// The last file that a run writes. Another job may have put its own there since an earlier try.
  struct Result {
    std::filesystem::path path;
    /// Collective. One line that tells this file's contents from others. May throw FileError.
    std::function<std::string()> sign;
  };

  /// Finds what there is to resume, and removes no more than the drafts of a killed try. `output`
  /// is the result, or its folder.
  Keeper(const Program& program, Runtime& runtime, const CheckpointFlags& flags,
         const std::string& description, const std::filesystem::path& output, Result result);

  [[nodiscard]] const Checkpoint* resumed() const { return resumed_ ? &*resumed_ : nullptr; }

  /// True if what stands at the output is from an earlier try of this run, and may be replaced.
  [[nodiscard]] bool owns_output() const { return owns_output_; }

  /// Once the output is known to be free. Throws FileError if a checkpoint of about `bytes` is not
  /// going to fit, rather than when the time is up.
  void begin(std::uint64_t bytes);

  /// The first step after `step` for which the flags ask for a checkpoint.
  [[nodiscard]] std::int64_t next_due(std::int64_t step) const;

  /// True if the flags ask for a checkpoint now, or a signal has reached any rank.
  [[nodiscard]] bool wants(std::int64_t step);

  /// Writes one. After a signal, it then throws Stopped.
  void keep(std::int64_t step, const std::vector<NamedArray>& arrays,
            const std::string& state = {});

  /// Before the result gets its name, so that a later try knows it by this `Result::sign`.
  void expect(const std::string& sign);

  /// Once all outputs are complete.
  void finish() { mark("finished"); }

 private:
  void mark(const std::string& word);
  [[nodiscard]] bool is_own_result(const RunStatus& earlier) const;

  const Program* program_;
  Runtime* runtime_;
  CheckpointFlags flags_;
  Result result_;
  RunStatus status_;  ///< As rank 0 has it.
  FolderLock lock_;
  std::optional<Checkpoints> checkpoints_;
  std::optional<Checkpoint> resumed_;
  bool owns_output_ = false;
  bool stopping_ = false;
};

/// Removes the unfinished files that a killed try has left of `output`, or in it if it is a folder.
void remove_drafts(const std::filesystem::path& output);

}  // namespace spillway::apps
