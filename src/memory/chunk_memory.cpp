#include "memory/chunk_memory.hpp"

#include <algorithm>

#include "base/box.hpp"

namespace spillway::detail {
namespace {

constexpr std::size_t most_buffer_bytes_on_heap = 32 * MiB;

/// A store of slots has about so many pages, so that little is lost at the end of its last.
constexpr std::size_t pages_in_slot_store = 8;

}  // namespace

std::size_t ChunkBuffers::count_for(const HostPool& host, std::size_t bytes, std::size_t most) {
  return std::clamp<std::size_t>(host.capacity() / 4 / round_up(bytes, chunk_alignment), 1, most);
}

ChunkBuffers::ChunkBuffers(HostPool& host, std::size_t bytes, std::size_t most) : host_(&host) {
  const std::size_t pitch = round_up(bytes, chunk_alignment);
  std::size_t count = count_for(host, bytes, most);
  const std::size_t on_heap = std::clamp<std::size_t>(most_buffer_bytes_on_heap / pitch, 1, count);
  free_.reserve(count);
  for (; count > 0; count /= 2) {
    run_ = host.take_run(count * pitch);
    if (!run_.empty()) break;
  }
  std::byte* first = run_.data();
  if (run_.empty()) {
    count = on_heap;
    first = heap_.emplace(count * pitch).get();
  }
  for (std::size_t i = 0; i < count; ++i) free_.push_back(first + i * pitch);
}

void ChunkBuffers::use(const std::function<void(std::byte*)>& work) {
  const auto give_back = [this](std::byte* buffer) {
    const std::scoped_lock lock(mutex_);
    free_.push_back(buffer);
    freed_.notify_one();
  };
  std::unique_lock lock(mutex_);
  freed_.wait(lock, [this] { return !free_.empty(); });
  const std::unique_ptr<std::byte, decltype(give_back)> buffer(free_.back(), give_back);
  free_.pop_back();
  lock.unlock();
  work(buffer.get());
}

void ChunkSlots::Slot::read(const Box3& box, const Dense& near, std::byte* cells) const {
  store->read(block_of(box, near, layout), offset + layout.offset(box.lo),
              cells + near.offset(box.lo), nullptr);
}

void ChunkSlots::Slot::write(const Box3& box, const Dense& near, std::byte* cells) const {
  store->write(block_of(box, near, layout), offset + layout.offset(box.lo),
               cells + near.offset(box.lo));
}

ChunkSlots::ChunkSlots(Tiers& tiers, std::size_t bytes, bool may_spill)
    : tiers_(&tiers),
      bytes_(std::max<std::size_t>(bytes, 1)),
      slots_in_store_(
          std::max<std::size_t>(pages_in_slot_store * tiers.host.page_bytes() / bytes_, 1)),
      may_spill_(may_spill) {}

ChunkSlots::Slot ChunkSlots::take(const Dense& layout) {
  const std::scoped_lock lock(mutex_);
  // The first slots are the likeliest to be in memory.
  const std::size_t number = free_.empty() ? made_ : *free_.begin();
  if (number / slots_in_store_ == stores_.size()) {
    stores_.emplace_back(*tiers_, slots_in_store_ * bytes_, may_spill_);
  }
  Store& store = stores_[number / slots_in_store_];
  const std::size_t offset = number % slots_in_store_ * bytes_;
  store.reserve(offset, offset + bytes_);
  if (free_.erase(number) == 0) ++made_;
  return {number, &store, offset, store.spilled(), layout};
}

void ChunkSlots::give_back(const Slot& slot) {
  const std::scoped_lock lock(mutex_);
  free_.insert(slot.number);
}

}  // namespace spillway::detail
