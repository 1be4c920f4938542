#include "runtime/executor.hpp"

#include <array>
#include <optional>

#include "base/backoff.hpp"
#include "base/hash.hpp"
#include "base/patience.hpp"
#include "base/text.hpp"
#include "runtime/pipeline.hpp"
#include "runtime/shared_output.hpp"

namespace spillway::detail {
namespace {

std::string names_of(const Job& job) {
  std::vector<std::string_view> names;
  for (const Record& record : job.records) {
    if (std::ranges::find(names, record.call.name) == names.end()) {
      names.emplace_back(record.call.name);
    }
  }
  std::string text;
  for (std::size_t i = 0; i < std::min<std::size_t>(names.size(), 6); ++i) {
    text += concat(i > 0 ? ", \"" : "\"", names[i], '"');
  }
  return names.size() > 6 ? text + ", ..." : text;
}

/// What all ranks must have alike.
std::uint64_t digest_of(const Job& job) {
  Hash hash;
  hash.add(plan::fingerprint(*job.pass.chain, job.pass.first, job.pass.size()));
  for (const Record& record : job.records) {
    if (record.sink.excerpt) hash.add(record.sink.excerpt->digest());
    if (record.kind != Record::Kind::sample) continue;  // Other tables may have padding bytes.
    for (const auto& table : record.call.tables) {
      hash.add(std::hash<std::string_view>()(
          {reinterpret_cast<const char*>(table.data()), table.size()}));
    }
  }
  return hash.value();
}

std::string words_for(const Job& job) {
  return plan::describe_launches(*job.pass.chain, job.pass.first) +
         concat("a pass of ", job.pass.size(),
                " launches whose sampled cells, workspace and operations have the digest ",
                std::hex, digest_of(job));
}

/// One rank's state during a pass.
class Run {
 public:
  Run(Resources& resources, Residents& residents, const Job& job)
      : resources_(&resources),
        residents_(&residents),
        job_(&job),
        up_(resources, Toward::near),
        down_(resources, Toward::far) {}

  /// Nothing may still use the pages and buffers when the members let go of them.
  ~Run() { resources_->device->abandon(); }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  /// This and `prepare` do all that can fail before the ranks depend on each other's messages.
  void allocate() {
    memory_ = std::make_unique<WindowMemory>(*job_, *residents_, down_);
    exchange_ = std::make_unique<Exchange>(*resources_, *job_);
  }

  /// Collective, after an agreement.
  [[nodiscard]] bool all_have_room_for_parcels() const {
    std::array<Word, 1> short_of_room{
        exchange_->device_bytes() > resources_->device_pool.room() ? 1U : 0U};
    resources_->comm.combine(short_of_room, Combine::max);
    return short_of_room[0] == 0;
  }

  void prepare(bool parcels_on_device) {
    const plan::Pass& pass = job_->pass;
    sweep_ = std::make_unique<plan::Sweep>(pass, resources_->comm.rank(), memory_->window().tile);
    exchange_->pack(parcels_on_device, up_, down_);
    launcher_ = std::make_unique<Launcher>(*resources_, *job_, *memory_);
    traffic_ = std::make_unique<Traffic>(*resources_, *job_, *memory_, *exchange_, *sweep_);
    pipeline_ = std::make_unique<Pipeline>(*job_, *sweep_, *traffic_, *launcher_, up_, down_);
    if (!pass.streamed && exchange_->receives()) pipeline_->start_interior();
    if (resources_->log.debugging()) {
      resources_->log.debug(concat(
          "pass ", resources_->counts.passes, ": ", pass.size(), " launches (", names_of(*job_),
          "), ",
          pass.streamed ? concat(sweep_->tiles(), " tiles of ", memory_->window().tile, " planes")
                        : "in core",
          ", ", format_bytes(memory_->window().bytes())));
    }
  }

  /// Stops early, without an error of its own, if another rank has failed.
  void sweep(const std::function<void(double)>& progress) {
    try {
      exchange_->transmit([this] { pipeline_->continue_interior(); });
      Patience patience;
      for (Backoff backoff; !pipeline_->finished();) {
        if (resources_->comm.alarm_raised()) return;
        if (pipeline_->advance()) {
          if (progress) progress(pipeline_->progress());
          backoff.reset();
          patience.renew();
        } else {
          if (patience.runs_out(resources_->comm.timeout())) give_up();
          backoff.pause();
        }
      }
      launcher_->check_reads();
      for (const auto& version : job_->versions) {
        if (version->source) version->source->check_unchanged();
      }
    } catch (const DeviceError& error) {
      throw DeviceError(concat(error.what(), " (in a pass of ", names_of(*job_), ")"));
    }
  }

  void conclude() {
    const plan::Pass& pass = job_->pass;
    if (!pass.streamed) memory_->hand_over(*residents_);
    for (const auto& version : job_->versions) {
      if (!version->source) continue;
      version->origin = pass.streamed ? plan::Origin::file : plan::Origin::stored;
      if (!pass.streamed) version->source.reset();
    }
    for (int j = 0; j < pass.size(); ++j) {
      const Record& record = job_->records[j];
      const std::span<Word> words =
          record.sink.excerpt ? record.sink.excerpt->words() : launcher_->words(j);
      if (!words.empty()) resources_->comm.combine(words, record.call.combine);
      if (const auto outcome = record.outcome.lock()) {
        outcome->words.assign(words.begin(), words.end());
      }
    }
  }

 private:
  /// An exception would wait for the device on its way out.
  void give_up() const {
    Communicator& comm = resources_->comm;
    comm.abort(std::make_exception_ptr(DeviceError(
        concat("its device or its disk has not answered for ", comm.timeout(), " s in a pass of ",
               names_of(*job_), ", so the job is ended. If it was only busy, raise --timeout."))));
  }

  Resources* resources_;
  Residents* residents_;
  const Job* job_;
  std::unique_ptr<Exchange> exchange_;
  std::unique_ptr<WindowMemory> memory_;
  std::unique_ptr<plan::Sweep> sweep_;
  std::unique_ptr<Launcher> launcher_;
  std::unique_ptr<Traffic> traffic_;
  std::unique_ptr<Pipeline> pipeline_;
  Lane up_;  // Last, so that their file work ends before what it uses.
  Lane down_;
};

}  // namespace

void execute(Resources& resources, Residents& residents, const Job& job,
             const std::function<void(double)>& progress) {
  Communicator& comm = resources.comm;
  ++resources.counts.passes;
  {
    Run run(resources, residents, job);
    const Topic topic{comm.size() > 1 ? digest_of(job) : 0, [&] { return words_for(job); }};
    const bool linked = resources.link && !job.pass.streamed && job.pass.partition().ranks() > 1;
    if (linked) comm.together(topic, [&] { run.allocate(); });
    const bool on_device = linked && run.all_have_room_for_parcels();
    comm.together(topic, [&] {
      if (!linked) run.allocate();
      run.prepare(on_device);
    });
    comm.together_with_alarm("finish a pass", [&] { run.sweep(progress); });
    run.conclude();
  }
  for (const Record& record : job.records) {
    if (record.sink.to_commit) record.sink.to_commit->commit();
    if (const auto outcome = record.outcome.lock()) outcome->ready = true;
  }
}

}  // namespace spillway::detail
