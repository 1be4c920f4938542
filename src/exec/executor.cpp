#include "exec/executor.hpp"

namespace spillway::detail {

void Executor::run(const Job& job, const Progress& progress) {
  job.family().use(job.versions, job.number);
  execute(job, progress);
  const plan::Pass& pass = job.pass;
  if (!pass.streamed) job.family().customary = pass.storage;
  for (int v = 0; v < std::ssize(job.versions); ++v) {
    Version& version = *job.versions[v];
    version.pending = false;
    if (version.origin != plan::Origin::file && version.origin != plan::Origin::new_file) continue;
    // A pass in core has left the cells on the device, and a streamed one in their file.
    const bool taken_in = !pass.streamed && pass.holds_whole(v);
    version.origin = taken_in ? plan::Origin::stored : plan::Origin::file;
    if (taken_in && version.home.in_file()) version.home = {};
  }
  for (std::size_t v = 0; v < job.versions.size(); ++v) {
    if (pass.versions[v].kept && job.versions[v]->origin == plan::Origin::stored)
      job.versions[v]->family->enrol(job.versions[v]);
  }
  for (const Record& record : job.records) {
    if (record.landing) {
      const std::shared_ptr<Version>& landed = record.uses.back().output;
      landed->pending = false;
      landed->family->enrol(landed);
    }
    if (record.sink.to_commit) record.sink.to_commit->commit();
    if (const auto outcome = record.outcome.lock()) {
      outcome->words.resize(record.result_words());
      outcome->ready = true;
    }
  }
}

}  // namespace spillway::detail
