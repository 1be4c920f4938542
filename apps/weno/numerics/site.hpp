#pragma once

#include <cstdint>
#include <cstring>

#include "weno/numerics/scalar.hpp"

namespace spillway::weno {

inline constexpr int most_bodies = 64;

/// Where a cell is among the bodies: a float whose last byte holds the nearest body and the kind.
class Site {
 public:
  /// A ghost is a solid cell in the stencil of a cell of gas, and the other solid cells are core.
  /// An edge is a ghost that the gas along different axes meets through different surfaces.
  enum Kind : std::uint8_t { gas, core, ghost, edge };

  Site() = default;

  WENO_INLINE Site(double level, int body, Kind kind) {
    const auto narrow = static_cast<float>(smaller(larger(level, -1e30), 1e30));
    std::memcpy(&bits_, &narrow, sizeof(bits_));
    bits_ = ((bits_ + 0x80U) & ~0xFFU) | static_cast<std::uint32_t>(body << 2 | kind);
  }

  /// The least of the bodies' shapes, in mean widths of a cell along x.
  [[nodiscard]] WENO_INLINE double level() const {
    const std::uint32_t upper = bits_ & ~0xFFU;
    float level = 0;
    std::memcpy(&level, &upper, sizeof(level));
    return level;
  }

  [[nodiscard]] WENO_INLINE int body() const { return static_cast<int>(bits_ >> 2U & 0x3FU); }
  [[nodiscard]] WENO_INLINE Kind kind() const { return static_cast<Kind>(bits_ & 3U); }
  [[nodiscard]] WENO_INLINE bool is_solid() const { return kind() != gas; }
  [[nodiscard]] WENO_INLINE bool is_ghost() const { return kind() >= ghost; }

 private:
  std::uint32_t bits_ = 0;
};

}  // namespace spillway::weno
