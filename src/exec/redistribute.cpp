#include "exec/redistribute.hpp"

#include "exec/message_list.hpp"
#include "memory/copier.hpp"

namespace spillway::detail {

std::vector<Box3> shares_of(const plan::Partition& partition, const Index3& extent, int ranks) {
  std::vector<Box3> shares;
  shares.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) shares.push_back(partition.share(rank, extent));
  return shares;
}

void redistribute(Communicator& comm, Tiers& tiers, const Home& from,
                  const std::vector<Box3>& given, const Home& to, const std::vector<Box3>& wanted,
                  std::size_t cell_bytes) {
  const int rank = comm.rank();
  const auto most = static_cast<std::int64_t>(tiers.host.page_bytes() / cell_bytes);
  std::exception_ptr failure;
  std::optional<ChunkBuffers> buffers;
  std::shared_ptr<ChunkCache> cache;
  MessageList out(tiers.host, true, failure);
  MessageList in(tiers.host, false, failure);
  comm.together("copy local cells", [&] {
    if (const auto chunks = from.chunks()) {
      buffers.emplace(tiers.host, chunks->buffer_bytes(), tiers.threads.size());
      cache = from.cache_chunks(tiers, *buffers);
      for (const Box3& box : wanted) cache->expect(intersect(given[rank], box));
    }
    Lane up(tiers, Toward::near);
    Lane down(tiers, Toward::far);
    Copier copier(up, down);
    to.reserve(wanted[rank]);
    copier.add(from, to, {intersect(given[rank], wanted[rank]), cell_bytes});
    copier.finish();
    for (int peer = 0; peer < comm.size(); ++peer) {
      if (peer == rank) continue;
      for (const Box3& box : split(intersect(given[rank], wanted[peer]), most)) {
        const Dense part{box, cell_bytes};
        out.add_staged(peer, part.bytes(),
                       [&, part](std::byte* page) { read_page(tiers, from, part, page); });
        comm.sent.bytes += part.bytes();
      }
      for (const Box3& box : split(intersect(wanted[rank], given[peer]), most)) {
        const Dense part{box, cell_bytes};
        in.add_staged(peer, part.bytes(),
                      [&, part](std::byte* page) { write_page(tiers, to, part, page); });
      }
    }
  });
  comm.together("exchange local cells", [&] {
    const Spanning span(comm.size() > 1 ? comm.recorder.get() : nullptr, SpanKind::wait,
                        "exchange");
    start_messages(comm, out.take(), in.take())->finish(comm);
    if (failure) std::rethrow_exception(failure);
  });
}

void move_shares(Communicator& comm, Tiers& tiers, Version& version, const std::vector<Box3>& given,
                 const plan::Partition& to) {
  const std::vector<Box3> shares = shares_of(to, version.extent, comm.size());
  Home moved;
  comm.together("make room to move cells", [&] {
    moved = Home(tiers, {shares[comm.rank()], version.cell_bytes}, version.may_spill);
  });
  redistribute(comm, tiers, version.home, given, moved, shares, version.cell_bytes);
  version.home = std::move(moved);
}

}  // namespace spillway::detail
