#include "aes/files/parts.hpp"

#include <algorithm>

namespace spillway::aes {
namespace {

/// Opening, naming and syncing a file takes about as long as converting so many bytes.
constexpr std::uint64_t cost_of_a_file = 256 * KiB;

constexpr std::uint64_t largest_unsplit = 4 * MiB;

}  // namespace

std::vector<Part> own_parts(const Runtime& runtime, const Job& job) {
  const Listing& listing = job.listing;
  const bool serial =
      listing.from_stream || listing.to_stream || job.units.mode == Mode::cbc_encrypt;
  const auto units_of = [&](const Entry& file) {
    return job.units.covering(job.units.body_of(file.stamp.bytes), job.task.range);
  };
  if (!listing.is_folder) {
    const Share all = units_of(listing.files[0]);
    if (serial || all.first == all.end) {
      return runtime.rank() == 0 ? std::vector{Part{0, all}} : std::vector<Part>{};
    }
  }

  // The row is measured in units, with some more after each file of a folder.
  const std::uint64_t gap = listing.is_folder ? cost_of_a_file / job.units.in : 0;
  std::uint64_t total = 0;
  for (const Entry& file : listing.files) total += units_of(file).end - units_of(file).first + gap;
  const Share mine = share_of(runtime, total);

  std::vector<Part> parts;
  std::uint64_t start = 0;
  for (std::size_t file = 0; file < listing.files.size() && start < mine.end; ++file) {
    const Share all = units_of(listing.files[file]);
    const std::uint64_t count = all.end - all.first;
    const auto unit_at = [&](std::uint64_t cut) {
      if (serial || (listing.is_folder && listing.files[file].stamp.bytes <= largest_unsplit)) {
        return cut <= start + count / 2 ? all.first : all.end;
      }
      return all.first + std::clamp(cut, start, start + count) - start;
    };
    const Share units{unit_at(mine.first), unit_at(mine.end)};
    if (units.first < units.end) {
      parts.push_back({file, units, units.first == all.first, units.end - units.first < count});
    }
    start += count + gap;
  }
  return parts;
}

}  // namespace spillway::aes
