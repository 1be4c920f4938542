#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "spillway/trace.hpp"
#include "trace/output.hpp"
#include "trace/parts.hpp"
#include "trace/recording.hpp"

namespace spillway {
namespace detail::trace {
namespace {

namespace fs = std::filesystem;

/// The ranks of a job cannot agree on clearing an earlier job's folder, so each job has its own.
fs::path parts_of_job(const fs::path& output, const Seat& seat) {
  if (seat.ranks == 1) return parts_of(output);
  std::string job;
  for (const char* name : {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports", "PMI_KVSNAME",
                           "SLURM_JOB_ID", "SLURM_STEP_ID", "TORCHELASTIC_RUN_ID"}) {
    job += fmt::format("{} ", first_variable({name}));
  }
  return fmt::format("{}-{:x}", parts_of(output).string(), Hash().add(job).value() >> 32U);
}

/// Keeps the signals that would end this process for `wait`, which hands them to the child.
class Child {
 public:
  Child(std::vector<std::string> command, std::vector<std::string> variables) {
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string_view text = *entry;
      const auto replaces = [&](const std::string& ours) {
        return text.starts_with(ours.substr(0, ours.find('=') + 1));
      };
      if (!replaces(variables[0]) && !replaces(variables[1])) variables.emplace_back(text);
    }
    sigemptyset(&signals_);
    for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) {
      sigaddset(&signals_, number);
    }
    pthread_sigmask(SIG_BLOCK, &signals_, &before_);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &before_);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    refusal = posix_spawnp(&process_, command[0].c_str(), nullptr, &attributes,
                           pointers_to(command).data(), pointers_to(variables).data());
    posix_spawnattr_destroy(&attributes);
  }

  ~Child() {
    const timespec no_time{};
    while (sigtimedwait(&signals_, nullptr, &no_time) > 0) continue;
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  /// The status as `waitpid` gives it.
  [[nodiscard]] int wait() const {
    int status = 0;
    while (waitpid(process_, &status, WNOHANG) == 0) {
      const timespec second{1, 0};  // Another thread may take SIGCHLD.
      siginfo_t cause{};
      const int number = sigtimedwait(&signals_, &cause, &second);
      // A terminal signals the child by itself.
      if (number > 0 && number != SIGCHLD && cause.si_code != SI_KERNEL) kill(process_, number);
    }
    return status;
  }

  int refusal = 0;  ///< The error number, if it has not started.

 private:
  static std::vector<char*> pointers_to(std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
    return pointers;
  }

  pid_t process_ = 0;
  sigset_t signals_{};
  sigset_t before_{};
};

/// Adds to the part of this rank's process, which has ended.
void note_failure(const fs::path& parts, int rank, const std::string& text) {
  for (const bool done : {true, false}) {
    const fs::path part = Recorder::part(parts, rank, done);
    if (access(part.c_str(), F_OK) != 0) continue;
    std::ofstream(part, std::ios::app)
        << '\n'
        << fmt::format(R"({{"ph":"i","pid":{},"tid":0,"cat":"fact","name":"failure",)"
                       R"("s":"p","ts":0,"args":{{{}}}}})",
                       rank, Details().text("text", text).json())
        << '\n';
  }
}

}  // namespace
}  // namespace detail::trace

Recorded record_trace(const std::vector<std::string>& command,
                      const std::filesystem::path& injection, const std::filesystem::path& output,
                      bool replace) {
  using namespace detail;
  using namespace detail::trace;
  if (command.empty()) throw UsageError("there is no command to record");
  check_output(output, replace);
  const Seat seat = Seat::of_this_process();
  const fs::path parts = parts_of_job(fs::absolute(output), seat);
  make_parts(parts);
  const std::optional<File> claim = seat.ranks == 1 ? claim_parts(parts) : File();
  if (!claim) throw FileError(fmt::format("another run is recording {}", in_quotes(output)));
  const Child child(command, {"CUDA_INJECTION64_PATH=" + fs::absolute(injection).string(),
                              fmt::format("{}={}", parts_variable, parts.string())});
  if (child.refusal != 0) {
    rmdir(parts.c_str());
    throw system_error("run", in_quotes(command[0]), child.refusal);
  }
  const int status = child.wait();
  Recorded result{WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status)};
  if (status != 0) {
    note_failure(
        parts, seat.rank,
        WIFSIGNALED(status)
            ? fmt::format("{} was ended by a signal: {}", command[0], strsignal(WTERMSIG(status)))
            : fmt::format("{} ended with status {}", command[0], result.status));
  }
  const std::ofstream mark(parts / fmt::format("{}.left", seat.rank));
  // The launcher ends the others once this one has failed, so there is no later chance.
  if (status != 0) await_parts(parts, ".left", seat.ranks, WIFSIGNALED(status) ? 0.5 : 2);
  if (status == 0 && std::ssize(ranks_in(parts, {".left"})) < seat.ranks) return result;
  result.is_empty = mark && ranks_in(parts, {".open", ".done"}).empty() && fs::exists(parts);
  publish_parts(parts, output, replace);
  return result;
}

}  // namespace spillway
