#include "io/hdf5_filters.hpp"

#include <zlib.h>

#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "spillway/error.hpp"

namespace spillway::detail::hdf5 {
namespace {

constexpr std::size_t fletcher_bytes = 4;

/// HDF5's form of the sum, over 16-bit words whose first byte is the high one.
std::uint32_t fletcher32(std::span<const std::byte> bytes) {
  constexpr std::size_t bytes_between_folds = 720;  // The sums cannot overflow within so many.
  const auto fold = [](std::uint32_t sum) { return (sum & 0xFFFFU) + (sum >> 16U); };
  const auto byte_at = [&](std::size_t at) {
    return at < bytes.size() ? std::to_integer<std::uint32_t>(bytes[at]) : 0;
  };
  std::uint32_t low = 0;
  std::uint32_t high = 0;
  for (std::size_t at = 0; at < bytes.size();) {
    for (const std::size_t end = std::min(at + bytes_between_folds, bytes.size()); at < end;
         at += 2) {
      low += byte_at(at) << 8U | byte_at(at + 1);
      high += low;
    }
    low = fold(low);
    high = fold(high);
  }
  return fold(high) << 16U | fold(low);
}

/// The sum stands at the end, low byte first. HDF5 before 1.6.3 swapped the bytes of each half.
bool has_right_sum(std::span<const std::byte> bytes) {
  if (bytes.size() < fletcher_bytes) return false;
  std::uint32_t stored = 0;
  for (std::size_t i = 1; i <= fletcher_bytes; ++i) {
    stored = stored << 8U | std::to_integer<std::uint32_t>(bytes[bytes.size() - i]);
  }
  const std::uint32_t sum = fletcher32(bytes.first(bytes.size() - fletcher_bytes));
  return stored == sum || stored == ((sum & 0x00FF00FFU) << 8U | (sum >> 8U & 0x00FF00FFU));
}

/// `from` has the first bytes of all numbers, then the second bytes, and so on.
template <std::size_t Known>
void unshuffle(std::span<const std::byte> from, std::byte* to, std::size_t number_bytes) {
  const std::size_t size = Known > 0 ? Known : number_bytes;
  const std::size_t count = from.size() / size;
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < size; ++j) to[i * size + j] = from[j * count + i];
  }
  std::ranges::copy(from.subspan(count * size), to + count * size);
}

}  // namespace

std::optional<Filters> Filters::of(const Calls& calls, const Id& creation) {
  unsigned options = 0;
  calls.check(H5Pget_chunk_opts(creation.get(), &options));
  if (options != 0) return std::nullopt;
  Filters found;
  for (int i = 0; i < calls.check(H5Pget_nfilters(creation.get())); ++i) {
    std::size_t count = 1;
    unsigned value = 0;
    const H5Z_filter_t kind = calls.check(
        H5Pget_filter2(creation.get(), i, nullptr, &count, &value, 0, nullptr, nullptr));
    const bool shuffles = kind == H5Z_FILTER_SHUFFLE && value > 0;
    if (!shuffles && kind != H5Z_FILTER_DEFLATE && kind != H5Z_FILTER_FLETCHER32) {
      return std::nullopt;
    }
    found.filters_.push_back({kind, value});
  }
  return found;
}

std::size_t Filters::room_for(std::size_t bytes) {
  return compressBound(bytes + fletcher_bytes) + fletcher_bytes;
}

std::byte* Filters::undo(std::span<std::byte> stored, std::uint32_t skipped, std::byte* spare,
                         std::size_t bytes, const std::string& label) const {
  const auto damaged = [&](std::string_view how) {
    return FileError(fmt::format("{} is damaged: a chunk {}", label, how));
  };
  for (std::size_t i = filters_.size(); i-- > 0;) {
    if ((skipped >> i & 1U) != 0) continue;
    const auto [kind, number_bytes] = filters_[i];
    if (kind == H5Z_FILTER_FLETCHER32) {
      if (!has_right_sum(stored)) throw damaged("does not match its checksum");
      stored = stored.first(stored.size() - fletcher_bytes);
      continue;
    }
    uLongf size = stored.size();
    if (kind == H5Z_FILTER_SHUFFLE) {
      auto* gather = number_bytes == 2 ? &unshuffle<2> : &unshuffle<0>;
      if (number_bytes == 4) gather = &unshuffle<4>;
      if (number_bytes == 8) gather = &unshuffle<8>;
      gather(stored, spare, number_bytes);
    } else {
      size = room_for(bytes);
      if (uncompress(reinterpret_cast<Bytef*>(spare), &size,
                     reinterpret_cast<const Bytef*>(stored.data()), stored.size()) != Z_OK) {
        throw damaged("cannot be inflated");
      }
    }
    spare = std::exchange(stored, std::span(spare, size)).data();
  }
  if (stored.size() != bytes) {
    throw damaged(fmt::format("has {} bytes, not {}", stored.size(), bytes));
  }
  return stored.data();
}

}  // namespace spillway::detail::hdf5
