#include "exec/gathered_files.hpp"

#include <algorithm>
#include <set>

#include "exec/redistribute.hpp"

namespace spillway::detail {
namespace {

constexpr std::uint64_t shortest_run = MiB;

// The limit on a piece lies between these, and a piece has at least a third of it.
constexpr std::uint64_t least_piece_limit = 4 * MiB;
constexpr std::uint64_t most_piece_limit = 16 * MiB;

std::int64_t largest_share(const Version& version) {
  return static_cast<std::int64_t>(
      Dense{{{}, version.family->partition.widest(version.extent)}, version.cell_bytes}.bytes());
}

/// An array cut evenly into boxes that are each contiguous in its file, and follow each other
/// there.
class Pieces {
 public:
  Pieces(const Version& version, int ranks) : extent_(version.extent) {
    const std::uint64_t bytes = Dense{{{}, extent_}, version.cell_bytes}.bytes();
    auto room = std::max<std::int64_t>(
        std::clamp(bytes / ranks, least_piece_limit, most_piece_limit) / version.cell_bytes, 1);
    for (int axis = 2; axis >= 0; --axis) {
      counts_[axis] = divide_up(extent_[axis], room);
      room = std::max<std::int64_t>(room / extent_[axis], 1);
    }
  }

  [[nodiscard]] std::int64_t size() const { return Box3{{}, counts_}.volume(); }

  Box3 operator[](std::int64_t i) const {
    Box3 box;
    for (int axis = 2; axis >= 0; i /= counts_[axis--]) {
      const auto cut = [&](std::int64_t at) {
        return at * (extent_[axis] / counts_[axis]) + std::min(at, extent_[axis] % counts_[axis]);
      };
      box.lo[axis] = cut(i % counts_[axis]);
      box.hi[axis] = cut(i % counts_[axis] + 1);
    }
    return box;
  }

 private:
  Index3 extent_;
  Index3 counts_;
};

/// Calls `round(pieces, own, memory)` until every piece has had its turn. In a round, a rank has
/// one piece or none. Its pieces follow each other, so that ranks seldom want the same lock.
void in_rounds(Communicator& comm, const Version& version, const auto& round) {
  const Pieces pieces(version, comm.size());
  const auto rounds = divide_up<std::int64_t>(pieces.size(), comm.size());
  const std::int64_t takers = divide_up(pieces.size(), rounds);
  std::vector<std::byte> memory;
  comm.together("gather the cells of a file",
                [&] { memory.resize(Dense{pieces[0], version.cell_bytes}.bytes()); });
  for (std::int64_t turn = 0; turn < rounds; ++turn) {
    std::vector<Box3> taken(comm.size());
    for (std::int64_t taker = 0; taker * rounds + turn < pieces.size(); ++taker) {
      taken[taker * comm.size() / takers] = pieces[taker * rounds + turn];
    }
    round(taken, Dense{taken[comm.rank()], version.cell_bytes}, memory.data());
  }
}

}  // namespace

bool has_short_runs(const Version& version) {
  const plan::Partition& partition = version.family->partition;
  const Index3 share = partition.widest(version.extent);
  std::uint64_t run = version.cell_bytes;
  int axis = 2;
  for (; axis > 0 && share[axis] == version.extent[axis]; --axis) run *= share[axis];
  return axis > 0 && largest_share(version) > 0 && run * share[axis] < shortest_run;
}

void choose_gathered_saves(std::span<Record> records, std::uint64_t host_bytes) {
  const auto is_short = [](const Record& record) {
    return !record.sink.file.expired() && has_short_runs(record.uses[0].version());
  };
  if (std::ranges::none_of(records, is_short)) return;
  // What the records free beyond what they leave, a saved array can take over.
  std::int64_t freed = 0;
  std::set<const Version*> seen;
  for (const Record& record : records) {
    for (const Record::Use& use : record.uses) {
      if (use.output && use.output->held) freed -= largest_share(*use.output);
      const std::shared_ptr<Version>& input = use.input;
      const bool dies =
          input && !input->held && !input->pending && input->origin == plan::Origin::stored;
      if (dies && seen.insert(input.get()).second) freed += largest_share(*input);
    }
  }
  std::int64_t room = static_cast<std::int64_t>(host_bytes / 4) + std::max<std::int64_t>(freed, 0);
  for (Record& record : records) {
    if (!is_short(record)) continue;
    const Version& version = record.uses[0].version();
    const std::int64_t bytes = version.held ? 0 : largest_share(version);
    record.sink.gathered = bytes <= room;
    if (record.sink.gathered) room -= bytes;
  }
}

void write_gathered(Communicator& comm, Tiers& tiers, const Version& version, const Sink& sink) {
  const std::vector<Box3> shares =
      shares_of(version.family->partition, version.extent, comm.size());
  in_rounds(comm, version,
            [&](const std::vector<Box3>& pieces, const Dense& own, std::byte* cells) {
              redistribute(comm, tiers, version.home, shares, Home(cells, own, false), pieces,
                           own.cell_bytes);
              comm.together("write gathered cells", [&] {
                if (own.box.empty()) return;
                const Spanning span(comm.recorder.get(), SpanKind::file, "write", own.bytes());
                sink.write(own, version.extent, cells);
                version.home.check_unchanged();
              });
            });
}

void read_gathered(Communicator& comm, Tiers& tiers, const Version& version, const Source& source) {
  const std::vector<Box3> shares =
      shares_of(version.family->partition, version.extent, comm.size());
  in_rounds(comm, version,
            [&](const std::vector<Box3>& pieces, const Dense& own, std::byte* cells) {
              comm.together("read cells to share out", [&] {
                if (own.box.empty()) return;
                const Spanning span(comm.recorder.get(), SpanKind::file, "read", own.bytes());
                source.read(own.box, cells);
                source.check_unchanged();
              });
              redistribute(comm, tiers, Home(cells, own, false), pieces, version.home, shares,
                           own.cell_bytes);
            });
}

}  // namespace spillway::detail
