#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/progress.hpp"
#include "spillway/runtime.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace spillway::apps {

/// Thrown on every rank at once by a run that can be resumed. The exit status is 75.
class Stopped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What all the programs share: the library's flags, MPI, one error message, the exit status and
/// the closing summary. It keeps the parser, which is slow to compile, in one file.
class Program {
 public:
  Program(const std::string& name, const std::string& description, const std::string& examples);
  ~Program();
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  /// An option, or a positional argument if `name` has no dashes.
  struct Argument {
    std::string name;
    std::string value;  ///< What the help shows for its value.
    std::string help;
    bool required = false;
  };

  /// `store` gets the text, and throws UsageError if it is wrong.
  void add(const Argument& argument, const std::function<void(const std::string&)>& store);
  void add(const Argument& argument, std::string& text);
  void add(const Argument& argument, std::vector<std::string>& texts);
  void add_switch(const std::string& name, const std::string& help, bool& on);
  void add_switch(const std::string& name, const std::string& help,
                  const std::function<void()>& given);

  /// `check` runs once all is parsed. It may throw UsageError, and change the options.
  void before_start(std::function<void(Options&)> check) { check_ = std::move(check); }

  void set_default_timeout(double seconds) { default_timeout_ = seconds; }

  /// True if mpirun, or srun with MPI, has started this process.
  [[nodiscard]] bool has_launcher() const { return has_launcher_; }

  /// Adds --dry-run and its kin. `run` then calls `plan` on rank 0, instead of its body.
  void offer_dry_run(std::function<void(const DryRun&)> plan);

  /// Parses, runs `body` on every rank and returns the exit status.
  int run(int argc, char** argv, const std::function<void(Runtime&)>& body);

  /// The same for a program that makes its own runtimes.
  int run_with_options(int argc, char** argv, const std::function<void(const Options&)>& body);

  /// For a program that needs neither MPI nor the library's flags. `body` gives the exit status.
  int run_alone(int argc, char** argv, const std::function<int()>& body);

  /// Shows the progress of the next `launches` kernels until the program ends.
  void show_progress(Runtime& runtime, std::string label, double launches) const;

  /// For a program that knows its own progress: a function of the share done.
  [[nodiscard]] std::function<void(double)> meter(std::string label) const;

  /// The flags and their variables, once `run` has read them.
  [[nodiscard]] const Options& options() const { return options_; }

  /// From rank 0, unless the log is quiet.
  void warn(const std::string& text) const;

  /// From rank 0, if the log is at `info` or above.
  void inform(const std::string& text) const;

 private:
  void print_summary(Runtime& runtime) const;

  std::unique_ptr<CLI::App> parser_;
  Options options_;
  double default_timeout_ = 1800;  ///< Long enough for any one write to a struggling file system.
  ProgressStyle progress_ = ProgressStyle::automatic;
  int rank_ = 0;
  bool has_launcher_;
  std::function<void(Options&)> check_;
  std::function<void(const DryRun&)> plan_;
  bool dry_ = false;
  DryRun dry_run_{.ranks = 0};
};

// These throw UsageError.
[[nodiscard]] std::int64_t parse_count(const std::string& text);
[[nodiscard]] double parse_real(const std::string& text);

/// The position of `text` among `choices`, in either case.
[[nodiscard]] int parse_choice(const std::string& text, const std::vector<std::string>& choices);

}  // namespace spillway::apps
