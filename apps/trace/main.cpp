#include <algorithm>
#include <iostream>
#include <span>

#include "common/program.hpp"
#include "spillway/error.hpp"
#include "spillway/trace.hpp"

namespace spillway {
namespace {

namespace fs = std::filesystem;

struct Request {
  std::string verb;
  std::string trace;
  std::string output;
  std::vector<std::string> command;
  bool json = false;
  bool force = false;
};

int record(const Request& request) {
  if (request.command.empty() || !request.trace.empty() || request.output.empty()) {
    throw UsageError("write it as: spillway-trace record -o run.json -- ./program arguments");
  }
  const fs::path library =
      (fs::read_symlink("/proc/self/exe").parent_path() / SPILLWAY_RECORD_LIBRARY)
          .lexically_normal();
  if (!fs::exists(library)) {
    throw FileError("cannot record: \"" + library.string() +
                    "\" is missing.\nIt is built where the CUDA Toolkit has CUPTI.");
  }
  const Recorded run = record_trace(request.command, library, request.output, request.force);
  if (!run.is_empty) return run.status;
  std::cerr << "error: " + request.command[0] + " has not used a GPU, so there is no trace.\n";
  return std::max(run.status, 1);
}

int serve(Request request) {
  const int verb = apps::parse_choice(request.verb, {"summary", "view", "record"});
  if (request.json && verb != 0) throw UsageError("--json is for summary");
  if (verb == 2) return record(request);
  // After "--", a name may begin with a dash.
  if (request.trace.empty() && request.command.size() == 1) {
    request.trace = request.command[0];
  } else if (request.trace.empty() || !request.command.empty()) {
    throw UsageError("name one trace, as in: spillway-trace " + request.verb + " run.json");
  }
  if (verb == 0) {
    if (!request.output.empty()) throw UsageError("summary prints; -o is for view and record");
    std::cout << summarize_trace(request.trace,
                                 request.json ? SummaryStyle::json : SummaryStyle::words);
    return 0;
  }
  if (request.output.empty()) {
    const std::string name = request.trace.substr(0, request.trace.find_last_not_of('/') + 1);
    request.output = fs::path(name).replace_extension(".html");
  }
  convert_trace(request.trace, request.output, request.force);
  return 0;
}

}  // namespace
}  // namespace spillway

int main(int argc, char** argv) {
  using namespace spillway;
  apps::Program program("trace", "Shows where a run's time went, and what would win it back.",
                        "Examples:\n"
                        "  spillway-heat --shape 512,512,512 out.npy --trace run.json\n"
                        "  spillway-trace summary run.json\n"
                        "  spillway-trace view run.json -o run.html\n"
                        "  spillway-trace record -o run.json -- python train.py");
  Request request;
  program.add({"COMMAND", "summary|view|record",
               "Print the findings, write the page, or trace any CUDA program", true},
              request.verb);
  program.add({"TRACE", "FILE", "A trace, or the folder of parts that a killed run has left"},
              request.trace);
  program.add({"-o,--output", "FILE", "The page [TRACE's name with .html], or what record writes"},
              request.output);
  program.add_switch("--json", "Print the summary as JSON", request.json);
  program.add_switch("--force", "Replace an output that is no earlier trace or page",
                     request.force);
  const std::span words(argv, argc);
  const auto dashes = std::ranges::find(words, std::string_view("--"));
  if (dashes != words.end()) request.command.assign(dashes + 1, words.end());
  return program.run_alone(static_cast<int>(dashes - words.begin()), argv,
                           [&] { return serve(request); });
}
