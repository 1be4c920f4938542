#include "exec/packer.hpp"

#include <algorithm>

#include "memory/copier.hpp"

namespace spillway::detail {

void Packer::add(const Home& from, const Home& to, const Dense& cells, int wave) {
  for (const Dense& part : host_parts(cells, MiB)) parts_.push_back({&from, &to, part, wave});
}

bool Packer::advance(int last) {
  bool moved = false;
  for (; started_ < parts_.size() && parts_[started_].wave <= last; moved = true) {
    Part& part = parts_[started_++];
    part.work = threads_->submit([&part] { part.from->copy_to(*part.to, part.cells); });
  }
  for (; started_ > 0 && is_finished(parts_.front().work); moved = true) {
    parts_.pop_front();
    --started_;
  }
  return moved;
}

std::int64_t Packer::next_plane(const Home& from, int axis, std::int64_t first) const {
  std::int64_t lowest = INT64_MAX;
  for (const Part& part : parts_) {
    const Box3& box = part.cells.box;
    if (part.from == &from && box.hi[axis] > first) lowest = std::min(lowest, box.lo[axis]);
  }
  return std::max(lowest, first);
}

void Packer::stop() {
  for (const Part& part : parts_) {
    if (part.work.valid()) part.work.wait();
  }
  parts_.clear();
  started_ = 0;
}

}  // namespace spillway::detail
