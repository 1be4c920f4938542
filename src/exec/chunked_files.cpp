#include "exec/chunked_files.hpp"

#include <algorithm>

#include "exec/message_list.hpp"

namespace spillway::detail {
namespace {

/// A rank gathers at most so many chunks in a round.
constexpr std::size_t most_gathered_chunks = 256;

/// 0 if nothing is in chunks.
std::size_t chunk_buffer_bytes(const Job& job) {
  std::size_t bytes = 0;
  const auto note = [&](const std::shared_ptr<const Chunks>& chunks) {
    if (chunks) bytes = std::max(bytes, chunks->buffer_bytes());
  };
  for (const auto& version : job.versions) note(version->home.chunks());
  for (const Record& record : job.records) note(record.sink.chunks);
  return bytes;
}

/// Brings the parts of each chunk that lies in several shares to one of their ranks, which writes
/// it. That goes in rounds, in which a rank takes as many chunks as it has buffers.
class ChunkGathering {
 public:
  ChunkGathering(Communicator& comm, Tiers& tiers, const Version& version, const Chunks& chunks,
                 const ChunkCollector& collector)
      : comm_(&comm),
        tiers_(&tiers),
        version_(&version),
        chunks_(&chunks),
        collector_(&collector) {}

  void run() {
    const int rank = comm_->rank();
    comm_->together("gather chunks", [&] {
      for (const Box3& chunk : collector_->unfinished()) {
        const std::vector<int> ranks = owners_of(chunk);
        waiting_[ranks[chunks_->number_at(chunk.lo) % ranks.size()]].push_back(chunk);
      }
      if (waiting_[rank].empty()) return;
      buffers_ =
          std::make_unique<ChunkBuffers>(tiers_->host, chunks_->buffer_bytes(),
                                         std::min(waiting_[rank].size(), most_gathered_chunks));
    });
    for (bool more = true; more;) {
      const std::deque<Box3>& own = waiting_[rank];
      const std::size_t room = buffers_ ? buffers_->all().size() : 0;
      const std::vector<std::int64_t> ends =
          comm_->gather_values(own.size() > room ? chunks_->number_at(own[room].lo) : INT64_MAX);
      run_round(ends);
      more = std::ranges::min(ends) < INT64_MAX;
    }
  }

 private:
  [[nodiscard]] std::vector<int> owners_of(const Box3& chunk) const {
    return version_->family->partition.owners(chunk, version_->extent);
  }

  /// What `rank` has of `chunk`, in the parts that travel.
  [[nodiscard]] std::vector<Box3> messages_of(const Box3& chunk, int rank) const {
    return split(intersect(chunk, version_->share(rank).box),
                 static_cast<std::int64_t>(tiers_->host.page_bytes() / version_->cell_bytes));
  }

  void send(const Box3& chunk, int writer, MessageList& out) const {
    for (const Box3& box : messages_of(chunk, comm_->rank())) {
      const Dense part{box, version_->cell_bytes};
      out.add_staged(writer, part.bytes(),
                     [this, part](std::byte* page) { collector_->read(part.box, part, page); });
      comm_->sent.bytes += part.bytes();
    }
  }

  void receive(const Dense& chunk, std::byte* buffer, MessageList& in) const {
    for (const int peer : owners_of(chunk.box)) {
      if (peer == comm_->rank()) continue;
      for (const Box3& box : messages_of(chunk.box, peer)) {
        const Dense part{box, chunk.cell_bytes};
        in.add_staged(peer, part.bytes(),
                      [=](std::byte* page) { copy_cells(box, part, page, chunk, buffer); });
      }
    }
  }

  /// Each rank writes its chunks whose numbers are below its entry of `ends`.
  void run_round(const std::vector<std::int64_t>& ends) {
    std::exception_ptr failure;
    MessageList out(tiers_->host, true, failure);
    MessageList in(tiers_->host, false, failure);
    std::vector<Dense> own;
    comm_->together("list the parts of chunks", [&] {
      for (auto& [writer, chunks] : waiting_) {
        for (; !chunks.empty() && chunks_->number_at(chunks[0].lo) < ends[writer];
             chunks.pop_front()) {
          if (writer == comm_->rank()) {
            own.push_back({chunks[0], version_->cell_bytes});
            receive(own.back(), buffers_->all()[own.size() - 1], in);
          } else {
            send(chunks[0], writer, out);
          }
        }
      }
    });
    comm_->together("exchange the parts of chunks", [&] {
      const Spanning span(comm_->recorder.get(), SpanKind::wait, "exchange");
      start_messages(*comm_, out.take(), in.take())->finish(*comm_);
      if (failure) std::rethrow_exception(failure);
    });
    comm_->together("write gathered chunks", [&] {
      const Box3 share = version_->share(comm_->rank()).box;
      parallel_for(tiers_->threads, std::ssize(own), [&](std::int64_t i) {
        const Spanning span(comm_->recorder.get(), SpanKind::file, "write", own[i].bytes());
        collector_->read(intersect(own[i].box, share), own[i], buffers_->all()[i]);
        chunks_->codec(own[i].box, buffers_->all()[i]);
      });
    });
  }

  Communicator* comm_;
  Tiers* tiers_;
  const Version* version_;
  const Chunks* chunks_;
  const ChunkCollector* collector_;
  std::map<int, std::deque<Box3>> waiting_;  ///< By the rank that writes them, in C order.
  std::unique_ptr<ChunkBuffers> buffers_;
};

}  // namespace

void ChunkedFiles::open() {
  const std::size_t bytes = chunk_buffer_bytes(*job_);
  if (bytes == 0) return;
  buffers_ = std::make_unique<ChunkBuffers>(tiers_->host, bytes, tiers_->threads.size());
  for (int v = 0; v < std::ssize(job_->versions); ++v) {
    const Version& version = *job_->versions[v];
    if (!version.home.chunks()) continue;
    caches_.push_back(version.home.cache_chunks(*tiers_, *buffers_));
    for (const Image& image : images(job_->pass.needed(v, job_->territory), version.extent)) {
      version.home.expect_upload(image.box);
    }
  }
  for (Record& record : job_->records) {
    if (!record.sink.chunks) continue;
    const Version& version = record.uses[0].version();
    outputs_.push_back({&record, std::make_unique<ChunkCollector>(*tiers_, record.sink.chunks,
                                                                  version.share(job_->rank).box)});
    record.sink.collect = [this, collector = outputs_.back().collector.get()](const Dense& part,
                                                                              std::byte* cells) {
      collector->put(part, cells, *buffers_);
    };
  }
}

void ChunkedFiles::finish(Communicator& comm) {
  caches_.clear();
  buffers_.reset();
  for (auto& [record, collector] : outputs_) {
    const Version& version = record->uses[0].version();
    if (version.family->partition.ranks() > 1) {
      ChunkGathering(comm, *tiers_, version, *record->sink.chunks, *collector).run();
    }
    collector.reset();
  }
}

std::uint64_t ChunkedFiles::expected_bytes(const Job& job, const HostPool& host, int threads) {
  const std::size_t buffer = chunk_buffer_bytes(job);
  if (buffer == 0) return 0;
  std::uint64_t bytes = buffer * ChunkBuffers::count_for(host, buffer, threads);
  // The cells in flight straddle two rows of chunks.
  const auto add_rows = [&](int v, const std::shared_ptr<const Chunks>& chunks) {
    if (!chunks) return;
    const Version& version = *job.versions[v];
    const int axis = job.pass.streamed ? std::max(job.pass.streamed_axis(v), 0) : 0;
    const Box3 share{{}, version.family->partition.widest(version.extent)};
    bytes += Dense{planes(share, 0, 2 * chunks->shape[axis], axis), version.cell_bytes}.bytes();
  };
  for (int v = 0; v < std::ssize(job.versions); ++v) add_rows(v, job.versions[v]->home.chunks());
  for (int j = 0; j < job.pass.size(); ++j) {
    add_rows(job.pass.launches[j].operands[0].input, job.record(j).sink.chunks);
  }
  return bytes;
}

}  // namespace spillway::detail
