#include <unistd.h>

#include <iostream>

#include "bench/bench.hpp"
#include "check/trials.hpp"
#include "common/program.hpp"
#include "common/rank_json.hpp"
#include "common/table.hpp"
#include "spillway/error.hpp"
#include "spillway/save.hpp"

namespace spillway::check {
namespace {

using Json = nlohmann::ordered_json;

/// Only variables that say how a job is placed and connected, since others may hold secrets.
Json environment() {
  constexpr std::array starts{"CUDA_VISIBLE_DEVICES=",
                              "NCCL_",
                              "UCX_",
                              "FI_PROVIDER=",
                              "MPICH_",
                              "SLURM_GPUS",
                              "SLURM_CPUS",
                              "SLURM_NTASKS",
                              "SLURM_MPI_TYPE=",
                              "SLURM_JOB_NUM_NODES="};
  Json chosen = Json::object();
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (std::ranges::any_of(starts, [&](const char* start) { return text.starts_with(start); })) {
      chosen[text.substr(0, text.find('='))] = text.substr(text.find('=') + 1);
    }
  }
  return chosen;
}

std::string mpi_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.data();
}

/// Runs the trials, and keeps what they find.
class Examiner {
 public:
  explicit Examiner(const apps::Program& program) : program_(&program) {}

  void run(const std::string& name, const std::function<Outcome()>& trial) {
    program_->inform("trying " + name);
    Outcome outcome;
    const double seconds = bench::seconds_of([&] {
      try {
        outcome = trial();
      } catch (const Error& error) {
        outcome = {.seen = "see below", .changes = {name + ": " + error.what()}, .failed = true};
      }
    });
    const std::string grade = outcome.changes.empty() ? "good" : "amiss";
    table_.push_back({name, outcome.failed ? "FAILED" : grade, outcome.seen});
    changes_.insert(changes_.end(), outcome.changes.begin(), outcome.changes.end());
    failed_ = failed_ || outcome.failed;
    trials_.push_back({{"name", name},
                       {"result", outcome.failed ? "failed" : grade},
                       {"seen", outcome.seen},
                       {"figures", outcome.figures},
                       {"changes", outcome.changes},
                       {"seconds", seconds}});
  }

  [[nodiscard]] bool failed() const { return failed_; }

  void print() const {
    apps::print_table(std::cout, table_);
    std::cout << "\nVerdict: " << verdict() << ".\n";
    for (const std::string& change : changes_) std::cout << "- " << change << '\n';
    std::cout.flush();
  }

  [[nodiscard]] Json json(const Site& site) const {
    return {{"version", 1},
            {"verdict", verdict()},
            {"trials", trials_},
            {"spillway", SPILLWAY_VERSION},
            {"mpi", mpi_version()},
            {"environment", environment()},
            {"ranks", apps::json_of(site.ranks)}};
  }

 private:
  [[nodiscard]] std::string verdict() const {
    if (failed_) return "not ready";
    return changes_.empty() ? "ready" : "it works, but could be better";
  }

  const apps::Program* program_;
  apps::Table table_{{"trial", "result", "seen"}};
  Json trials_;
  std::vector<std::string> changes_;
  bool failed_ = false;
};

void examine(const apps::Program& program, Site site, const std::string& json) {
  site.options.log = LogLevel::quiet;
  if (!site.options.report.value_or("").empty() || !site.options.trace.value_or("").empty()) {
    program.inform("the check writes no report and no trace. Its findings go to " + json + '.');
  }
  site.options.report = site.options.trace = "";
  Options plain = site.options;
  plain.device = DeviceKind::cpu;
  plain.transport = Transport::mpi;
  plain.scratch = "/tmp";  // They write nothing there, and a wrong --scratch is a finding.
  // Rank 0 writes the findings by itself, so that they are kept where no folder is shared.
  Runtime all(MPI_COMM_WORLD, plain);
  plain.weights = {1};
  Runtime own(MPI_COMM_SELF, plain);
  all.agree([&] {
    if (all.rank() == 0) check_output(own, json, {.format = Format::raw});
  });

  Examiner examiner(program);
  examiner.run("placement", [&] {
    site.ranks = Runtime(MPI_COMM_WORLD, site.options).gather_info();
    return try_placement(site);
  });
  if (!examiner.failed()) {
    site.options.transport = site.transports()[0];  // If NCCL has failed, it is not awaited again.
    for (const Transport transport : site.transports()) {
      examiner.run(name_of(transport), [&] { return try_transport(site, transport); });
    }
    examiner.run("same bits", [&] { return try_same_bits(site); });
    examiner.run("shared files", [&] { return try_shared_files(site); });
    examiner.run("scratch", [&] { return try_scratch(site); });
    examiner.run("weak scaling", [&] { return try_scaling(site); });
  }
  all.agree([&] {
    if (all.rank() != 0) return;
    examiner.print();
    const std::string text = apps::text_of(examiner.json(site));
    OutputFile file(own, json, text.size());
    file.write(0, std::as_bytes(std::span(text)));
    file.commit();
  });
  if (examiner.failed()) throw Error("a trial has failed. Attach " + json + " to a report.");
}

}  // namespace
}  // namespace spillway::check

int main(int argc, char** argv) {
  using namespace spillway;
  apps::Program program("check",
                        "Tries a cluster's placement, network, results, files and scaling in about "
                        "two minutes, and says what to change.",
                        "Start it as you would start a job:\n"
                        "  mpirun -n 8 --bind-to none spillway-check --folder /lustre/my-runs");
  program.set_default_timeout(120);  // What hangs must fail before the allocation ends.
  check::Site site;
  std::string json = "spillway-check.json";
  program.add({"--folder", "DIR", "Where jobs will keep their files [.]"},
              [&](const std::string& folder) { site.folder = folder; });
  program.add({"--json", "FILE", "Where the findings go [spillway-check.json]"}, json);
  program.add_switch("--quick", "Use tiny sizes, to see that everything runs", site.quick);
  return program.run_with_options(argc, argv, [&](const Options& options) {
    site.options = options;
    check::examine(program, site, json);
  });
}
