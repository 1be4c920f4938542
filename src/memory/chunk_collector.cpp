#include "memory/chunk_collector.hpp"

namespace spillway::detail {

void ChunkCollector::put(const Dense& part, std::byte* cells, ChunkBuffers& buffers) {
  parallel_for(tiers_->threads, chunks_->count_in(part.box),
               [&](std::int64_t i) { add(chunks_->chunk_in(part.box, i), part, cells, buffers); });
}

void ChunkCollector::add(const Box3& chunk, const Dense& part, std::byte* cells,
                         ChunkBuffers& buffers) {
  const Dense whole{chunk, part.cell_bytes};
  const Dense given{intersect(chunk, part.box), part.cell_bytes};
  if (given.box == chunk) {
    return buffers.use([&](std::byte* buffer) {
      copy_cells(chunk, part, cells, whole, buffer);
      chunks_->codec(chunk, buffer);
    });
  }
  const std::int64_t number = chunks_->number_at(chunk.lo);
  std::unique_lock lock(mutex_);
  if (!entries_.contains(number)) {
    const Dense own{intersect(chunk, share_), part.cell_bytes};
    entries_.emplace(number, Entry{slots_.take(own), chunk.volume()});
  }
  Entry& entry = entries_.at(number);
  const ChunkSlots::Slot slot = entry.slot;
  lock.unlock();
  if (slot.spilled) {  // Packed, the cells reach the scratch file in long runs and not row by row.
    buffers.use([&](std::byte* buffer) {
      copy_cells(given.box, part, cells, given, buffer);
      slot.write(given.box, given, buffer);
    });
  } else {
    slot.write(given.box, part, cells);
  }
  lock.lock();
  entry.missing -= given.box.volume();
  if (entry.missing > 0) return;
  entries_.erase(number);
  lock.unlock();
  buffers.use([&](std::byte* buffer) {
    slot.read(chunk, whole, buffer);
    slots_.give_back(slot);
    chunks_->codec(chunk, buffer);
  });
}

std::vector<Box3> ChunkCollector::unfinished() const {
  std::vector<Box3> chunks;
  chunks.reserve(entries_.size());
  for (const auto& [number, entry] : entries_) {
    chunks.push_back(chunks_->chunk_at(entry.slot.layout.box.lo));
  }
  return chunks;
}

void ChunkCollector::read(const Box3& box, const Dense& layout, std::byte* cells) const {
  entries_.at(chunks_->number_at(box.lo)).slot.read(box, layout, cells);
}

}  // namespace spillway::detail
