#pragma once

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "corners/detect.hpp"

namespace spillway::corners {

/// Keeps each corner that it is offered, unless one that it has kept is too near.
class Spacing {
 public:
  explicit Spacing(const Settings& settings)
      : most_(settings.max_corners > 0 ? settings.max_corners : INT64_MAX),
        distance_(settings.min_distance),
        cell_(static_cast<std::int64_t>(std::clamp(std::ceil(distance_), 1.0, 0x1p31))) {}

  [[nodiscard]] bool full() const { return std::ssize(kept) == most_; }

  void offer(const Corner& corner) {
    if (full()) return;
    if (distance_ > 1) {
      const std::int64_t place = corner.y / cell_ * row + corner.x / cell_;
      for (int near = 0; near < 9; ++near) {
        for (auto [at, end] = cells_.equal_range(place + (near / 3 - 1) * row + near % 3 - 1);
             at != end; ++at) {
          const double dx = corner.x - kept[at->second].x;
          const double dy = corner.y - kept[at->second].y;
          if (dx * dx + dy * dy < distance_ * distance_) return;
        }
      }
      cells_.emplace(place, kept.size());
    }
    kept.push_back(corner);
  }

  std::vector<Corner> kept;

 private:
  static constexpr std::int64_t row = (1LL << 31) + 11;

  std::int64_t most_;
  double distance_;
  std::int64_t cell_;
  std::unordered_multimap<std::int64_t, std::size_t> cells_;
};

}  // namespace spillway::corners
