#include "memory/host_pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/box.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "spillway/error.hpp"

namespace spillway::detail {

void HostPool::check_budget(std::uint64_t budget) {
  constexpr std::uint64_t least = 64 * KiB;
  if (budget >= least) return;
  throw BudgetError(
      fmt::format("the host budget is {}, but at least {} is needed.\nRaise --host-memory.",
                  format_bytes(budget), format_bytes(least)));
}

std::size_t HostPool::page_bytes_for(std::uint64_t budget) {
  return std::clamp(std::bit_floor(budget / 128), 4 * KiB, 8 * MiB);
}

std::uint64_t HostPool::budget_for(std::size_t bytes) { return 128 * std::bit_ceil(bytes); }

HostPool::HostPool(Device& device, ThreadPool& threads, std::uint64_t budget,
                   std::size_t page_bytes, bool poison)
    : device_(&device),
      threads_(&threads),
      page_bytes_(page_bytes),
      pages_(budget / page_bytes),
      staging_(std::min<std::size_t>(pages_ / 8, std::clamp(2 * threads.size(), 8, 32))),
      poison_(poison) {}

HostPool::~HostPool() {
  for (const std::span<std::byte> slab : slabs_) device_->unpin(slab.data());
  // Giving back a hundred gigabytes takes one thread seconds.
  parallel_for(*threads_, std::ssize(slabs_),
               [&](std::int64_t i) { madvise(slabs_[i].data(), slabs_[i].size(), MADV_DONTNEED); });
  for (const std::span<std::byte> slab : slabs_) munmap(slab.data(), slab.size());
}

std::byte* HostPool::take() {
  const std::scoped_lock lock(mutex_);
  if (room() == 0) return nullptr;
  std::byte* page = take_free();
  ++array_pages_;
  return page;
}

void HostPool::give_back(std::byte* page) {
  give_back_staging(page);
  --array_pages_;
}

std::span<std::byte> HostPool::take_run(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  const std::size_t pages = divide_up(bytes, page_bytes_);
  if (pages * page_bytes_ > room()) return {};
  std::ranges::sort(free_, std::greater());
  const auto address = [&](std::size_t i) { return reinterpret_cast<std::uintptr_t>(free_[i]); };
  std::size_t end = pages;
  while (end <= free_.size() &&
         address(end - pages) - address(end - 1) != (pages - 1) * page_bytes_) {
    ++end;
  }
  if (end > free_.size()) {
    if (pinned_pages_ + pages > pages_) return {};
    grow(pages);
    end = free_.size();
  }
  const std::span run(free_[end - 1], pages * page_bytes_);
  const auto last = free_.begin() + static_cast<std::ptrdiff_t>(end);
  free_.erase(last - static_cast<std::ptrdiff_t>(pages), last);
  array_pages_ += pages;
  return run;
}

void HostPool::give_back_run(std::span<std::byte> run) {
  for (std::size_t at = 0; at < run.size(); at += page_bytes_) give_back(&run[at]);
}

std::byte* HostPool::take_staging() {
  const std::scoped_lock lock(mutex_);
  return take_free();
}

void HostPool::give_back_staging(std::byte* page) {
  if (poison_) std::memset(page, 0xFF, page_bytes_);
  const std::scoped_lock lock(mutex_);
  free_.push_back(page);
}

std::byte* HostPool::take_free() {
  if (free_.empty()) {
    grow(std::min({std::max<std::size_t>(pinned_pages_ / 8, 1), 512 * MiB / page_bytes_,
                   pages_ - pinned_pages_}));
  }
  std::byte* page = free_.back();
  free_.pop_back();
  return page;
}

/// Huge pages touched by many threads and then registered pin six times faster than cudaHostAlloc.
void HostPool::grow(std::size_t pages) {
  const Spanning span(device_->recorder(), SpanKind::host, "pin host memory");
  const std::size_t bytes = pages * page_bytes_;
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) {
    throw BudgetError(fmt::format("the host has no memory left after {}.\nLower --host-memory.",
                                  format_bytes(peak())));
  }
  auto* slab = static_cast<std::byte*>(start);
  try {
    madvise(slab, bytes, MADV_HUGEPAGE);
    prefer_memory_near(device_->facts().near, slab, bytes);
    if (device_->facts().kind != DeviceKind::cpu) {
      constexpr std::size_t each = 2 * MiB;
      parallel_for(
          *threads_, static_cast<std::int64_t>(divide_up(bytes, each)), [&](std::size_t i) {
            for (std::size_t at = i * each; at < std::min(bytes, (i + 1) * each); at += 4 * KiB) {
              slab[at] = std::byte{0};
            }
          });
    }
    device_->pin(slab, bytes);
  } catch (...) {
    munmap(slab, bytes);
    throw;
  }
  slabs_.emplace_back(slab, bytes);
  pinned_pages_ += pages;
  free_.reserve(pinned_pages_);
  for (std::size_t page = pages; page > 0; --page) free_.push_back(slab + (page - 1) * page_bytes_);
}

}  // namespace spillway::detail
