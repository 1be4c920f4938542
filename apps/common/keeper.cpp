#include "common/keeper.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <fstream>
#include <sstream>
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

std::string contents_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

/// Whether the name ends in `.partial-` and up to eight hexadecimal digits.
bool is_draft(const fs::path& file) {
  constexpr std::string_view mark = ".partial-";
  const std::string ending = file.extension();
  return ending.starts_with(mark) && ending.size() > mark.size() &&
         ending.size() <= mark.size() + 8 &&
         ending.find_first_not_of("0123456789abcdef", mark.size()) == std::string::npos;
}

/// Removes the unfinished files that a killed try has left of `output`, or in it if it is a folder.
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

}  // namespace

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
  Checkpoints& checkpoints = checkpoints_.emplace(runtime, flags.folder, description);
  if (flags.resume) {
    resumed_ = checkpoints.resume();
  } else if (!checkpoints.empty() && !program.options().force.value_or(false)) {
    throw FileError('"' + flags.folder.string() +
                    "\" holds checkpoints.\nPass --resume to go on from them, or --force to "
                    "remove them and start again.");
  }
  runtime.agree([&] {
    // Relative, so that the two can be moved together.
    const fs::path place = fs::relative(fs::absolute(output) / "", fs::absolute(flags.folder));
    identity_ = "output: " + (place / "").parent_path().string() + '\n' + description;
    if (!flags.resume || runtime.rank() != 0) return;
    const std::string status = contents_of(flags.folder / status_name);
    // A finished run may be taken further, but not done again over its results.
    owns_output_ = status.substr(status.find('\n') + 1) == identity_ &&
                   (resumed_ || !status.starts_with("finished"));
    if (!owns_output_) return;
    remove_drafts(output);
    remove_drafts(flags.folder / status_name);
  });
  owns_output_ = runtime.any(owns_output_);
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

void Keeper::mark(const std::string& word) {
  if (!checkpoints_) return;
  const std::string text = word + '\n' + identity_;
  OutputFile file(*runtime_, flags_.folder / status_name, text.size(), {.replace = true});
  file.write(0, std::as_bytes(std::span(text)));
  file.commit();
}

}  // namespace spillway::apps
