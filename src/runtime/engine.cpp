#include "runtime/engine.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "comm/messages.hpp"
#include "plan/cut.hpp"
#include "runtime/bus_probe.hpp"
#include "runtime/executor.hpp"
#include "runtime/report.hpp"

namespace spillway::detail {
namespace {

Options with_flags(Communicator& comm, Options options,
                   const std::function<void(Options&)>& flags) {
  if (flags) comm.together("read the flags", [&] { flags(options); });
  return options;
}

void check_shape(int axes, const Index3& extent, std::size_t cell_bytes) {
  if (!array_bytes({extent[0], extent[1], extent[2]}, cell_bytes)) {
    throw UsageError(concat("an array of ", describe(extent, axes), " cells of ", cell_bytes,
                            " bytes has a negative extent, or is past the limit of ",
                            format_bytes(max_array_bytes)));
  }
}

std::int64_t count_kernels(std::span<const Record> records) {
  return std::ranges::count(records, Record::Kind::kernel, &Record::kind);
}

std::int64_t distance(const Family& family, const Index3& extent) {
  std::int64_t nearest = INT64_MAX;
  for (const Index3& known : family.extents) {
    nearest =
        std::min(nearest, std::max({std::abs(known[0] - extent[0]), std::abs(known[1] - extent[1]),
                                    std::abs(known[2] - extent[2])}));
  }
  return nearest;
}

}  // namespace

Engine::Engine(MPI_Comm ranks, Options options, const std::function<void(Options&)>& flags,
               const DryRun& dry_run)
    : comm_(ranks),
      resources_(comm_, set_up(comm_, with_flags(comm_, std::move(options), flags), dry_run)),
      balancer_(resources_) {
  comm_.together("check the report", [&] {
    if (is_dry() || resources_.options.report == "") resources_.options.report.reset();
    if (comm_.rank() == 0) check_report_path(resources_.options);
  });
  tracing_.emplace(resources_);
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

std::shared_ptr<Family> Engine::find_family(int axes, const Index3& extent,
                                            std::array<int, 3> ranks) {
  std::fill(ranks.begin() + axes, ranks.end(), 1);
  std::erase_if(families_, [](const auto& family) { return family.expired(); });
  std::shared_ptr<Family> chosen;
  std::int64_t nearest = max_stagger;
  for (const auto& known : families_) {
    const std::shared_ptr<Family> family = known.lock();
    if (family->partition.axes() == axes && family->wanted_ranks == ranks &&
        distance(*family, extent) <= nearest) {
      nearest = distance(*family, extent);
      chosen = family;
    }
  }
  if (!chosen) {
    chosen =
        std::make_shared<Family>(Family{balancer_.first_partition(axes, extent, ranks), ranks});
    families_.push_back(chosen);
  }
  return chosen;
}

std::shared_ptr<Version> Engine::make_version(int axes, const Index3& extent,
                                              std::size_t cell_bytes, const Layout& layout,
                                              std::shared_ptr<Family> family) {
  require_usable();
  check_shape(axes, extent, cell_bytes);
  if (cell_bytes > resources_.host.page_bytes()) {
    throw BudgetError(concat("a cell of ", cell_bytes, " bytes is larger than the host's pages of ",
                             format_bytes(resources_.host.page_bytes()),
                             ".\nRaise --host-memory; pages grow with it, up to 8 MiB."));
  }
  if (!family || distance(*family, extent) > max_stagger) {
    family = find_family(axes, extent, layout.ranks);
  }
  if (distance(*family, extent) > 0) family->extents.push_back(extent);
  return std::make_shared<Version>(Version{std::move(family), extent, cell_bytes, layout.scratch});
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
  if (files >= 64 || bytes > resources_.weakest.host_bytes / 4) run_all();
}

std::shared_ptr<Outcome> Engine::append(Record record) {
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
  const Busy busy(*this);
  backlog_.prune();
  backlog_.group(wanted);
  kernels_done_ = kernels_recorded_ - count_kernels(backlog_.records());
  Backlog::Snapshot snapshot = backlog_.snapshot();
  const plan::PassBuilder builder(snapshot.chain);
  std::size_t done = 0;
  try {
    while (done < backlog_.records().size() && !enough(done)) {
      Family& family = *backlog_.records()[done].uses[0].version().family;
      balancer_.before_pass(family, builder, static_cast<int>(done));
      const auto next = [&] {
        return plan::next_pass(builder, static_cast<int>(done), resources_.weakest,
                               family.customary);
      };
      plan::Pass pass = next();
      if (!bus_measured_ && depends_on_bus(pass, resources_)) {
        measure_bus(resources_, residents_);
        bus_measured_ = true;
        pass = next();
      }
      done += pass.size();
      Spanning span(comm_.recorder.get(), SpanKind::pass, pass.streamed ? "streamed pass" : "pass");
      if (comm_.recorder) span.details = pass_notes_.describe(resources_, builder, pass);
      run_pass(snapshot, std::move(pass));
    }
  } catch (...) {
    broken_ = std::current_exception();
    discard_backlog();
    throw;
  }
  backlog_.pop(done);
}

void Engine::run_pass(Backlog::Snapshot& snapshot, plan::Pass pass) {
  const auto records = std::span(backlog_.records()).subspan(pass.first, pass.size());
  Job job{std::move(pass), records, {}, balancer_.measures()};
  job.versions.reserve(job.pass.versions.size());
  for (const plan::PassVersion& version : job.pass.versions) {
    job.versions.push_back(snapshot.versions[version.id].lock());
  }

  const auto before = static_cast<double>(kernels_done_);
  const auto after = static_cast<double>(kernels_done_ += count_kernels(records));
  std::function<void(double)> progress;
  if (listener_) progress = [&](double share) { listener_(before + share * (after - before)); };
  is_dry() ? rehearsal_.add(resources_, job) : execute(resources_, residents_, job, progress);
  balancer_.after_pass(job);
  if (listener_) listener_(after);

  if (!job.pass.streamed) job.versions[0]->family->customary = job.pass.storage;
  for (std::size_t v = 0; v < job.versions.size(); ++v) {
    snapshot.chain.versions[job.pass.versions[v].id].origin = job.versions[v]->origin;
    job.versions[v]->pending = false;
  }
  for (Record& record : records) {  // Dead versions give their memory to the next pass.
    if (record.kind == Record::Kind::save) --record.uses[0].input->pending_saves;
    record = {};
  }
}

void Engine::discard_backlog() { backlog_.pop(backlog_.records().size()); }

Statistics Engine::statistics() {
  idle_comm().together("ask for statistics");
  const Statistics& mine = resources_.counts;
  std::array<Word, 5> sums{mine.bytes_to_device, mine.bytes_from_device,
                           resources_.scratch.bytes_written(), mine.bytes_between_ranks,
                           mine.bytes_between_devices};
  std::array<Word, 3> peaks{resources_.device_pool.peak(), resources_.host.peak(),
                            static_cast<Word>(1e9 * mine.exchange_seconds)};
  comm_.combine(sums, Combine::add);
  comm_.combine(peaks, Combine::max);
  return {
      .seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(),
      .passes = mine.passes,
      .bytes_to_device = sums[0],
      .bytes_from_device = sums[1],
      .bytes_to_scratch = sums[2],
      .bytes_between_ranks = sums[3],
      .bytes_between_devices = sums[4],
      .exchange_seconds = 1e-9 * static_cast<double>(peaks[2]),
      .peak_device_bytes = peaks[0],
      .peak_host_bytes = peaks[1]};
}

Forecast Engine::forecast() {
  if (!is_dry()) throw UsageError("only a dry run has a forecast");
  run_all();
  return rehearsal_.forecast();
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
      std::array<Word, 1> wanted{resources_.options.report ? 1U : 0U};
      comm_.together("end the runtime");
      comm_.combine(wanted, Combine::max);
      const Statistics totals = wanted[0] != 0 ? statistics() : Statistics{};
      if (comm_.rank() == 0) {
        write_report(resources_.options, resources_.info, comm_.size(), totals);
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
    verdict = comm_.agree({.error = error, .leaving = true, .unwinding = unwinding, .patience = 5});
  }
  if (tracing_) tracing_->salvage(broken_ ? broken_ : verdict.error, !verdict.reached);
  return verdict;
}

void Engine::salvage_trace(const std::exception_ptr& error) {
  if (tracing_) tracing_->salvage(error);
}

}  // namespace spillway::detail
