#include "aes/files/parcel.hpp"

#include <algorithm>
#include <memory>

#include "aes/cipher/cipher.hpp"

namespace spillway::aes {
namespace {

/// One thread opens and syncs a parcel's files, so many small parcels are quicker than a few large.
constexpr std::size_t most_pieces = 32;

constexpr std::size_t bytes_per_piece = sizeof(Segment) + block_bytes;

/// A unit's input, or its output and its verdict.
std::size_t bytes_per_unit(const Units& units) { return std::max(units.in, units.out); }

}  // namespace

Parcel::Parcel(const Job& job, std::size_t bytes) : job_(&job), room_(bytes) {
  fills_in_turn = job.listing.from_stream;
  drains_in_turn = job.listing.to_stream;
}

std::size_t Parcel::least_bytes(const Units& units) {
  return std::max(bytes_per_piece + bytes_per_unit(units), KiB);
}

bool Parcel::full() const {
  return items_.size() == most_pieces || room_ < bytes_per_piece + bytes_per_unit(job_->units);
}

bool Parcel::take_from(const std::shared_ptr<Conversion>& conversion) {
  const std::size_t each = bytes_per_unit(job_->units);
  const std::optional<Piece> piece = conversion->next_piece((room_ - bytes_per_piece) / each);
  if (!piece) return false;
  items_.push_back({conversion, *piece});
  room_ -= bytes_per_piece + piece->count * each;
  units_ += piece->count;
  if (job_->units.mode == Mode::cbc_encrypt &&
      piece->first + piece->count < conversion->part().units.end) {
    fills_in_turn = true;
  }
  return true;
}

Batch::Load Parcel::fill(std::span<std::byte> host, const std::atomic<bool>& stop) {
  const Units& units = job_->units;
  const std::size_t all_verdicts = units.mode == Mode::open ? whole_blocks(units_) : 0;
  auto* segments = reinterpret_cast<Segment*>(host.data());
  std::size_t in = items_.size() * sizeof(Segment);
  std::size_t out = all_verdicts;
  std::size_t verdicts = 0;
  for (Item& item : items_) {
    Segment& segment = *std::construct_at(segments + segments_);
    item.was_read = !stop && item.conversion->read(item.piece, host.subspan(in), segment, stop);
    if (!item.was_read) continue;
    const std::size_t output = whole_blocks(units.output_of(item.piece) + item.piece.padding);
    segment.in = in + block_bytes;
    item.out = segment.out = units.mode == Mode::cbc_encrypt ? segment.in : out;
    item.verdicts = segment.verdicts = verdicts;
    segment.first_group = groups_;
    ++segments_;
    groups_ += groups_of(units.mode, segment);
    in = segment.in + (units.mode == Mode::cbc_encrypt ? output : whole_blocks(item.piece.bytes));
    out += output;
    verdicts += item.piece.count;
  }
  if (segments_ == 0 || units.mode == Mode::cbc_encrypt) return {};
  return {in, job_->task.writes() ? out : all_verdicts};
}

void Parcel::compute(const Worker& worker, std::span<const std::byte> in,
                     std::span<std::byte> out) {
  const auto* segments = reinterpret_cast<const Segment*>(in.data());
  run(worker, job_->units.mode, {segments, segments_, groups_, in.data(), out.data(), out.data()});
}

void Parcel::drain(std::span<const std::byte> host, const std::atomic<bool>& stop) {
  const Units& units = job_->units;
  for (const Item& item : items_) {
    if (!item.was_read || stop) continue;
    item.conversion->write(
        item.piece, host.subspan(item.out, units.output_of(item.piece)),
        units.mode == Mode::open ? host.subspan(item.verdicts, item.piece.count) : host.first(0));
  }
  items_.clear();  // Closes the files here, and not on the thread that drives the device.
}

}  // namespace spillway::aes
