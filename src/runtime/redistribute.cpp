#include "runtime/redistribute.hpp"

#include "runtime/courier.hpp"

namespace spillway::detail {

std::vector<Box3> shares_of(const Version& version, int ranks) {
  std::vector<Box3> shares;
  shares.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) shares.push_back(version.share(rank).box);
  return shares;
}

void redistribute(Resources& resources, const Holder& from, const std::vector<Box3>& given,
                  const Holder& to, const std::vector<Box3>& wanted, std::size_t cell_bytes) {
  Communicator& comm = resources.comm;
  const int rank = comm.rank();
  const auto most = static_cast<std::int64_t>(resources.host.page_bytes() / cell_bytes);
  std::exception_ptr failure;
  Courier out(resources.host, true, failure);
  Courier in(resources.host, false, failure);
  comm.together("copy local cells", [&] {
    from.copy_to(to, intersect(given[rank], wanted[rank]));
    for (int peer = 0; peer < comm.size(); ++peer) {
      if (peer == rank) continue;
      for (const Box3& part : split(intersect(given[rank], wanted[peer]), most)) {
        const std::size_t bytes = Dense{part, cell_bytes}.bytes();
        out.add_staged(peer, bytes, std::bind_front(&Holder::read, &from, part));
        resources.counts.bytes_between_ranks += bytes;
      }
      for (const Box3& part : split(intersect(wanted[rank], given[peer]), most)) {
        in.add_staged(peer, Dense{part, cell_bytes}.bytes(),
                      std::bind_front(&Holder::write, &to, part));
      }
    }
  });
  comm.together("exchange local cells", [&] {
    exchange_messages(comm, out.take_messages(), in.take_messages());
    if (failure) std::rethrow_exception(failure);
  });
}

}  // namespace spillway::detail
