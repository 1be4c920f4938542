#include "memory/device_pool.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "spillway/error.hpp"
#include "spillway/size.hpp"

namespace spillway::detail {
namespace {

bool is_spare(const std::shared_ptr<DeviceBuffer>& buffer) { return buffer.use_count() == 1; }

}  // namespace

std::uint64_t DevicePool::room() const {
  std::uint64_t room = budget_ - (pages_.size() - spare_pages_.size()) * page_bytes_;
  for (const auto& buffer : buffers_) {
    if (!is_spare(buffer)) room -= buffer->size.bytes;
  }
  return room;
}

std::vector<std::shared_ptr<DeviceBuffer>> DevicePool::take(std::span<const SlotSize> sizes) {
  std::vector<std::shared_ptr<DeviceBuffer>> taken(sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const auto match = std::ranges::find_if(buffers_, [&](const auto& buffer) {
      return is_spare(buffer) && buffer->size.bytes == sizes[i].bytes &&
             buffer->size.ring == sizes[i].ring && buffer->size.lent == sizes[i].lent;
    });
    if (match == buffers_.end()) continue;
    taken[i] = *match;
    std::rotate(match, match + 1, buffers_.end());
  }
  for (std::size_t i = 0, misses = 0; i < sizes.size(); ++i) {
    if (taken[i] || sizes[i].bytes == 0) continue;
    if (misses++ == 0) drop_one_offs();
    taken[i] = add_buffer(sizes[i]);
  }
  constexpr std::ptrdiff_t most_spares = 64;
  while (std::ranges::count_if(buffers_, is_spare) > most_spares) drop_one();
  return taken;
}

std::byte* DevicePool::take_page() {
  if (room() < kept_free_ + page_bytes_) return nullptr;
  if (!spare_pages_.empty()) {
    std::byte* page = spare_pages_.back();
    spare_pages_.pop_back();
    return page;
  }
  DeviceMemory memory = allocate({page_bytes_});
  std::byte* page = memory.get();
  if (page != nullptr) pages_[page] = std::move(memory);
  return page;
}

DeviceMemory DevicePool::allocate(const SlotSize& size) {
  const Spanning span(device_->recorder(), SpanKind::host, "allocate device memory", size.bytes);
  DeviceMemory memory;
  do {
    if (allocated_ + size.bytes <= budget_)
      memory = device_->allocate(size.lent ? 1 : size.bytes, size.ring);
  } while (!memory && (drop_page() || drop_one()));
  if (memory) peak_ = std::max(peak_, allocated_ += size.bytes);
  return memory;
}

std::shared_ptr<DeviceBuffer> DevicePool::add_buffer(const SlotSize& size) {
  DeviceMemory memory = allocate(size);
  if (!memory) {
    throw BudgetError(
        fmt::format("the device has no room for {} more after {} of a budget of {}.\nIf another "
                    "program is using its memory, lower --device-memory.",
                    format_bytes(size.bytes), format_bytes(allocated_), format_bytes(budget_)));
  }
  return buffers_.emplace_back(
      std::make_shared<DeviceBuffer>(DeviceBuffer{std::move(memory), size}));
}

bool DevicePool::drop_page() {
  if (spare_pages_.empty()) return false;
  pages_.erase(spare_pages_.back());
  spare_pages_.pop_back();
  allocated_ -= page_bytes_;
  return true;
}

void DevicePool::drop_one_offs() {
  const std::set<std::size_t> recurring = dropped_sizes_;
  std::erase_if(buffers_, [&](const auto& buffer) {
    const std::size_t bytes = buffer->size.bytes;
    if (!is_spare(buffer) || bytes < MiB || recurring.contains(bytes)) return false;
    dropped_sizes_.insert(bytes);
    allocated_ -= bytes;
    return true;
  });
}

bool DevicePool::drop_one() {
  const auto spare = std::ranges::find_if(buffers_, is_spare);
  if (spare == buffers_.end()) return false;
  allocated_ -= (*spare)->size.bytes;
  buffers_.erase(spare);
  return true;
}

}  // namespace spillway::detail
