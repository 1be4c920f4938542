#include "exec/live_executor.hpp"

#include <algorithm>
#include <set>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "exec/gathered_files.hpp"
#include "exec/landing.hpp"
#include "exec/pipeline.hpp"
#include "exec/redistribute.hpp"
#include "spillway/error.hpp"

namespace spillway::detail {
namespace {

std::string names_of(const Job& job) {
  constexpr std::size_t most_names = 6;
  std::vector<std::string_view> names;
  for (const Record& record : job.records) {
    if (std::ranges::find(names, record.call.name) == names.end()) {
      names.emplace_back(record.call.name);
    }
  }
  std::string text;
  for (std::size_t i = 0; i < std::min<std::size_t>(names.size(), most_names); ++i) {
    text += fmt::format("{}{}\"", i > 0 ? ", \"" : "\"", names[i]);
  }
  return names.size() > most_names ? text + ", ..." : text;
}

/// What all ranks must have alike.
std::uint64_t digest_of(const Job& job) {
  Hash hash;
  hash.add(plan::fingerprint(*job.pass.chain, job.pass.first, job.pass.length));
  hash.add(job.pass.size()).add(job.pass.streamed ? 1 + job.pass.axis : 0);
  std::set<const void*> seen;
  for (const Record& record : job.records) {
    if (record.sink.hyperslab) hash.add(record.sink.hyperslab->digest());
    if (record.landing) hash.add(record.landing->box.lo[0]);
    if (!record.points || !seen.insert(record.points.get()).second) continue;
    hash.add(std::hash<std::string_view>()({reinterpret_cast<const char*>(record.points->data()),
                                            record.points->size() * sizeof(Point)}));
  }
  return hash.value();
}

/// What each rank computes of version `v`. Empty unless that is kept, and differs from the shares.
std::vector<Box3> computed_shares(const Job& job, int v, int ranks) {
  const plan::Pass& pass = job.pass;
  const plan::PassVersion& planned = pass.versions[v];
  if (planned.guest == plan::none || planned.writer == plan::none || !planned.kept) return {};
  std::vector<Box3> boxes;
  bool alike = true;
  for (int rank = 0; rank < ranks; ++rank) {
    const Box3& box = boxes.emplace_back(pass.owned(v, pass.partition().territory(rank)));
    const Box3 share = job.versions[v]->share(rank).box;
    alike = alike && (box == share || (box.empty() && share.empty()));
  }
  return alike ? std::vector<Box3>() : boxes;
}

std::string words_for(const Job& job) {
  return plan::describe_launches(*job.pass.chain, job.pass.first) +
         fmt::format(
             "a pass of {} launches whose sampled cells, workspace and operations have the digest "
             "{:x}",
             job.pass.length, digest_of(job));
}

}  // namespace

/// One rank's state during a pass. Its steps are called in the order that they stand in.
class LiveExecutor::RunningPass {
 public:
  RunningPass(const LiveExecutor& executor, const Job& job)
      : executor_(&executor),
        comm_(executor.comm_),
        tiers_(executor.tiers_),
        job_(&job),
        up_(*tiers_, Toward::near),
        down_(*tiers_, Toward::far) {}

  /// Nothing may still use the pages and buffers when the members let go of them.
  ~RunningPass() { tiers_->device.abandon(); }
  RunningPass(const RunningPass&) = delete;
  RunningPass& operator=(const RunningPass&) = delete;

  /// This and the next two do all that can fail before the ranks depend on each other's messages.
  /// True if the device has room for the parcels too.
  bool allocate() {
    memory_ = std::make_unique<WindowMemory>(*job_, *executor_->machine_, *executor_->residents_,
                                             executor_->options_->shuffle.has_value());
    exchange_ = std::make_unique<Exchange>(*comm_, *tiers_, *job_);
    return exchange_->device_bytes() <= tiers_->device_pool.room();
  }

  /// It may be called again, with another `link`.
  void pack(Link* link) { exchange_->pack(link, up_, down_); }

  void prepare() {
    const plan::Pass& pass = job_->pass;
    const plan::Window& window = memory_->window();
    tiles_ = std::make_unique<plan::Tiles>(pass, job_->territory, window.tile);
    launcher_ = std::make_unique<Launcher>(tiers_->device, *job_, *memory_, *executor_->machine_,
                                           executor_->options_->staging.value_or(true));
    transfers_ = std::make_unique<TileTransfers>(*job_, *memory_, *exchange_, *tiles_);
    pipeline_ = std::make_unique<Pipeline>(*job_, *tiles_, *exchange_, *transfers_, *launcher_, up_,
                                           down_, comm_->timeout() > 0);
    if (!executor_->log_->debugging()) return;
    executor_->log_->debug(fmt::format(
        "pass {}: {} launches ({}), {}, {}{}", job_->number, pass.length, names_of(*job_),
        pass.streamed ? fmt::format("{} tiles of {} planes{}", tiles_->count(), window.tile,
                                    pass.axis == 1 ? " along axis 1" : "")
                      : "in core",
        format_bytes(window.bytes()),
        pass.fused.empty()
            ? ""
            : fmt::format(", {} steps fused in {} {}", pass.fused_steps(), pass.fused.size(),
                          pass.fused.size() == 1 ? "group" : "groups")));
  }

  /// Stops early, without an error of its own, if another rank has failed.
  void run_tiles(const Progress& progress) {
    const auto place = [this] { return "a pass of " + names_of(*job_); };
    std::exception_ptr failure;
    bool complete = false;
    try {
      attempt(failure, [&] {
        exchange_->start();
        if (!job_->pass.streamed && !job_->pass.needs_whole(0) && exchange_->overlaps())
          pipeline_->start_interior();
        complete = drive(*pipeline_, *comm_, comm_->timeout(), place, [&] {
          if (progress) progress(pipeline_->progress());
        });
      });
      std::exception_ptr later;
      attempt(later, [&] { exchange_->finish(); });
      if (failure || later) std::rethrow_exception(failure ? failure : later);
      if (!complete) return;
      launcher_->check_reads();
      launcher_->note_timings();
      for (const auto& version : job_->versions) version->home.check_unchanged();
    } catch (const DeviceError& error) {
      throw DeviceError(fmt::format("{} (in {})", error.what(), place()));
    }
  }

  /// What the ranks are to combine.
  [[nodiscard]] std::vector<Tally> results() const {
    std::vector<Tally> all;
    for (int j = 0; j < job_->pass.size(); ++j) {
      if (!words(j).empty()) all.push_back({words(j), job_->record(j).call.combine});
    }
    return all;
  }

  /// Returns the words that are to land in arrays.
  Landed hand_over() {
    Landed landed;
    if (!job_->pass.streamed) memory_->hand_over(*executor_->residents_);
    for (int j = 0; j < job_->pass.size(); ++j) {
      if (job_->record(j).landing) landed.emplace_back(words(j).begin(), words(j).end());
      if (const auto outcome = job_->record(j).outcome.lock()) {
        outcome->words.assign(words(j).begin(), words(j).end());
      }
    }
    return landed;
  }

 private:
  [[nodiscard]] std::span<Word> words(int j) const {
    const Record& record = job_->record(j);
    return record.sink.hyperslab ? record.sink.hyperslab->words() : launcher_->words(j);
  }

  const LiveExecutor* executor_;
  Communicator* comm_;
  Tiers* tiers_;
  const Job* job_;
  std::unique_ptr<Exchange> exchange_;
  std::unique_ptr<WindowMemory> memory_;
  std::unique_ptr<plan::Tiles> tiles_;
  std::unique_ptr<Launcher> launcher_;
  std::unique_ptr<TileTransfers> transfers_;
  std::unique_ptr<Pipeline> pipeline_;
  Lane up_;  // Last, so that their file work ends before what it uses.
  Lane down_;
};

void LiveExecutor::execute(const Job& job, const Progress& progress) {
  // The ranks compute a guest where its cells stand among the family's, which may not be its
  // shares.
  std::vector<std::pair<Version*, std::vector<Box3>>> astray;
  for (int v = 0; v < std::ssize(job.versions); ++v) {
    std::vector<Box3> computed = computed_shares(job, v, comm_->size());
    if (computed.empty()) continue;
    job.versions[v]->computed = computed[job.rank];
    astray.emplace_back(job.versions[v].get(), std::move(computed));
  }
  ChunkedFiles chunked(*tiers_, job);
  const Landed landed = run_pass(job, chunked, progress);
  chunked.finish(*comm_);
  for (const auto& [version, computed] : astray) {
    version->computed.reset();
    move_shares(*comm_, *tiers_, *version, computed, version->family->partition);
  }
  for (const Record& record : job.records) {
    if (record.sink.gathered)
      write_gathered(*comm_, *tiers_, record.uses[0].version(), record.sink);
  }
  if (landed.empty()) return;
  comm_->together("store results in arrays",
                  [&] { land(job.records, landed, *residents_, job.rank); });
}

LiveExecutor::Landed LiveExecutor::run_pass(const Job& job, ChunkedFiles& chunked,
                                            const Progress& progress) {
  RunningPass pass(*this, job);
  const Topic topic{comm_->size() > 1 ? digest_of(job) : 0, [&] { return words_for(job); }};
  const bool linkable = link_ != nullptr && !job.pass.streamed && job.pass.partition().is_cut();
  // The link needs room on every device. Ranks expect what held in the last pass, so that they need
  // another agreement only when the room runs out.
  const bool linked = linkable && all_had_room_;
  const bool room = comm_->all_can(topic, [&] {
    chunked.open();
    const bool own_room = pass.allocate();
    if (own_room || !linked) pass.pack(linked ? link_ : nullptr);
    pass.prepare();
    return own_room;
  });
  if (linkable) all_had_room_ = room;
  if (linked && !room) comm_->together("pack ghosts on the host", [&] { pass.pack(nullptr); });
  comm_->together_with_alarm("finish a pass", [&] { pass.run_tiles(progress); }, pass.results());
  return pass.hand_over();
}

std::shared_ptr<SharedOutput> LiveExecutor::create_output(const SharedOutput::Request& request) {
  return std::make_shared<SharedOutput>(*comm_, *options_, request);
}

void LiveExecutor::load(const std::shared_ptr<Version>& version, const std::string& topic,
                        const std::function<void(const Home&)>& fill) {
  comm_->together_with_alarm(topic, [&] {
    const Dense share = version->share(comm_->rank());
    residents_->make_host_room(share.bytes());
    version->home = Home(*tiers_, share, version->may_spill);
    const Spanning span(comm_->recorder.get(), SpanKind::file, "read", share.bytes());
    version->home.reserve(share.box);
    fill(version->home);
  });
}

bool LiveExecutor::load_gathered(const std::shared_ptr<Version>& version, const Source& source) {
  if (!has_short_runs(*version)) return false;
  const bool room = comm_->all_can("find room for " + version->label, [&] {
    return version->share(comm_->rank()).bytes() <= tiers_->host.room() / 4 * 3;
  });
  if (!room) return false;
  load(version, "make room for " + version->label, [](const Home&) {});
  read_gathered(*comm_, *tiers_, *version, source);
  return true;
}

bool LiveExecutor::can_read_back(const Version& version) {
  if (version.pending) return false;
  comm_->together("sample or fetch");
  return !comm_->any(version.home.on_device());
}

bool LiveExecutor::runs_on_gpu() const { return tiers_->device.facts().kind == DeviceKind::cuda; }

Forecast LiveExecutor::forecast() const { throw UsageError("only a dry run has a forecast"); }

}  // namespace spillway::detail
