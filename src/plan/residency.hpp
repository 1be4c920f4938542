#pragma once

// Which cells stay on one rank's device between passes. This only counts bytes: a live run then
// moves the pages, and a dry run adds up what that would take.

#include <cstdint>
#include <deque>
#include <span>

#include "plan/window.hpp"

namespace spillway::detail::plan {

/// A version that none of the last few passes has used is taken to be idle.
[[nodiscard]] constexpr bool is_idle(std::uint64_t last_pass, std::uint64_t pass) {
  constexpr std::uint64_t recent_passes = 16;
  return last_pass + recent_passes <= pass;
}

/// One part in so many of the budget may hold the windows of a loop's other passes, which spares
/// mapping their rings each time.
inline constexpr int other_windows_part = 16;

/// A version's claim on the device.
struct Tenant {
  /// What the next pass does with it.
  enum class Part : std::uint8_t {
    none,
    lends,    ///< It works in its buffer.
    reads,    ///< It reads it, perhaps for the only time.
    rereads,  ///< It reads it, and others have or will.
    ends,     ///< It reads it, and frees its pages as it goes.
    writes,   ///< `on_device` is what it is to get.
  };

  std::uint64_t bytes = 0;      ///< Of the rank's share, in whole pages.
  std::uint64_t on_device = 0;  ///< Of its buffer, or of its resident pages.
  bool whole = false;           ///< It has a buffer, which stays or goes as one.
  std::uint64_t last_pass = 0;
  Part part = Part::none;
};

/// Lowers `on_device`, for the least recently used first, until `shortfall` bytes are free.
void evict(std::span<Tenant> tenants, std::uint64_t shortfall, const Machine& machine);

/// What the pass's outputs take more than it frees.
[[nodiscard]] std::uint64_t growth_of(std::span<const Tenant> tenants);

/// Shares out the budget that the windows of streamed passes leave. Every version in use gets the
/// same part of its pages, since a loop would be served worst by keeping the most recently used.
class Residency {
 public:
  /// Sets `on_device` for the streamed pass number `pass`. Versions give way to others only as far
  /// as `host_room` takes them. Returns the bytes to keep free of pages, the window's among them.
  std::uint64_t share_out(std::span<Tenant> tenants, std::uint64_t pass, std::uint64_t window_bytes,
                          std::uint64_t host_room, const Machine& machine);

 private:
  struct Need {
    std::uint64_t pass;
    std::uint64_t window;
    std::uint64_t pages;
  };

  /// The most that the passes of a loop need, so that each leaves the pages where they are.
  [[nodiscard]] Need steady(const Need& now, std::span<const Tenant> tenants, std::uint64_t budget);

  std::deque<Need> recent_;
};

}  // namespace spillway::detail::plan
