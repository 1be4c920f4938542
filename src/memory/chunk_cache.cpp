#include "memory/chunk_cache.hpp"

#include <utility>

#include "spillway/error.hpp"

namespace spillway::detail {

void ChunkCache::expect(const Box3& box) {
  if (box.empty()) return;
  expected_.push_back(box);
  widen_hull(box);
}

void ChunkCache::expect_copy(const Box3& box, bool unmade) {
  copy_ = box;
  copy_unmade_ = unmade;
  if (unmade && !box.empty()) widen_hull(box);
}

void ChunkCache::widen_hull(const Box3& box) {
  if (hull_.empty()) hull_ = box;
  hull_ = {negate(larger(negate(hull_.lo), negate(box.lo))), larger(hull_.hi, box.hi)};
  slots_ = std::make_unique<ChunkSlots>(*tiers_, chunks_->most_bytes_of(hull_), chunks_->may_spill);
}

std::int64_t ChunkCache::expected_of(const Box3& chunk) const {
  const Box3 copied = intersect(chunk, copy_);
  std::int64_t cells = copy_unmade_ ? copied.volume() : 0;
  for (const Box3& box : expected_) {
    cells += intersect(box, chunk).volume() - intersect(box, copied).volume();
  }
  return cells;
}

/// Threads that want the same chunks first decode different ones, and only then wait for each
/// other.
void ChunkCache::read(const Box3& box, std::byte* to) {
  const Dense wanted{box, chunks_->cell_bytes};
  const bool expected = covers(hull_, box);
  std::vector<Box3> put_off;
  parallel_for(tiers_->threads, chunks_->count_in(box), [&](std::int64_t i) {
    const Box3 chunk = chunks_->chunk_in(box, i);
    if (!expected) {
      static_cast<void>(decode(chunk, wanted, to, false));
    } else if (!serve(chunk, wanted, to, false)) {
      const std::scoped_lock lock(mutex_);
      put_off.push_back(chunk);
    }
  });
  for (const Box3& chunk : put_off) serve(chunk, wanted, to, true);
}

bool ChunkCache::serve(const Box3& chunk, const Dense& wanted, std::byte* to, bool waits) {
  const std::int64_t number = chunks_->number_at(chunk.lo);
  const Box3 part = intersect(chunk, wanted.box);
  std::unique_lock lock(mutex_);
  const auto [found, added] = entries_.try_emplace(number);
  Entry& entry = found->second;
  if (added) entry.unread = expected_of(chunk);
  if (entry.decoding && !waits) return false;
  ++entry.readers;
  decoded_.wait(lock, [&] { return !entry.decoding || failure_; });
  if (failure_) std::rethrow_exception(failure_);
  entry.unread -= part.volume();
  const bool keep = entry.unread > 0;
  std::optional<ChunkSlots::Slot> slot = entry.slot;
  entry.decoding = !slot;
  lock.unlock();
  try {
    if (slot) {
      slot->read(part, wanted, to);
    } else {
      slot = decode(chunk, wanted, to, keep);
    }
  } catch (...) {
    lock.lock();
    if (!failure_) failure_ = std::current_exception();
    decoded_.notify_all();
    throw;
  }
  lock.lock();
  entry.slot = slot;
  if (std::exchange(entry.decoding, false)) decoded_.notify_all();
  if (--entry.readers == 0 && entry.unread <= 0) {
    if (slot) slots_->give_back(*slot);
    entries_.erase(number);
  }
  return true;
}

std::optional<ChunkSlots::Slot> ChunkCache::decode(const Box3& chunk, const Dense& wanted,
                                                   std::byte* to, bool keep) {
  const Dense whole{chunk, wanted.cell_bytes};
  std::optional<ChunkSlots::Slot> slot;
  buffers_->use([&](std::byte* cells) {
    chunks_->codec(chunk, cells);
    copy_cells(intersect(chunk, wanted.box), whole, cells, wanted, to);
    if (!keep) return;
    try {
      slot = slots_->take({intersect(chunk, hull_), whole.cell_bytes});
    } catch (const BudgetError&) {
      return;
    }
    slot->write(slot->layout.box, whole, cells);
  });
  return slot;
}

}  // namespace spillway::detail
