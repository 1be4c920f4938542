#include "exec/landing.hpp"

#include <cstring>

namespace spillway::detail {

void land(const Record& record, std::span<const Word> words, Residents& residents, int rank) {
  const Landing& landing = *record.landing;
  const Record::Use& use = record.uses.back();
  const Dense share = use.output->share(rank);
  if (share.box.empty()) return;
  if (use.input && use.input->origin == plan::Origin::stored) {
    residents.inherit(use.output, std::move(use.input->home));
  } else {
    residents.make_host_room(share.bytes());
    use.output->home = Home(residents.tiers(), share, use.output->may_spill);
    if (use.input) residents.copy(use.input->home, use.output->home, share);
  }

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
  residents.copy(Home(cells.data(), mine, false), use.output->home, mine);
}

}  // namespace spillway::detail
