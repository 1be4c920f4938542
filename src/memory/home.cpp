#include "memory/home.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/box.hpp"

namespace spillway::detail {

Home::Home(std::shared_ptr<DeviceBuffer> buffer, const Dense& layout)
    : layout_(layout),
      memory_(buffer->memory.get()),
      on_device_(true),
      buffer_(std::move(buffer)) {}

Home::Home(std::shared_ptr<Store> store, const Dense& layout, std::size_t base)
    : layout_(layout), store_(std::move(store)), base_(base) {}

Home::Home(Tiers& tiers, const Dense& layout, bool may_spill, std::size_t resident_bytes)
    : Home(std::make_shared<Store>(tiers, layout.bytes(), may_spill, resident_bytes), layout) {}

Home::Home(Source source) : source_(std::make_unique<Source>(std::move(source))) {}

Home::Home(std::byte* first, const Dense& layout, bool on_device)
    : layout_(layout), memory_(first), on_device_(on_device) {}

std::size_t Home::device_bytes() const {
  if (buffer_) return buffer_->size.bytes;
  return store_ ? store_->device_bytes() : 0;
}

void Home::keep_copy(Home copy) {
  layout_ = copy.layout_;
  store_ = std::move(copy.store_);
  if (const auto cache = cache_.lock(); cache && !store_) cache->expect_copy({}, false);
}

std::shared_ptr<ChunkCache> Home::cache_chunks(Tiers& tiers, ChunkBuffers& buffers) const {
  std::shared_ptr<ChunkCache> cache = cache_.lock();
  if (!cache) cache_ = cache = std::make_shared<ChunkCache>(tiers, buffers, chunks());
  return cache;
}

void Home::expect_upload(const Box3& box) const {
  const std::shared_ptr<ChunkCache> cache = cache_.lock();
  if (!cache) return;
  cache->expect(box);
  if (store_) cache->expect_copy(layout_.box, false);
}

void Home::expect_copy(const Box3& box) const {
  if (const auto cache = cache_.lock()) cache->expect_copy(box, true);
}

std::shared_ptr<DeviceBuffer> Home::buffer_storing(const Box3& box) const {
  return layout_.box == box ? buffer_ : nullptr;
}

bool Home::lent() const {
  constexpr int pool_and_home = 2;
  return buffer_.use_count() > pool_and_home;
}

OnDevice Home::cells(const Box3& box) const { return {box, memory_ + offset(box.lo), layout_}; }

void Home::upload(Lane& up, const OnDevice& to) const {
  if (on_device_) {
    const Block block = block_of(to.box, to.layout, layout_);
    return up.add({.route = block.bytes() <= largest_copy_within ? Transfer::Route::page
                                                                 : Transfer::Route::device,
                   .block = block,
                   .near = to.first,
                   .far = cells(to.box).first});
  }
  const Box3 stored = store_ ? intersect(to.box, layout_.box) : Box3{};
  transfer_pages(up, to, stored);
  for (const Box3& box : subtract(to.box, stored)) {
    up.add_staged(
        {box, to.at(box.lo), to.layout},
        [this](const Dense& part, std::byte* page) { read(part, page); }, source_ ? "read" : "");
  }
}

void Home::download(Lane& down, const OnDevice& from) const {
  if (store_) return transfer_pages(down, from, from.box);
  down.add_staged(from, [this](const Dense& part, std::byte* page) { write(part, page); });
}

void Home::transfer_pages(Lane& lane, const OnDevice& cells, const Box3& box) const {
  if (box.empty()) return;
  store_->transfer(lane, block_of(box, cells.layout, layout_), offset(box.lo), cells.at(box.lo));
}

void Home::reserve(const Box3& box) const {
  if (!store_ || box.empty()) return;
  store_->reserve(offset(box.lo), offset(box.lo) + block_of(box, layout_, layout_).far_span());
}

void Home::release_planes(std::int64_t begin, std::int64_t end, int axis) const {
  const Box3 box = planes(layout_.box, begin, end, axis);
  if (!store_ || box.empty()) return;
  const Block runs = block_of(box, layout_, layout_);
  for_each_row(runs, [&](std::size_t /*near*/, std::size_t at) {
    store_->release(offset(box.lo) + at, offset(box.lo) + at + runs.width);
  });
}

void Home::read(const Dense& part, std::byte* to, std::byte* spare_page) const {
  if (const auto cache = cache_.lock()) {
    cache->read(part.box, to);
  } else if (source_) {
    source_->read(part.box, to);
  } else if (store_) {
    store_->read(block_of(part.box, part, layout_), offset(part.box.lo), to, spare_page);
  } else if (memory_ != nullptr) {
    copy_block(block_of(part.box, part, layout_), to, cells(part.box).first, Toward::near);
  } else {
    std::memset(to, 0, part.bytes());
  }
}

void Home::write(const Dense& part, std::byte* from) const { write(part.box, part, from); }

void Home::write(const Box3& box, const Dense& layout, std::byte* first) const {
  const Block block = block_of(box, layout, layout_);
  if (store_) return store_->write(block, offset(box.lo), first);
  copy_block(block, first, cells(box).first, Toward::far);
}

std::byte* Home::on_host(const Box3& box) const {
  if (!store_) return cells(box).first;
  const Store::Spot spot = store_->find(offset(box.lo));
  const std::size_t room = store_->page_bytes() - offset(box.lo) % store_->page_bytes();
  const bool inside = block_of(box, layout_, layout_).far_span() <= room;
  return inside && !spot.on_device ? spot.memory : nullptr;
}

void Home::copy_to(const Home& to, const Dense& part, std::byte* page,
                   std::byte* spare_page) const {
  const Box3& box = part.box;
  if (memory_ != nullptr) return to.write(box, layout_, cells(box).first);
  if (std::byte* first = to.on_host(box); store_ && first != nullptr) {
    return store_->read(block_of(box, to.layout_, layout_), offset(box.lo), first, spare_page);
  }
  std::vector<std::byte> own_page(page == nullptr ? part.bytes() : 0);
  if (page == nullptr) page = own_page.data();
  read(part, page, spare_page);
  to.write(part, page);
}

void Home::check_unchanged() const {
  if (source_) source_->check_unchanged();
}

}  // namespace spillway::detail
