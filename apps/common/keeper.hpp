#pragma once

// How a program's run outlives its job: the checkpoint flags, the signals and the status file.

#include <cstdint>
#include <filesystem>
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
  /// Finds what there is to resume, and removes no more than the drafts of a killed try.
  Keeper(const Program& program, Runtime& runtime, const CheckpointFlags& flags,
         const std::string& description, const std::filesystem::path& output);

  [[nodiscard]] const Checkpoint* resumed() const { return resumed_ ? &*resumed_ : nullptr; }

  /// True if an earlier try of this run had the same output. Another job may have written there
  /// since, so a run replaces only what it also knows by a sign: a line that tells one result from
  /// another.
  [[nodiscard]] bool is_retry() const { return is_retry_; }

  /// True if that try has called `expect` with rank 0's `sign`.
  [[nodiscard]] bool knows(const std::string& sign) const;

  [[nodiscard]] bool had_finished() const { return had_finished_; }

  /// When that try last wrote its status, if it is from before there were signs.
  [[nodiscard]] std::optional<std::filesystem::file_time_type> unsigned_since() const;

  /// Notes the sign of a result that this run may replace: one that it finds and has leave to, or
  /// its own before that gets its name.
  void expect(const std::string& sign);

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

  /// Once all outputs are complete.
  void finish() { mark("finished"); }

 private:
  void mark(const std::string& word);

  const Program* program_;
  Runtime* runtime_;
  CheckpointFlags flags_;
  RunStatus status_;  ///< As rank 0 has it.
  FolderLock lock_;
  std::optional<Checkpoints> checkpoints_;
  std::optional<Checkpoint> resumed_;
  bool is_retry_ = false;
  bool had_finished_ = false;
  bool stopping_ = false;
};

/// Removes the unfinished files that a killed try has left of `output`, or in it if it is a folder.
void remove_drafts(const std::filesystem::path& output);

}  // namespace spillway::apps
