#include "api/tracing.hpp"

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/text.hpp"
#include "io/report.hpp"
#include "trace/output.hpp"
#include "trace/parts.hpp"

namespace spillway::detail {
namespace {

namespace fs = std::filesystem;

constexpr int clock_rounds = 32;

struct Alignment {
  std::int64_t origin;  ///< Rank 0's time of the first round, on this rank's clock.
  std::int64_t error;
};

/// Rank 0 reads its clock before each round of a collective. A rank leaves that round after the
/// reading, and has entered the round before ahead of it, which bounds the clocks' difference.
Alignment align_clocks(Communicator& comm) {
  std::int64_t least = INT64_MIN / 2;
  std::int64_t most = INT64_MAX / 2;
  std::int64_t first = 0;
  std::int64_t entered_before = 0;
  for (int round = 0; round < clock_rounds; ++round) {
    const std::int64_t entered = Recorder::now();
    std::array<Word, 1> reading{comm.rank() == 0 ? static_cast<Word>(entered) : 0};
    comm.combine(reading, Combine::max);
    const auto theirs = static_cast<std::int64_t>(reading[0]);
    least = std::max(least, theirs - Recorder::now());
    if (round == 0) first = theirs;
    if (round > 0) most = std::min(most, theirs - entered_before);
    entered_before = entered;
  }
  if (least <= 0 && most >= 0) return {first, 0};  // As on one host.
  return {first - (least + most) / 2, (most - least) / 2};
}

/// The groups of a program that splits its ranks get the same name from the environment.
fs::path name_for_this_group(fs::path name) {
  int first = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &first);
  if (first == 0) return name;
  return name.replace_extension(fmt::format(".from-rank-{}{}", first, name.extension().string()));
}

}  // namespace

Tracing::Tracing(const Options& options, Communicator& comm, Device& device, const Log& log)
    : comm_(&comm), device_(&device), log_(&log) {
  comm.together("prepare the trace", [&] {
    if (comm.rank() != 0) return;
    if (options.trace_blocks && !options.trace) throw UsageError("--trace-blocks needs --trace");
    if (!options.trace) return;
    Options trace_alone;
    trace_alone.trace = options.trace;
    if (options.report) check_not_a_record(trace_alone, *options.report);
    const fs::path name = name_for_this_group(*options.trace);
    if (!trace::is_expendable(name)) require_no_data(name, "trace");
    trace::check_output(name, false);
    claim_ = trace::claim_parts(trace::parts_of(name));
    if (claim_) output_ = fs::absolute(name);
    if (!claim_)
      log.warning(
          fmt::format("Another run is recording {}, so this one is not traced.", in_quotes(name)));
  });
  output_ = comm.broadcast(output_);
  if (output_.empty()) return;
  const std::string blocks = comm.broadcast(options.trace_blocks.value_or(""));
  parts_ = trace::parts_of(output_);
  const Alignment clocks = align_clocks(comm);
  std::shared_ptr<Recorder> recorder;
  try {
    comm.together("start the trace", [&] {
      recorder = std::make_shared<Recorder>(
          Recorder::Setup{parts_, comm.rank(), comm.size(), clocks.origin});
    });
  } catch (const FileError&) {
    if (comm.rank() == 0) trace::remove_parts(parts_);
    throw;
  }
  if (const auto lack = device.start_trace(*recorder, blocks)) {
    log.warning(*lack);
    recorder->fact("note", Details().text("text", *lack));
  }
  comm.together("begin the run");
  recorder->fact("program", Details()
                                .text("text", program_invocation_short_name)
                                .number("clock_error", 1e-9 * static_cast<double>(clocks.error)));
  recorder->fact("device", Details().text("text", device.facts().name));
  comm.recorder = std::move(recorder);
  comm.before_abort = [this](const std::exception_ptr& error) { salvage(error, true); };
}

Tracing::~Tracing() {
  salvage(std::make_exception_ptr(Error("the runtime was not ended")));
  comm_->before_abort = nullptr;
}

std::string Tracing::close_own_part(bool device_answers) {
  Recorder& recorder = *comm_->recorder;
  const std::int64_t end = Recorder::now();
  device_->stop_trace(device_answers);
  recorder.fact("end", {}, end);
  return recorder.close();
}

void Tracing::finish() {
  if (parts_.empty()) return;
  Communicator& comm = *comm_;
  const fs::path parts = std::exchange(parts_, {});
  // A trace that fails must not fail the run, whose results the program may have yet to write.
  const auto warn = [&](const std::string& text) { log_->warning(text); };
  comm.together("close the trace", [&] {
    if (const std::string cause = close_own_part(true); !cause.empty())
      warn(fmt::format("The trace of rank {} ends early: {}", comm.rank(), cause));
  });
  comm.together("write the trace", [&] {
    try {
      if (comm.rank() == 0) trace::publish_parts(parts, output_, false);
    } catch (...) {
      warn(describe(std::current_exception()));
    }
  });
}

void Tracing::salvage(const std::exception_ptr& error, bool aborting) {
  if (parts_.empty()) return;
  const fs::path parts = std::exchange(parts_, {});
  Communicator& comm = *comm_;
  comm.recorder->fact("failure", Details().text("text", describe(error)));
  std::ignore = close_own_part(!aborting);
  if (comm.rank() != 0 && !aborting) return;
  trace::await_parts(parts, ".done", comm.size(), aborting ? 0.6 : 3);
  try {
    trace::publish_parts(parts, output_, false);
  } catch (const FileError& refusal) {
    log_->warning(refusal.what());
  }
}

}  // namespace spillway::detail
