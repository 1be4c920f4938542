#include "exec/landing.hpp"

#include <cstring>
#include <deque>
#include <map>

#include "memory/copier.hpp"

namespace spillway::detail {
namespace {

struct Cells {
  Dense layout;
  std::vector<std::byte> bytes;
};

Cells cells_of(const Landing& landing, std::span<const Word> words, const Dense& share) {
  const Dense mine{intersect(landing.box, share.box), share.cell_bytes};
  const Dense all{landing.box, 1};
  std::vector<std::byte> cells(mine.bytes());
  std::byte* cell = cells.data();
  for (Index3 at = mine.box.lo; at[0] < mine.box.hi[0]; ++at[0]) {
    for (at[1] = mine.box.lo[1]; at[1] < mine.box.hi[1]; ++at[1], cell += mine.cell_bytes) {
      const Word* own = &words[all.offset(at) * landing.words];
      if (landing.finish != nullptr) {
        landing.finish(own, cell);
      } else {
        std::memcpy(cell, own, mine.cell_bytes);
      }
    }
  }
  return {mine, std::move(cells)};
}

}  // namespace

void land(std::span<const Record> records, std::span<const std::vector<Word>> words,
          Residents& residents, int rank) {
  // The rows of a series pass from version to version, and are then copied all at once.
  std::map<const Version*, std::map<std::int64_t, Cells>> rows;
  auto next = words.begin();
  for (const Record& record : records) {
    if (!record.landing) continue;
    const std::vector<Word>& own = *next++;
    const Record::Use& use = record.uses.back();
    const Dense share = use.output->share(rank);
    if (share.box.empty()) continue;
    if (use.input && use.input->origin == plan::Origin::stored) {
      residents.inherit(use.output, std::move(use.input->home));
      if (auto earlier = rows.extract(use.input.get()))
        rows[use.output.get()] = std::move(earlier.mapped());
    } else {
      residents.make_host_room(share.bytes());
      use.output->home = Home(residents.tiers(), share, use.output->may_spill);
      if (use.input) residents.copy(use.input->home, use.output->home, share);
    }
    rows[use.output.get()][record.landing->box.lo[0]] = cells_of(*record.landing, own, share);
  }

  std::deque<Home> sources;
  Lane up(residents.tiers(), Toward::near);
  Lane down(residents.tiers(), Toward::far);
  Copier copier(up, down);
  for (auto& [version, parts] : rows) {
    for (auto& [first, cells] : parts) {
      copier.add(sources.emplace_back(cells.bytes.data(), cells.layout, false), version->home,
                 cells.layout);
    }
  }
  copier.finish();
}

}  // namespace spillway::detail
