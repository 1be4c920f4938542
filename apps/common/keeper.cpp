#include "common/keeper.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <string_view>

#include "spillway/error.hpp"
#include "spillway/save.hpp"

namespace spillway::apps {
namespace {

namespace fs = std::filesystem;

constexpr const char* status_name = "status";

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a handler has nothing else.
std::atomic<bool> signalled = false;

void catch_signals() {
  struct sigaction action{};
  action.sa_handler = [](int) { signalled = true; };
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGUSR1, SIGTERM}) sigaction(number, &action, nullptr);
}

/// Whether the name ends in `.partial-` and up to eight hexadecimal digits.
bool is_draft(const fs::path& file) {
  constexpr std::string_view mark = ".partial-";
  const std::string ending = file.extension();
  return ending.starts_with(mark) && ending.size() > mark.size() &&
         ending.size() <= mark.size() + 8 &&
         ending.find_first_not_of("0123456789abcdef", mark.size()) == std::string::npos;
}

}  // namespace

void remove_drafts(const fs::path& output) {
  std::error_code ignored;
  const fs::path target = fs::weakly_canonical(fs::absolute(output), ignored);
  const bool whole_folder = fs::is_directory(target, ignored);
  const fs::directory_iterator entries(whole_folder ? target : target.parent_path(), ignored);
  for (const fs::directory_entry& entry : std::vector(entries, {})) {
    if (is_draft(entry.path()) && (whole_folder || entry.path().stem() == target.filename()))
      fs::remove(entry.path(), ignored);
  }
}

void CheckpointFlags::add_to(Program& program, std::span<char* const> arguments) {
  program.add({"--checkpoint", "DIR",
               "Keep checkpoints here; SIGUSR1 or SIGTERM then writes one and stops"},
              [this](const std::string& text) {
                if (text.empty()) throw UsageError("the path is empty.");
                folder = text;
              });
  program.add({"--checkpoint-every", "STEPS", "Also write one at every multiple of STEPS"},
              [this](const std::string& text) {
                every = parse_count(text);
                if (every == 0) throw UsageError("give 1 or more steps, or leave it out.");
              });
  program.add_switch("--resume", "Go on from the newest checkpoint, if there is one", resume);
  // A signal may come while MPI starts, which is before the flags are read.
  if (std::ranges::any_of(arguments, [](std::string_view word) {
        return word == "--checkpoint" || word.starts_with("--checkpoint=");
      })) {
    catch_signals();
  }
}

void CheckpointFlags::check() const {
  if (!folder.empty() || (!resume && every == 0)) return;
  throw UsageError(std::string(resume ? "--resume" : "--checkpoint-every") +
                   " needs --checkpoint DIR");
}

Keeper::Keeper(const Program& program, Runtime& runtime, const CheckpointFlags& flags,
               const std::string& description, const fs::path& output)
    : program_(&program), runtime_(&runtime), flags_(flags) {
  if (flags.folder.empty()) return;
  runtime.agree([&] {
    if (runtime.rank() == 0) lock_ = FolderLock(flags.folder);
  });
  Checkpoints& checkpoints = checkpoints_.emplace(runtime, flags.folder, description);
  const bool force = program.options().force.value_or(false);
  if (flags.resume) {
    resumed_ = checkpoints.resume();
  } else if (!checkpoints.empty() && !force) {
    throw FileError('"' + flags.folder.string() +
                    "\" holds checkpoints.\nPass --resume to go on from them, or --force to "
                    "remove them and start again.");
  }
  const fs::path status_file = flags.folder / status_name;
  runtime.agree([&] {
    if (runtime.rank() != 0) return;
    // Relative, so that the two can be moved together.
    const fs::path place = fs::relative(fs::absolute(output) / "", fs::absolute(flags.folder));
    status_.identity = "output: " + (place / "").parent_path().string() + '\n' + description;
    const std::optional<RunStatus> found = RunStatus::read(status_file);
    if (std::error_code ignored; !found && !force && fs::exists(status_file, ignored)) {
      throw FileError('"' + status_file.string() +
                      "\" exists, and is not a run's status.\nKeep the checkpoints in another "
                      "folder, or pass --force to replace it.");
    }
    const RunStatus earlier = found.value_or(RunStatus{});
    had_finished_ = earlier.word == "finished";
    // A finished run may be taken further, but not done again over its results.
    is_retry_ =
        flags.resume && earlier.identity == status_.identity && (resumed_ || !had_finished_);
    if (!is_retry_) return;
    if (!fs::is_directory(output)) remove_drafts(output);  // A folder must be locked first.
    remove_drafts(status_file);
    status_.results = earlier.results;
  });
  is_retry_ = runtime.any(is_retry_);
  had_finished_ = runtime.any(had_finished_);
}

bool Keeper::knows(const std::string& sign) const {
  return runtime_->any(std::ranges::count(status_.results, sign) > 0);
}

std::optional<fs::file_time_type> Keeper::unsigned_since() const {
  if (!is_retry_ || runtime_->any(!status_.results.empty())) return std::nullopt;
  std::error_code ignored;
  return fs::last_write_time(flags_.folder / status_name, ignored);
}

void Keeper::begin(std::uint64_t bytes) {
  if (!checkpoints_) return;
  if (!flags_.resume) checkpoints_->clear();
  check_output(*runtime_, flags_.folder / "next.checkpoint",
               {.format = Format::raw, .replace = true}, bytes);
  mark("running");
  if (resumed_) {
    program_->inform("resuming at step " + std::to_string(resumed_->step()) + " from " +
                     resumed_->path().string());
  } else if (flags_.resume) {
    program_->inform(flags_.folder.string() + " holds no checkpoint; starting from the beginning");
  }
}

std::int64_t Keeper::next_due(std::int64_t step) const {
  if (flags_.every == 0) return INT64_MAX;
  return step + std::min(flags_.every - step % flags_.every, INT64_MAX - step);
}

bool Keeper::wants(std::int64_t step) {
  if (!checkpoints_) return false;
  stopping_ = runtime_->any(signalled);
  return stopping_ || next_due(step - 1) == step;
}

void Keeper::keep(std::int64_t step, const std::vector<NamedArray>& arrays,
                  const std::string& state) {
  if (!checkpoints_) return;
  const fs::path path = checkpoints_->write(step, arrays, state);
  if (!stopping_ && !runtime_->any(signalled)) return;
  mark("stopped");
  throw Stopped("stopped by a signal at step " + std::to_string(step) + "; --resume goes on from " +
                path.string());
}

void Keeper::expect(const std::string& sign) {
  if (!checkpoints_ || knows(sign)) return;
  if (runtime_->rank() == 0) status_.results.push_back(sign);
  if (!status_.word.empty()) mark("running");
}

void Keeper::mark(const std::string& word) {
  if (!checkpoints_) return;
  status_.word = word;
  const std::string text = runtime_->gather(runtime_->rank() == 0 ? status_.text() : "")[0];
  OutputFile file(*runtime_, flags_.folder / status_name, text.size(), {.replace = true});
  file.write(0, std::as_bytes(std::span(text)));
  file.commit();
}

}  // namespace spillway::apps
