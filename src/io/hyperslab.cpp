#include "io/hyperslab.hpp"

#include <algorithm>
#include <array>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "spillway/error.hpp"
#include "spillway/fetch.hpp"
#include "spillway/size.hpp"

namespace spillway::detail {

Hyperslab::Hyperslab(const Box3& box, const Index3& step, std::size_t cell_bytes)
    : box_(box), cell_bytes_(cell_bytes) {
  for (int axis = 0; axis < 3; ++axis) {
    if (step[axis] < 1) throw UsageError("the steps of a fetch are 1 or more");
    step_[axis] = std::min(step[axis], box.extent(axis) + 1);
    count_[axis] = divide_up(box.extent(axis), step_[axis]);
  }
  const std::size_t bytes = Dense{{{}, count_}, cell_bytes}.bytes();
  if (bytes > max_fetch_bytes) {
    throw UsageError(fmt::format("a fetch of {} is past the limit of {}. Save the array to a file.",
                                 format_bytes(bytes), format_bytes(max_fetch_bytes)));
  }
  words_.resize(divide_up(bytes, sizeof(Word)));
}

Box3 Hyperslab::places_in(const Box3& part) const {
  const Box3 inside = intersect(part, box_);
  Box3 places;
  for (int axis = 0; axis < 3 && !inside.empty(); ++axis) {
    places.lo[axis] = divide_up(inside.lo[axis] - box_.lo[axis], step_[axis]);
    places.hi[axis] = divide_up(inside.hi[axis] - box_.lo[axis], step_[axis]);
  }
  return places;
}

Index3 Hyperslab::cell_at(const Index3& place) const {
  Index3 cell;
  for (int axis = 0; axis < 3; ++axis) cell[axis] = box_.lo[axis] + place[axis] * step_[axis];
  return cell;
}

std::vector<Hyperslab::Pick> Hyperslab::picks(const Box3& part, const Dense& layout,
                                              std::size_t bytes) const {
  const Box3 all = places_in(part);
  if (all.empty()) return {};
  // A block has two strides, so cells that are apart on the last axis go a plane at a time.
  const bool apart = step_[2] > 1 && all.extent(2) > 1;
  auto most = static_cast<std::int64_t>(std::max<std::size_t>(bytes / cell_bytes_, 1));
  if (apart) most = std::min(most, all.extent(1) * all.extent(2));
  const Pitches near{layout.pitches().row * step_[1], layout.pitches().plane * step_[0]};
  std::vector<Pick> picks;
  for (const Box3& places : split(all, most)) {
    const Pitches far = Dense{places, cell_bytes_}.pitches();
    const auto count = [&](int axis) { return static_cast<std::size_t>(places.extent(axis)); };
    const Block block = apart ? Block{cell_bytes_,
                                      count(2),
                                      count(1),
                                      {cell_bytes_ * step_[2], near.row},
                                      {cell_bytes_, far.row}}
                              : Block{far.row, count(1), count(0), near, far};
    picks.push_back({places, cell_at(places.lo), block.merged()});
  }
  return picks;
}

std::vector<Box3> Hyperslab::stretches(const Dense& share) const {
  const Box3 all = places_in(share.box);
  if (all.empty()) return {};
  const std::size_t pitches[] = {share.pitches().plane, share.pitches().row, cell_bytes_};
  Index3 together = all.hi;
  for (int axis = 0; axis < 3; ++axis) {
    if ((step_[axis] - 1) * pitches[axis] >= 16 * KiB) together[axis] = 1;
  }
  std::vector<Box3> parts;
  for (const Box3& places : split(all, together)) {
    const Index3 last = cell_at(shift(places, {-1, -1, -1}).hi);
    const Box3 whole{cell_at(places.lo), {last[0] + 1, last[1] + 1, last[2] + 1}};
    for (const Box3& part : split(whole, static_cast<std::int64_t>(divide_up(MiB, cell_bytes_)))) {
      parts.push_back(part);
    }
  }
  return parts;
}

std::vector<Box3> Hyperslab::chunks_met(const Chunks& chunks, const Box3& share) const {
  std::array<std::vector<std::int64_t>, 3> corners;
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t length = chunks.shape[axis];
    for (std::int64_t place = 0; place < count_[axis];) {
      const std::int64_t corner = (box_.lo[axis] + place * step_[axis]) / length * length;
      if (corner >= share.lo[axis] && corner < share.hi[axis]) corners[axis].push_back(corner);
      place = divide_up(corner + length - box_.lo[axis], step_[axis]);
    }
  }
  std::vector<Box3> met;
  for (const std::int64_t i : corners[0]) {
    for (const std::int64_t j : corners[1]) {
      for (const std::int64_t k : corners[2]) met.push_back(chunks.chunk_at({i, j, k}));
    }
  }
  return met;
}

void Hyperslab::put(const Box3& places, std::byte* picked) {
  const Dense whole{{{}, count_}, cell_bytes_};
  copy_block(block_of(places, whole, {places, cell_bytes_}),
             reinterpret_cast<std::byte*>(words_.data()) + whole.offset(places.lo), picked,
             Toward::near);
}

void Hyperslab::take(const Box3& part, std::byte* cells) {
  const Dense layout{part, cell_bytes_};
  for (const Pick& pick : picks(part, layout, layout.bytes())) {
    std::vector<std::byte> picked(pick.block.bytes());
    copy_block(pick.block, cells + layout.offset(pick.first), picked.data(), Toward::far);
    put(pick.places, picked.data());
  }
}

std::uint64_t Hyperslab::digest() const {
  Hash hash;
  for (int axis = 0; axis < 3; ++axis) hash.add(box_.lo[axis]).add(step_[axis]).add(count_[axis]);
  return hash.value();
}

}  // namespace spillway::detail
