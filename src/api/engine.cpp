#include "api/engine.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "cluster/bus_probe.hpp"
#include "cluster/expectations.hpp"
#include "comm/messages.hpp"
#include "exec/dry_executor.hpp"
#include "exec/gathered_files.hpp"
#include "exec/live_executor.hpp"
#include "io/report.hpp"
#include "plan/cut.hpp"

namespace spillway::detail {
namespace {

/// Arrays that only recorded launches still hold may keep so many files open, and take one part in
/// so many of the host's budget.
constexpr int most_lingering_files = 64;
constexpr int lingering_host_part = 4;

/// The seconds that a failed rank waits for the others to leave with it.
constexpr double seconds_to_leave = 5;

Options with_flags(Communicator& comm, Options options,
                   const std::function<void(Options&)>& flags) {
  if (flags) comm.together("read the flags", [&] { flags(options); });
  return options;
}

void check_shape(int axes, const Index3& extent, std::size_t cell_bytes) {
  if (!array_bytes({extent[0], extent[1], extent[2]}, cell_bytes)) {
    throw UsageError(fmt::format(
        "an array of {} cells of {} bytes has a negative extent, or is past the limit of {}",
        describe(extent, axes), cell_bytes, format_bytes(max_array_bytes)));
  }
}

std::int64_t count_kernels(std::span<const Record> records) {
  return std::ranges::count(records, Record::Kind::kernel, &Record::kind);
}

/// Tells a trace if the program is waiting for the result of one of a pass's launches.
void note_awaited(std::span<const Record> records, const Outcome* wanted, Details& details) {
  for (const Record& record : records) {
    if (wanted != nullptr && record.outcome.lock().get() == wanted &&
        record.kind != Record::Kind::save) {
      details.text("awaited", record.call.name);
    }
  }
}

std::string greeting(const Setup& setup, int ranks) {
  const RankInfo& info = setup.info;
  return fmt::format(
      "{} {} on {} ({}), {} {}, {} of device and {} of host memory{}", ranks,
      ranks == 1 ? "rank" : "ranks", info.device == DeviceKind::cuda ? "cuda" : "cpu",
      info.device_name, info.threads, info.threads == 1 ? "thread" : "threads",
      format_bytes(setup.weakest.device_bytes), format_bytes(setup.weakest.host_bytes),
      ranks > 1 ? " each, ghosts by " + info.transport : "");
}

}  // namespace

Engine::Engine(MPI_Comm ranks, Options options, const std::function<void(Options&)>& flags,
               const DryRun& dry_run)
    : comm_(ranks, &start_mpi),
      setup_(set_up(comm_, with_flags(comm_, std::move(options), flags), dry_run)),
      log_(comm_.rank() == 0 ? setup_.options.log.value_or(LogLevel::warning) : LogLevel::quiet),
      tiers_(*setup_.device, setup_.tier_settings()),
      residents_(tiers_, setup_.mine, comm_.rank()),
      balancer_(setup_.planned_ranks, setup_.options, setup_.weakest, comm_, tiers_, log_),
      fusions_(comm_, dry_run.ranks > 0 ? nullptr : &tiers_.device, setup_.mine, setup_.options,
               log_) {
  log_.info(greeting(setup_, comm_.size()));
  for (const std::string& warning : setup_.info.warnings) log_.warning(warning);
  Options& settled = setup_.options;
  const bool dry = dry_run.ranks > 0;
  if (dry) {
    executor_ = std::make_unique<DryExecutor>(comm_, setup_.weakest, setup_.info, tiers_.host);
  } else {
    executor_ = std::make_unique<LiveExecutor>(comm_, setup_.link.get(), residents_, setup_.mine,
                                               settled, log_);
  }
  if (dry || settled.report == "") settled.report.reset();
  if (dry || settled.trace == "") {
    settled.trace.reset();
    settled.trace_blocks.reset();
  }
  comm_.together("check the report", [&] {
    if (comm_.rank() == 0) check_report_path(settled);
  });
  tracing_.emplace(settled, comm_, tiers_.device, log_);
  before_finalize_.emplace([this] { attempt(unseen_, [this] { finish_and_leave(); }); });
}

void Engine::require_idle() const {
  if (!busy_) return;
  throw UsageError(
      "the runtime is called from one of its own callbacks: a reader, a tile, a batch or a "
      "listener.\nMake the call before or after, and give the callback the result.");
}

Communicator& Engine::idle_comm() {
  require_idle();
  return comm_;
}

void Engine::require_usable() const {
  require_idle();
  if (broken_) throw Error("the runtime cannot go on after an earlier error: " + describe(broken_));
  if (comm_.closed())
    throw UsageError(
        "an array or a future is used after its Runtime has ended, or after MPI_Finalize");
}

std::shared_ptr<Version> Engine::make_version(int axes, const Index3& extent,
                                              std::size_t cell_bytes, const Layout& layout,
                                              std::shared_ptr<Family> family) {
  require_usable();
  check_shape(axes, extent, cell_bytes);
  if (cell_bytes > tiers_.host.page_bytes()) {
    throw BudgetError(
        fmt::format("a cell of {} bytes is larger than the host's pages of {}.\nRaise "
                    "--host-memory; pages grow with it, up to 8 MiB.",
                    cell_bytes, format_bytes(tiers_.host.page_bytes())));
  }
  if (!family || family->distance(extent) > max_stagger) family = family_for(axes, extent, layout);
  if (family->distance(extent) > 0) family->extents.push_back(extent);
  return std::make_shared<Version>(Version{std::move(family), extent, cell_bytes, layout.scratch});
}

std::shared_ptr<Family> Engine::family_for(int axes, const Index3& extent, const Layout& layout) {
  std::array<int, 3> ranks = layout.ranks;
  std::fill(ranks.begin() + axes, ranks.end(), 1);
  if (auto known = families_.find(axes, extent, ranks)) return known;
  auto family = std::make_shared<Family>(
      Family{balancer_.first_partition(axes, extent, ranks), ranks, {extent}});
  families_.add(family);
  return family;
}

void Engine::make_room_to_record() {
  require_usable();
  if (!backlog_.full()) return;
  // The later half stays, so that the next cuts can still look ahead.
  run([this](std::size_t done) { return 2 * done >= backlog_.records().size(); });
}

void Engine::prepare_for_file(const std::filesystem::path& path) {
  require_usable();
  if (const auto saved = backlog_.save_to(path)) run_until(*saved);
  make_room_to_load();
}

void Engine::make_room_to_load() {
  require_usable();
  if (settle_) settle_();
  std::erase_if(loaded_, [](const auto& version) { return version.expired(); });
  int files = 0;
  std::uint64_t bytes = 0;
  for (const auto& known : loaded_) {
    const std::shared_ptr<Version> version = known.lock();
    if (version->held) continue;
    if (version->origin != plan::Origin::stored) {
      ++files;
    } else {
      bytes += Dense{{{}, version->family->partition.widest(version->extent)}, version->cell_bytes}
                   .bytes();
    }
  }
  if (files >= most_lingering_files || bytes > setup_.weakest.host_bytes / lingering_host_part)
    run_all();
}

std::shared_ptr<Outcome> Engine::append(Record record) {
  if (record.call.truncates && warned_of_.insert(record.call.name).second) {
    log_.warning(
        fmt::format("\"{}\" takes a floating-point cell as an integer, which drops its fraction.",
                    record.call.name));
  }
  std::shared_ptr<Outcome> outcome;
  if (record.call.words > 0 || record.kind == Record::Kind::save) {
    record.outcome = outcome = std::make_shared<Outcome>();
  }
  if (record.kind == Record::Kind::save) ++record.uses[0].input->pending_saves;

  if (record.kind == Record::Kind::kernel) ++kernels_recorded_;
  backlog_.append(std::move(record));
  return outcome;
}

void Engine::run_all() {
  run([](std::size_t) { return false; });
}

void Engine::run_until(const Outcome& outcome) {
  if (!outcome.ready) run([&](std::size_t) { return outcome.ready; }, &outcome);
}

void Engine::run(const std::function<bool(std::size_t)>& enough, const Outcome* wanted) {
  require_usable();
  if (settle_) settle_();
  const Busy busy(*this);
  backlog_.prune();
  backlog_.group(wanted);
  kernels_done_ = kernels_recorded_ - count_kernels(backlog_.records());
  std::size_t done = 0;
  try {
    fusions_.look_up(backlog_);
    choose_gathered_saves(backlog_.records(), setup_.weakest.host_bytes);
    Backlog::Snapshot snapshot = backlog_.snapshot();
    plan::PassBuilder builder(snapshot.chain);
    while (done < backlog_.records().size() && !enough(done)) {
      Family& family = *backlog_.records()[done].family;
      const auto first = static_cast<int>(done);
      if (balancer_.before_pass(family, builder, first)) {
        snapshot.chain = plan::repartitioned(snapshot.chain, first, family.partition);
        builder = plan::PassBuilder(snapshot.chain);
      }
      snapshot.chain.working_bytes = family.working_bytes(passes_ + 1);
      plan::Pass pass = plan_pass(builder, first, family);
      done += pass.length;
      Spanning span(comm_.recorder.get(), SpanKind::pass, pass.streamed ? "streamed pass" : "pass");
      if (comm_.recorder) {
        span.details =
            pass_notes_.describe(setup_.weakest, setup_.most_device_bytes, builder, pass);
        note_awaited(std::span(backlog_.records()).subspan(first, pass.length), wanted,
                     span.details);
      }
      run_pass(snapshot, std::move(pass));
    }
  } catch (...) {
    broken_ = std::current_exception();
    discard_backlog();
    throw;
  }
  backlog_.pop(done);
}

plan::Pass Engine::plan_pass(const plan::PassBuilder& builder, int first, const Family& family) {
  plan::Pass pass = plan::next_pass(builder, first, setup_.weakest, family.customary);
  if (setup_.bus_known || !depends_on_bus(pass, setup_.weakest, tiers_.host.page_bytes()))
    return pass;
  const HostRates rates = measure_host(comm_, residents_);
  log_.debug(fmt::format("the bus moves {:.1f} GB/s each way, and MPI copies {:.1f} GB/s",
                         rates.bus / 1e9, rates.mpi / 1e9));
  expect_rates(setup_, rates.bus, rates.mpi);
  return plan::next_pass(builder, first, setup_.weakest, family.customary);
}

void Engine::run_pass(Backlog::Snapshot& snapshot, plan::Pass pass) {
  const auto records = std::span(backlog_.records()).subspan(pass.first, pass.length);
  const Box3 territory = pass.partition().territory(comm_.rank());
  Job job{std::move(pass),     records, {}, comm_.rank(), territory, count_pass(),
          balancer_.measures()};
  job.versions.reserve(job.pass.versions.size());
  for (const plan::PassVersion& version : job.pass.versions) {
    job.versions.push_back(snapshot.versions[version.id].lock());
  }

  const auto before = static_cast<double>(kernels_done_);
  const auto after = static_cast<double>(kernels_done_ += count_kernels(records));
  Executor::Progress progress;
  if (listener_) progress = [&](double share) { listener_(before + share * (after - before)); };
  executor_->run(job, progress);
  balancer_.after_pass(job);
  fusions_.after_pass(job);
  if (listener_) listener_(after);

  for (std::size_t v = 0; v < job.versions.size(); ++v) {
    snapshot.chain.versions[job.pass.versions[v].id].origin = job.versions[v]->origin;
  }
  for (Record& record : records) {  // Dead versions give their memory to the next pass.
    if (record.kind == Record::Kind::save) --record.uses[0].input->pending_saves;
    record = {};
  }
}

void Engine::discard_backlog() { backlog_.pop(backlog_.records().size()); }

Statistics Engine::statistics() {
  idle_comm().together("ask for statistics");
  std::array<Word, 5> sums{tiers_.bytes_to_device, tiers_.bytes_from_device,
                           tiers_.scratch.bytes_written(), comm_.sent.bytes,
                           comm_.sent.device_bytes};
  std::array<Word, 3> peaks{tiers_.device_pool.peak(), tiers_.host.peak(),
                            static_cast<Word>(1e9 * comm_.sent.seconds)};
  comm_.combine(sums, Combine::add);
  comm_.combine(peaks, Combine::max);
  return {
      .seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(),
      .passes = passes_,
      .bytes_to_device = sums[0],
      .bytes_from_device = sums[1],
      .bytes_to_scratch = sums[2],
      .bytes_between_ranks = sums[3],
      .bytes_between_devices = sums[4],
      .exchange_seconds = 1e-9 * static_cast<double>(peaks[2]),
      .peak_device_bytes = peaks[0],
      .peak_host_bytes = peaks[1]};
}

void Engine::close() {
  before_finalize_.reset();
  if (unseen_) std::rethrow_exception(unseen_);
  finish_and_leave();
}

void Engine::finish_and_leave() {
  if (broken_ || comm_.closed()) {
    salvage_trace(broken_ ? broken_ : std::make_exception_ptr(Error("another rank has left")));
  }
  if (comm_.closed()) return comm_.release();
  Vote vote{.topic = "leave", .leaving = true};
  try {
    if (!broken_) {
      run_all();
      comm_.together("end the runtime");
      const Statistics totals =
          comm_.any(options().report.has_value()) ? statistics() : Statistics{};
      if (comm_.rank() == 0) {
        write_report(options(), info(), comm_.size(), totals);
      }
      if (tracing_) tracing_->finish();
    }
  } catch (...) {
    vote.error = std::current_exception();
  }
  const std::exception_ptr error = comm_.closed() ? vote.error : comm_.agree(vote).error;
  if (error) salvage_trace(error);
  comm_.release();
  if (error) std::rethrow_exception(error);
}

Verdict Engine::leave(const std::exception_ptr& error, bool unwinding) {
  before_finalize_.reset();
  discard_backlog();
  Verdict verdict{.error = error};
  if (!comm_.closed()) {
    verdict = comm_.agree(
        {.error = error, .leaving = true, .unwinding = unwinding, .patience = seconds_to_leave});
  }
  if (tracing_) tracing_->salvage(broken_ ? broken_ : verdict.error, !verdict.reached);
  return verdict;
}

void Engine::salvage_trace(const std::exception_ptr& error) {
  if (tracing_) tracing_->salvage(error);
}

}  // namespace spillway::detail
