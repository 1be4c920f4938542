#include "exec/read_back.hpp"

#include <cstring>
#include <map>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace spillway::detail {
namespace {

/// Calls `read`, which fills in some of `words`, and adds those up over the ranks.
void read_together(Communicator& comm, const Version& version, const Hash& topic,
                   const std::function<void()>& read, std::span<Word> words) {
  const auto words_for = [&] {
    return fmt::format("read back {} words of the cells {:x}", words.size(), topic.value());
  };
  comm.together({Hash(topic).add(words.size()).value(), words_for}, [&] {
    const Spanning span(comm.recorder.get(),
                        version.home.in_file() ? SpanKind::file : SpanKind::host, "read back");
    read();
    version.home.check_unchanged();
  });
  comm.combine(words, Combine::add);
}

/// Decodes the chunks `boxes` on the file threads, and hands each to `use`.
void decode_each(Tiers& tiers, const Chunks& chunks, const std::vector<Box3>& boxes,
                 const std::function<void(const Dense&, std::byte*)>& use) {
  if (boxes.empty()) return;
  ChunkBuffers buffers(tiers.host, chunks.buffer_bytes(),
                       std::min<std::size_t>(tiers.threads.size(), boxes.size()));
  parallel_for(tiers.threads, std::ssize(boxes), [&](std::int64_t i) {
    buffers.use([&](std::byte* cells) {
      chunks.codec(boxes[i], cells);
      use({boxes[i], chunks.cell_bytes}, cells);
    });
  });
}

}  // namespace

// In both, a chunk is read by the rank that owns its first cell, for all ranks.

std::vector<Word> read_back(Communicator& comm, Tiers& tiers, const Version& version,
                            std::span<const Index3> cells) {
  const std::size_t each = divide_up(version.cell_bytes, sizeof(Word));
  std::vector<Word> words(cells.size() * each);
  Hash topic;
  for (const Index3& cell : cells) topic.add(cell[0]).add(cell[1]).add(cell[2]);
  const Box3 share = version.share(comm.rank()).box;
  const auto read_cell = [&](std::int64_t i) {
    if (!share.contains(cells[i])) return;
    version.home.read({shift({{}, {1, 1, 1}}, cells[i]), version.cell_bytes},
                      reinterpret_cast<std::byte*>(&words[i * each]));
  };
  const auto read = [&] {
    const auto chunks = version.home.chunks();
    if (!chunks) return parallel_for(tiers.threads, std::ssize(cells), read_cell);
    std::vector<Box3> boxes;
    std::map<std::int64_t, std::vector<std::size_t>> cells_in;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const Box3 chunk = chunks->chunk_at(cells[i]);
      if (!share.contains(chunk.lo)) continue;
      std::vector<std::size_t>& list = cells_in[chunks->number_at(chunk.lo)];
      if (list.empty()) boxes.push_back(chunk);
      list.push_back(i);
    }
    decode_each(tiers, *chunks, boxes, [&](const Dense& chunk, const std::byte* decoded) {
      for (const std::size_t i : cells_in.at(chunks->number_at(chunk.box.lo))) {
        std::memcpy(&words[i * each], decoded + chunk.offset(cells[i]), chunk.cell_bytes);
      }
    });
  };
  read_together(comm, version, topic, read, words);
  return words;
}

std::vector<Word> read_back(Communicator& comm, Tiers& tiers, const Version& version,
                            Hyperslab hyperslab) {
  const Dense share = version.share(comm.rank());
  const auto read = [&] {
    if (const auto chunks = version.home.chunks()) {
      const std::vector<Box3> boxes = hyperslab.chunks_met(*chunks, share.box);
      return decode_each(tiers, *chunks, boxes, [&](const Dense& chunk, std::byte* decoded) {
        hyperslab.take(chunk.box, decoded);
      });
    }
    const std::vector<Box3> parts = hyperslab.stretches(share);
    parallel_for(tiers.threads, std::ssize(parts), [&](std::int64_t i) {
      const Dense part{parts[i], version.cell_bytes};
      std::vector<std::byte> cells(part.bytes());
      version.home.read(part, cells.data());
      hyperslab.take(parts[i], cells.data());
    });
  };
  read_together(comm, version, Hash().add(hyperslab.digest()), read, hyperslab.words());
  return std::move(hyperslab.words());
}

}  // namespace spillway::detail
