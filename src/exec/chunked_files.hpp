#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "comm/communicator.hpp"
#include "exec/job.hpp"
#include "memory/chunk_collector.hpp"

namespace spillway::detail {

/// What a pass needs for the arrays that it reads or saves in chunks: a cache for each source, a
/// collector for each sink, and buffers that they share. It must outlive the pass's lanes.
class ChunkedFiles {
 public:
  /// Both must outlive it.
  ChunkedFiles(Tiers& tiers, const Job& job) : tiers_(&tiers), job_(&job) {}

  /// Comes before anything is read for the pass, also into a copy of a file.
  void open();

  /// After the pass, gathers and writes the chunks that lie in several shares. Collective.
  void finish(Communicator& comm);

  /// About what they take of the host's memory or of scratch, on the rank with the largest share.
  [[nodiscard]] static std::uint64_t expected_bytes(const Job& job, const HostPool& host,
                                                    int threads);

 private:
  struct Output {
    const Record* record;
    std::unique_ptr<ChunkCollector> collector;
  };

  Tiers* tiers_;
  const Job* job_;
  std::unique_ptr<ChunkBuffers> buffers_;
  std::vector<std::shared_ptr<ChunkCache>> caches_;
  std::vector<Output> outputs_;
};

}  // namespace spillway::detail
