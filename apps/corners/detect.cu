// One pass finds the strongest response and counts the peaks by strength. The peaks are then
// listed a band of strengths at a time, and only until there are enough corners.

#include "corners/detect.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <optional>

#include "corners/response.hpp"
#include "corners/spacing.hpp"
#include "spillway/reduce.hpp"
#include "spillway/tile.hpp"

namespace spillway::corners {
namespace {

using Responses = Array<float, 2>;

/// A bin is a float's exponent and the first 4 bits of its mantissa.
constexpr unsigned bin_shift = 19;
constexpr int bins = 1 << (31 - bin_shift);

constexpr std::uint64_t most_listed = 1 << 22;

SPILLWAY_HOST_DEVICE int bin_of(float response) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &response, sizeof(bits));
  return static_cast<int>(bits >> bin_shift);
}

/// The largest response below a bin.
float below(int bin) { return bin > 0 ? std::bit_cast<float>((bin << bin_shift) - 1) : 0; }

template <class Around>
SPILLWAY_HOST_DEVICE bool is_peak(const Around& r) {
  const auto top = [&](int row) { return std::max(std::max(r(row, -1), r(row, 0)), r(row, 1)); };
  return r(0, 0) >= std::max(std::max(top(-1), top(0)), top(1));
}

/// Where a parabola through three responses peaks. It rounds to the pixel that it came from.
SPILLWAY_HOST_DEVICE std::int16_t offset_of(double before, double peak, double after) {
  const double fall = (peak - before) + (peak - after);
  const double offset = fall > 0 ? std::rint(500 * (after - before) / fall) : 0;
  return static_cast<std::int16_t>(std::min(std::max(offset, -499.0), 499.0));
}

struct PeakBin {
  template <class Around>
  SPILLWAY_HOST_DEVICE int operator()(const Around& r) const {
    return r(0, 0) > 0 && is_peak(r) ? bin_of(r(0, 0)) : -1;
  }
};

/// It comes after the stronger corners, and before all of this response or less.
Corner fence(float response) { return {response, INT32_MAX, 0, 0, 0}; }

/// The peaks that lie between two in the order of corners.
struct Band {
  Corner after;
  Corner before;

  template <class Around>
  SPILLWAY_HOST_DEVICE Choice<Corner> operator()(const Around& r, const Index<2>& at) const {
    Corner peak{r(0, 0), static_cast<std::int32_t>(at[0]), static_cast<std::int32_t>(at[1]), 0, 0};
    if (!(peak < before) || !(after < peak) || !is_peak(r)) return {};
    peak.dy = offset_of(r(-1, 0), peak.response, r(1, 0));
    peak.dx = offset_of(r(0, -1), peak.response, r(0, 1));
    return {true, peak};
  }
};

template <int Radius, class Pixel>
Responses responses_of(const Array<Pixel, 2>& image, const Settings& settings) {
  Responses responses(image, image.shape());
  for_each_tile("response", ghosted(image, Radius + settings.window / 2, mirror), write(responses),
                [settings, shape = image.shape()](const Tile<2>& tile, View<Pixel, 2> in,
                                                  View<float, 2> out) {
                  const Response<Pixel, Radius> kernel{{in.data, in.origin, in.stride},
                                                       out,
                                                       tile.box(),
                                                       shape,
                                                       settings.window,
                                                       settings.harris};
                  for_each_team(tile, kernel.teams(), kernel);
                });
  return responses;
}

/// If there are more than `room`, as in a regular pattern, it takes the box by parts. It then may
/// keep only the first, and narrows the band to those.
std::vector<Corner> list_peaks(const std::function<const Responses&()>& responses,
                               const std::function<void()>& let_go, const Box<2>& inner, Band& band,
                               std::uint64_t room) {
  const auto keep = static_cast<std::ptrdiff_t>(std::min(8 * room, most_listed));
  std::vector<Corner> peaks;
  for (std::vector<Box<2>> boxes{inner}; !boxes.empty();) {
    const Box<2> part = boxes.back();
    boxes.pop_back();
    const auto pending =
        select("peaks", room, part, read(responses(), box<1>, clamp), position, band);
    let_go();
    const Selection<Corner> found = pending.get();
    peaks.insert(peaks.end(), found.values.begin(), found.values.end());
    if (std::ssize(peaks) > keep) {
      std::ranges::nth_element(peaks, peaks.begin() + keep, std::less());
      band.before = peaks[keep];
      peaks.resize(keep);
    }
    if (found.count <= room) continue;
    const int axis = part.extent(0) > 1 ? 0 : 1;
    const std::int64_t pieces = std::min<std::int64_t>(2 * found.count / room, part.extent(axis));
    for (std::int64_t i = 0; i < pieces; ++i) {
      Box<2>& piece = boxes.emplace_back(part);
      piece.lo[axis] = part.lo[axis] + part.extent(axis) * i / pieces;
      piece.hi[axis] = part.lo[axis] + part.extent(axis) * (i + 1) / pieces;
    }
  }
  if (!std::ranges::is_sorted(peaks, std::less())) std::ranges::sort(peaks, std::less());
  return peaks;
}

}  // namespace

template <class Pixel>
std::vector<Corner> detect(Runtime& runtime, const Array<Pixel, 2>& image,
                           const Settings& settings) {
  const Box<2> inner{{1, 1}, {image.shape()[0] - 1, image.shape()[1] - 1}};
  if (inner.empty()) return {};
  std::uint64_t budget = UINT64_MAX;
  for (const RankInfo& rank : runtime.gather_info()) budget = std::min(budget, rank.device_budget);

  // Responses that do not fit the devices are made again, which is faster than fetching them.
  const bool fit = 8 * static_cast<std::uint64_t>(image.size()) / runtime.ranks() < budget;
  std::optional<Responses> kept;
  const auto responses = [&]() -> const Responses& {
    if (!kept)
      kept = settings.sobel ? responses_of<1>(image, settings) : responses_of<4>(image, settings);
    return *kept;
  };
  const auto let_go = [&] {
    if (!fit) kept.reset();
  };
  const Future<float> strongest = max(responses());
  const auto counted =
      histogram("count peaks", bins, inner, read(responses(), box<1>, clamp), PeakBin{});
  let_go();
  const std::vector<std::uint64_t> counts = counted.get();
  const float least = std::max(static_cast<float>(settings.quality * strongest.get()), 0.0F);

  const std::uint64_t most =
      std::clamp<std::uint64_t>(budget / 8 / sizeof(Corner), 64, most_listed);
  std::uint64_t wanted =
      settings.max_corners > 0 ? std::min<std::uint64_t>(settings.max_corners, most) * 8 : most;
  Spacing spacing(settings);
  for (int high = bin_of(std::max(strongest.get(), least));
       high >= bin_of(least) && !spacing.full(); wanted = std::min(8 * wanted, most)) {
    int low = high + 1;
    std::uint64_t count = 0;
    while (low > bin_of(least) && count < wanted &&
           (count == 0 || count + counts[low - 1] <= most)) {
      count += counts[--low];
    }
    const Corner end = fence(std::max(below(low), least));
    Band band{fence(below(high + 1)), end};
    while (count > 0 && !spacing.full()) {
      const std::vector<Corner> peaks =
          list_peaks(responses, let_go, inner, band, std::min(count, most));
      for (const Corner& peak : peaks) spacing.offer(peak);
      if (!(band.before < end)) break;
      band = {peaks.back(), end};
    }
    high = low - 1;
  }
  return std::move(spacing.kept);
}

template std::vector<Corner> detect(Runtime&, const Array<std::uint8_t, 2>&, const Settings&);
template std::vector<Corner> detect(Runtime&, const Array<std::uint16_t, 2>&, const Settings&);

}  // namespace spillway::corners
