#include "bench/child.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spillway/error.hpp"

namespace spillway::bench {
namespace {

std::vector<std::string>& environment() {
  static std::vector<std::string> variables;
  return variables;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

}  // namespace

void remember_environment() {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    // Under a launcher, a child would take itself for this rank.
    if (!variable.starts_with("OMPI_") && !variable.starts_with("PMI") &&
        !variable.starts_with("SLURM_")) {
      environment().emplace_back(variable);
    }
  }
}

ChildRun run_child(std::vector<std::string> command, const std::string& errors) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  if (!errors.empty())
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors.c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
  int refusal = 0;
  int status = 0;
  rusage usage{};
  const double seconds = seconds_of([&] {
    pid_t child = 0;
    refusal = posix_spawnp(&child, command[0].c_str(), &actions, nullptr,
                           pointers_to(command).data(), pointers_to(environment()).data());
    if (refusal == 0) wait4(child, &status, 0, &usage);
  });
  posix_spawn_file_actions_destroy(&actions);
  if (refusal != 0) throw Skip("it cannot run " + command[0]);
  if (status != 0) throw Error(command[0] + " failed");
  return {seconds, static_cast<std::uint64_t>(usage.ru_maxrss) * KiB};
}

ChildRun run_program(const Bench& bench, const std::string& name,
                     std::vector<std::string> arguments, const std::string& errors) {
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  arguments.insert(arguments.begin(), folder / ("spillway-" + name));
  arguments.insert(arguments.end(), {"--log", "quiet", "--force"});
  const Options& options = bench.options;
  if (options.device == DeviceKind::cpu) arguments.emplace_back("--device=cpu");
  if (options.device == DeviceKind::cuda) arguments.emplace_back("--device=cuda");
  if (options.threads) arguments.push_back("--threads=" + std::to_string(*options.threads));
  if (options.scratch) arguments.push_back("--scratch=" + options.scratch->string());
  return run_child(std::move(arguments), errors);
}

}  // namespace spillway::bench
