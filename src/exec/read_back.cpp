#include "exec/read_back.hpp"

#include "base/hash.hpp"
#include "base/text.hpp"

namespace spillway::detail {
namespace {

/// Calls `read(i)` for `count` items, which fill in `words`, and adds those up over the
/// ranks.
void read_together(Communicator& comm, ThreadPool& threads, const Version& version,
                   const Hash& topic, std::int64_t count,
                   const std::function<void(std::int64_t)>& read, std::span<Word> words) {
  const auto words_for = [&] {
    return fmt::format("read back {} words of the cells {:x}", words.size(), topic.value());
  };
  comm.together({Hash(topic).add(words.size()).value(), words_for}, [&] {
    const Spanning span(comm.recorder.get(),
                        version.home.in_file() ? SpanKind::file : SpanKind::host, "read back");
    parallel_for(threads, count, read);
    version.home.check_unchanged();
  });
  comm.combine(words, Combine::add);
}

}  // namespace

std::vector<Word> read_back(Communicator& comm, ThreadPool& threads, const Version& version,
                            std::span<const Index3> cells) {
  const std::size_t each = divide_up(version.cell_bytes, sizeof(Word));
  std::vector<Word> words(cells.size() * each);
  Hash topic;
  for (const Index3& cell : cells) topic.add(cell[0]).add(cell[1]).add(cell[2]);
  const Box3 share = version.share(comm.rank()).box;
  const auto read = [&](std::int64_t i) {
    if (!share.contains(cells[i])) return;
    version.home.read({shift({{}, {1, 1, 1}}, cells[i]), version.cell_bytes},
                      reinterpret_cast<std::byte*>(&words[i * each]));
  };
  read_together(comm, threads, version, topic, std::ssize(cells), read, words);
  return words;
}

std::vector<Word> read_back(Communicator& comm, ThreadPool& threads, const Version& version,
                            Hyperslab hyperslab) {
  const std::vector<Box3> parts = hyperslab.stretches(version.share(comm.rank()));
  const auto read = [&](std::int64_t i) {
    const Dense part{parts[i], version.cell_bytes};
    std::vector<std::byte> cells(part.bytes());
    version.home.read(part, cells.data());
    hyperslab.take(parts[i], cells.data());
  };
  read_together(comm, threads, version, Hash().add(hyperslab.digest()), std::ssize(parts), read,
                hyperslab.words());
  return std::move(hyperslab.words());
}

}  // namespace spillway::detail
