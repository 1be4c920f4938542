#include "runtime/read_back.hpp"

#include <array>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "runtime/holder.hpp"

namespace spillway::detail {
namespace {

/// Calls `read(holder, i)` for `count` items, which fill in `words`, and adds those up over the
/// ranks.
void read_together(Resources& resources, const Version& version, const Hash& topic,
                   std::int64_t count, const std::function<void(const Holder&, std::int64_t)>& read,
                   std::span<Word> words) {
  const auto words_for = [&] {
    return concat("read back ", words.size(), " words of the cells ", std::hex, topic.value());
  };
  resources.comm.together({Hash(topic).add(words.size()).value(), words_for}, [&] {
    const Spanning span(resources.comm.recorder.get(),
                        version.source ? SpanKind::file : SpanKind::host, "read back");
    const Holder holder(resources, version);
    parallel_for(resources.io, count, [&](std::int64_t i) { read(holder, i); });
    if (version.source) version.source->check_unchanged();
  });
  resources.comm.combine(words, Combine::add);
}

}  // namespace

bool rests_off_device(Resources& resources, const Version& version) {
  if (version.pending || resources.dry_ranks > 0) return false;
  std::array<Word, 1> on_device{version.buffer ? 1U : 0U};
  resources.comm.together("sample or fetch");
  resources.comm.combine(on_device, Combine::max);
  return on_device[0] == 0;
}

std::vector<Word> read_back(Resources& resources, const Version& version,
                            std::span<const Index3> cells) {
  const std::size_t each = divide_up(version.cell_bytes, sizeof(Word));
  std::vector<Word> words(cells.size() * each);
  Hash topic;
  for (const Index3& cell : cells) topic.add(cell[0]).add(cell[1]).add(cell[2]);
  const Box3 share = version.share(resources.comm.rank()).box;
  const auto read = [&](const Holder& holder, std::int64_t i) {
    if (!share.contains(cells[i])) return;
    holder.read(shift({{}, {1, 1, 1}}, cells[i]), reinterpret_cast<std::byte*>(&words[i * each]));
  };
  read_together(resources, version, topic, std::ssize(cells), read, words);
  return words;
}

std::vector<Word> read_back(Resources& resources, const Version& version, Excerpt excerpt) {
  const std::vector<Box3> parts = excerpt.stretches(version.share(resources.comm.rank()));
  const auto read = [&](const Holder& holder, std::int64_t i) {
    std::vector<std::byte> cells(Dense{parts[i], version.cell_bytes}.bytes());
    holder.read(parts[i], cells.data());
    excerpt.take(parts[i], cells.data());
  };
  read_together(resources, version, Hash().add(excerpt.digest()), std::ssize(parts), read,
                excerpt.words());
  return std::move(excerpt.words());
}

}  // namespace spillway::detail
