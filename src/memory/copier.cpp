#include "memory/copier.hpp"

#include <algorithm>
#include <atomic>

#include "base/box.hpp"

namespace spillway::detail {
namespace {

void move_page(Tiers& tiers, const OnDevice& cells, std::byte* page, Toward toward) {
  Lane lane(tiers, toward);
  lane.add({.block = block_of(cells.box, cells.layout, {cells.box, cells.layout.cell_bytes}),
            .near = cells.first,
            .far = page});
  lane.finish();
}

}  // namespace

std::vector<Dense> host_parts(const Dense& cells, std::size_t most_bytes) {
  const auto most =
      std::max<std::int64_t>(std::min<std::size_t>(most_bytes, MiB) / cells.cell_bytes, 1);
  std::vector<Dense> parts;
  for (const Box3& box : split(cells.box, most)) parts.push_back({box, cells.cell_bytes});
  return parts;
}

void Copier::add(const Home& from, const Home& to, const Dense& cells) {
  if (cells.box.empty()) return;
  if (to.on_device()) return from.upload(*up_, to.cells(cells.box));
  if (from.on_device()) return to.download(*down_, from.cells(cells.box));
  to.reserve(cells.box);
  for (const Dense& part : host_parts(cells, up_->tiers().host.page_bytes())) {
    on_host_.push_back({&from, &to, part});
  }
}

void Copier::finish() {
  for (Lane* lane : {up_, down_}) {
    if (!lane->idle()) lane->finish();
  }
  if (on_host_.empty()) return;
  Tiers& tiers = up_->tiers();
  const auto workers = std::min<std::size_t>({on_host_.size(), tiers.host.staging_pages(),
                                              static_cast<std::size_t>(tiers.threads.size())});
  std::vector<StagingPage> pages;
  pages.reserve(2 * workers);
  for (std::size_t i = 0; i < 2 * workers; ++i) pages.emplace_back(tiers.host);
  std::atomic<std::size_t> next = 0;
  parallel_for(tiers.threads, static_cast<std::int64_t>(workers), [&](std::int64_t worker) {
    for (std::size_t i = next++; i < on_host_.size(); i = next++) {
      const auto& [from, to, part] = on_host_[i];
      from->copy_to(*to, part, pages[2 * worker].get(), pages[2 * worker + 1].get());
    }
  });
  on_host_.clear();
}

void read_page(Tiers& tiers, const Home& from, const Dense& part, std::byte* page) {
  from.on_device() ? move_page(tiers, from.cells(part.box), page, Toward::far)
                   : from.read(part, page);
}

void write_page(Tiers& tiers, const Home& to, const Dense& part, std::byte* page) {
  to.on_device() ? move_page(tiers, to.cells(part.box), page, Toward::near) : to.write(part, page);
}

}  // namespace spillway::detail
