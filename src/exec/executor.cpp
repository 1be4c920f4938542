#include "exec/executor.hpp"

namespace spillway::detail {

void Executor::run(const Job& job, const Progress& progress) {
  job.versions[0]->family->use(job.versions, job.number);
  execute(job, progress);
  const plan::Pass& pass = job.pass;
  if (!pass.streamed) job.versions[0]->family->customary = pass.storage;
  for (const auto& version : job.versions) {
    version->pending = false;
    if (version->origin != plan::Origin::file && version->origin != plan::Origin::new_file)
      continue;
    // A pass in core has left the cells on the device, and a streamed one in their file.
    version->origin = pass.streamed ? plan::Origin::file : plan::Origin::stored;
    if (!pass.streamed && version->home.in_file()) version->home = {};
  }
  for (std::size_t v = 0; v < job.versions.size(); ++v) {
    if (pass.versions[v].kept && job.versions[v]->origin == plan::Origin::stored)
      job.versions[v]->family->enrol(job.versions[v]);
  }
  for (const Record& record : job.records) {
    if (record.sink.to_commit) record.sink.to_commit->commit();
    if (const auto outcome = record.outcome.lock()) {
      outcome->words.resize(record.result_words());
      outcome->ready = true;
    }
  }
}

}  // namespace spillway::detail
