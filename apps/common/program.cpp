#include "common/program.hpp"

#include <fcntl.h>
#include <strings.h>
#include <sysexits.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <iomanip>
#include <iostream>

#include "spillway/error.hpp"
#include "spillway/run.hpp"
#include "spillway/start.hpp"

namespace spillway::apps {
namespace {

/// The next file to be opened would take the place of a closed standard stream. This one fails when
/// it is used.
void plug_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

/// The parser would take the next flag for a value that was left out.
std::string refuse_a_flag(const std::string& value) {
  return value.starts_with("--") ? "it needs a value, and " + value + " is a flag." : "";
}

}  // namespace

Program::Program(const std::string& name, const std::string& description,
                 const std::string& examples)
    : parser_(std::make_unique<CLI::App>(description, "spillway-" + name)),
      has_launcher_(launcher_is_present()) {
  plug_closed_streams();
  std::signal(SIGXFSZ, SIG_IGN);  // A write past ulimit -f then fails, and is reported.
  parser_->footer(examples);
  parser_->set_version_flag("--version", SPILLWAY_VERSION);
  parser_->get_formatter()->column_width(36);
}

Program::~Program() = default;

void Program::add(const Argument& argument, const std::function<void(const std::string&)>& store) {
  const auto named = [store, name = argument.name](const std::string& text) {
    try {
      store(text);
    } catch (const UsageError& error) {
      throw UsageError(name + ": " + error.what());
    }
  };
  parser_->add_option_function<std::string>(argument.name, named, argument.help)
      ->type_name(argument.value)
      ->required(argument.required);
}

void Program::add(const Argument& argument, std::string& text) {
  add(argument, [&text](const std::string& given) { text = given; });
}

void Program::add(const Argument& argument, std::vector<std::string>& texts) {
  parser_->add_option(argument.name, texts, argument.help)
      ->allow_extra_args(!argument.name.starts_with('-'))
      ->type_name(argument.value)
      ->required(argument.required);
}

void Program::add_switch(const std::string& name, const std::string& help, bool& on) {
  parser_->add_flag(name, on, help);
}

void Program::add_switch(const std::string& name, const std::string& help,
                         const std::function<void()>& given) {
  parser_->add_flag_callback(name, given, help);
}

void Program::offer_dry_run(std::function<void(const DryRun&)> plan) {
  plan_ = std::move(plan);
  add_switch("--dry-run", "Only print the partition, memory, traffic and a predicted time", dry_);
  add({"--ranks", "N", "With --dry-run: plan for N ranks [those started]"},
      [this](const std::string& text) {
        const std::int64_t ranks = parse_count(text);
        if (ranks < 1 || ranks > 1 << 20) throw UsageError("give 1 to 1048576.");
        dry_run_.ranks = static_cast<int>(ranks);
      });
  add({"--gpu", "a100|h100|h200", "With --dry-run: plan for this card [this machine's device]"},
      dry_run_.gpu);
  for (const char* name : {"--ranks", "--gpu"}) parser_->get_option(name)->needs("--dry-run");
}

int Program::run_with_options(int argc, char** argv,
                              const std::function<void(const Options&)>& body) {
  for (const Options::Flag& flag : Options::flags()) {
    const std::string name = "--" + std::string(flag.name);
    const auto set = [this, &flag](const std::string& text) { options_.set(flag.name, text); };
    CLI::Option* option = flag.value.empty()
                              ? parser_->add_flag_callback(name, [set] { set("true"); })
                              : parser_->add_option_function<std::string>(name, set);
    option->description(std::string(flag.help))
        ->type_name(std::string(flag.value))
        ->group(flag.advanced ? "Tuning and testing" : "Runtime (also as SPILLWAY_<FLAG>)");
  }
  add({"--progress", "auto|bar|lines|off", "How to show progress; auto is a bar on a terminal"},
      [this](const std::string& text) {
        progress_ = static_cast<ProgressStyle>(parse_choice(text, {"auto", "bar", "lines", "off"}));
      });

  prepare_lone_start();
  start_mpi();
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  const int status = run_alone(argc, argv, [&] {
    options_ = options_.with_environment();
    if (!options_.timeout) options_.timeout = default_timeout_;
    if (check_) check_(options_);
    if (!options_.log) options_.log = LogLevel::info;
    body(options_);
    return 0;
  });
  MPI_Finalize();
  return status;
}

int Program::run_alone(int argc, char** argv, const std::function<int()>& body) {
  try {
    for (CLI::Option* option : parser_->get_options()) {
      if (option->nonpositional() && option->get_items_expected_max() > 0)
        option->check(refuse_a_flag);
    }
    parser_->parse(argc, argv);
    const int status = body();
    if (!std::cout.flush()) throw FileError("cannot write to standard output");
    return status;
  } catch (const Stopped& stop) {
    if (rank_ == 0) std::cerr << std::string("spillway: ") + stop.what() + '\n';
    return EX_TEMPFAIL;
  } catch (const CLI::Success& request) {
    if (rank_ == 0) parser_->exit(request);
    return 0;
  } catch (const CLI::ParseError& error) {
    const std::string text = error.what() + ("\nSee " + parser_->get_name() + " --help.");
    return exit_status(std::make_exception_ptr(UsageError(text)), rank_ == 0);
  } catch (...) {
    return exit_status(std::current_exception(), rank_ == 0);
  }
}

int Program::run(int argc, char** argv, const std::function<void(Runtime&)>& body) {
  return run_with_options(argc, argv, [&](const Options& options) {
    if (dry_) {
      if (dry_run_.ranks == 0) MPI_Comm_size(MPI_COMM_WORLD, &dry_run_.ranks);
      if (rank_ == 0) plan_(dry_run_);
      return;
    }
    std::exception_ptr stop;
    {
      Runtime runtime(MPI_COMM_WORLD, options);
      try {
        try {
          body(runtime);
        } catch (const Stopped&) {
          stop = std::current_exception();
        }
        runtime.wait();
        runtime.on_progress({});
        print_summary(runtime);
      } catch (...) {
        runtime.on_progress({});
        std::rethrow_exception(runtime.fail(std::current_exception()));
      }
    }
    if (stop) std::rethrow_exception(stop);
  });
}

void Program::show_progress(Runtime& runtime, std::string label, double launches) const {
  runtime.on_progress([show = meter(std::move(label)), launches](double done) {
    show(done / std::max(launches, 1.0));
  });
}

std::function<void(double)> Program::meter(std::string label) const {
  const bool silent = progress_ == ProgressStyle::automatic && options_.log < LogLevel::info;
  if (rank_ != 0 || silent || progress_ == ProgressStyle::off) return [](double) {};
  return std::bind_front(&Progress::update,
                         std::make_shared<Progress>(std::move(label), progress_));
}

void Program::inform(const std::string& text) const {
  if (rank_ == 0 && options_.log >= LogLevel::info) std::cerr << "spillway: " + text + '\n';
}

void Program::warn(const std::string& text) const {
  if (rank_ == 0 && options_.log != LogLevel::quiet) std::cerr << "warning: " + text + '\n';
}

void Program::print_summary(Runtime& runtime) const {
  const Statistics totals = runtime.statistics();
  if (rank_ != 0 || options_.log < LogLevel::info || totals.passes == 0) return;
  std::ostringstream line;
  line << "spillway: done in " << std::fixed << std::setprecision(2) << totals.seconds << " s and "
       << totals.passes << (totals.passes == 1 ? " pass; " : " passes; ")
       << format_bytes(totals.bytes_to_device) << " to the device, "
       << format_bytes(totals.bytes_from_device) << " back, "
       << format_bytes(totals.bytes_to_scratch) << " to scratch; at most "
       << format_bytes(totals.peak_device_bytes) << " of device and "
       << format_bytes(totals.peak_host_bytes) << " of host memory\n";
  std::cerr << line.str();
}

std::int64_t parse_count(const std::string& text) {
  const std::string digits = CLI::detail::trim_copy(text);
  const char* last = digits.data() + digits.size();
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), last, value);
  if (error != std::errc{} || end != last || value < 0) {
    throw UsageError('"' + text + "\" is not a whole number from 0 to 2^63");
  }
  return value;
}

double parse_real(const std::string& text) {
  const std::string digits = CLI::detail::trim_copy(text);
  const char* last = digits.data() + digits.size();
  double value = 0;
  const auto [end, error] =
      std::from_chars(digits.data() + (digits.starts_with('+') ? 1 : 0), last, value);
  if (error != std::errc{} || end != last || !std::isfinite(value)) {
    throw UsageError('"' + text + "\" is not a finite number, such as 0.1 or 1e-3");
  }
  return value;
}

int parse_choice(const std::string& text, const std::vector<std::string>& choices) {
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (strcasecmp(text.c_str(), choices[i].c_str()) == 0) return static_cast<int>(i);
  }
  throw UsageError('"' + text + "\" is not one of " + CLI::detail::join(choices, ", "));
}

}  // namespace spillway::apps
