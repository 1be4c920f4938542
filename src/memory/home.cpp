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

Home::Home(Tiers& tiers, const Dense& layout, bool may_spill)
    : Home(std::make_shared<Store>(tiers.host, tiers.scratch, layout.bytes(), may_spill), layout) {}

Home::Home(Source source) : source_(std::make_unique<Source>(std::move(source))) {}

Home::Home(std::byte* first, const Dense& layout, bool on_device)
    : layout_(layout), memory_(first), on_device_(on_device) {}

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
    up.add({.route = Transfer::Route::device,
            .block = block_of(to.box, to.layout, layout_),
            .near = to.first,
            .far = cells(to.box).first});
  } else if (store_) {
    transfer_pages(up, to);
  } else {
    up.add_staged(
        to, [this](const Dense& part, std::byte* page) { read(part, page); },
        source_ ? "read" : "");
  }
}

void Home::download(Lane& down, const OnDevice& from) const {
  reserve(from.box);
  // A page of the scratch file is written from its first new byte to its last, gaps included.
  const Block block = block_of(from.box, from.layout, layout_);
  if (store_ && block.far_span() == block.bytes()) return transfer_pages(down, from);
  down.add_staged(from, [this](const Dense& part, std::byte* page) { write(part, page); });
}

/// Pages in host memory are pinned, so only those in the scratch file need staging.
void Home::transfer_pages(Lane& lane, const OnDevice& cells) const {
  const bool up = lane.toward() == Toward::near;
  Scratch* scratch = &lane.tiers().scratch;
  const auto add = [&](const Block& part, std::size_t near, std::size_t far) {
    const Store::Spot spot = store_->find(far);
    Transfer transfer{.block = part, .near = cells.first + near, .far = spot.memory};
    if (spot.memory == nullptr) {
      const std::size_t at = transfer.staged_at = far % store_->page_bytes();
      transfer.route = Transfer::Route::staged;
      transfer.access = up ? "read scratch" : "write scratch";
      transfer.io = [=, bytes = part.far_span()](std::byte* page) {
        up ? scratch->read(spot.on_disk, bytes, page)
           : scratch->write(spot.on_disk, page + at, bytes);
      };
    }
    lane.add(std::move(transfer));
  };
  split_at_pages(block_of(cells.box, cells.layout, layout_), offset(cells.box.lo),
                 store_->page_bytes(), add);
}

void Home::reserve(const Box3& box) const {
  if (!store_ || box.empty()) return;
  store_->reserve(offset(box.lo), offset(box.lo) + block_of(box, layout_, layout_).far_span());
}

std::int64_t Home::release_planes(std::int64_t begin, std::int64_t end) const {
  const std::int64_t first = layout_.box.lo[0];
  const auto bytes_below = [&](std::int64_t plane) {
    return Dense{planes(layout_.box, first, plane), layout_.cell_bytes}.bytes();
  };
  const std::size_t bytes = bytes_below(end);
  if (!store_ || bytes == 0) return begin;
  store_->release(base_ + bytes_below(begin), base_ + bytes);
  const std::size_t in_whole_pages =
      bytes - std::min(bytes, (base_ + bytes) % store_->page_bytes());
  return std::max<std::int64_t>(begin, first + in_whole_pages / layout_.pitches().plane);
}

void Home::read(const Dense& part, std::byte* to, std::byte* spare_page) const {
  if (source_) {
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

void Home::copy_to(const Home& to, const Dense& part, std::byte* page,
                   std::byte* spare_page) const {
  const Box3& box = part.box;
  if (memory_ != nullptr) return to.write(box, layout_, cells(box).first);
  if (store_ && to.memory_ != nullptr) {
    return store_->read(block_of(box, to.layout_, layout_), offset(box.lo), to.cells(box).first,
                        spare_page);
  }
  read(part, page, spare_page);
  to.write(part, page);
}

void Home::check_unchanged() const {
  if (source_) source_->check_unchanged();
}

}  // namespace spillway::detail
