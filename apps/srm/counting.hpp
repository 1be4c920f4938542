#pragma once

#include <cstdint>
#include <span>

#include "spillway/shape.hpp"
#include "spillway/worker.hpp"
#include "srm/model.hpp"

namespace spillway::srm {

/// A run belongs to the part of an image that has its first pixel, and reaches so far around that.
inline constexpr int reach_before = 2;
inline constexpr int reach_after = 5;

struct Part {
  Shape<2> image;
  Box<2> starts;  ///< Under 2^30 pixels.

  [[nodiscard]] SPILLWAY_HOST_DEVICE Box<2> pixels() const {
    Box<2> box;
    for (int axis = 0; axis < 2; ++axis) {
      box.lo[axis] = std::max<std::int64_t>(starts.lo[axis] - reach_before, 0);
      box.hi[axis] = std::min(starts.hi[axis] + reach_after, image[axis]);
    }
    return box;
  }
};

[[nodiscard]] inline int counts_of(std::span<const Scan> scans) {
  return scans.back().first_count + tuples * histograms_of(scans.back().family) -
         scans[0].first_count;
}

/// From `part.pixels()` to the histograms of some scans that follow each other, on the device.
void count_runs(const Worker& worker, const Part& part, std::span<const Scan> scans,
                const std::uint8_t* pixels, std::uint32_t* counts);

}  // namespace spillway::srm
