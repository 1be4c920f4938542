#pragma once

// Figures as a trace's sentences have them.

#include <algorithm>
#include <cmath>
#include <string>

#include "base/text.hpp"
#include "spillway/size.hpp"

namespace spillway::detail::trace {

/// Three significant digits, or all before the point.
inline std::string number_text(double value) {
  return value >= 100 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

inline std::string time_text(double seconds) {
  if (seconds >= 0.9995 || seconds == 0) return number_text(seconds) + " s";
  return seconds >= 0.9995e-3 ? number_text(1e3 * seconds) + " ms"
                              : number_text(1e6 * seconds) + " \u00b5s";
}

inline std::string percent_text(double share) { return number_text(std::round(100 * share)) + '%'; }

inline std::string size_text(double bytes) {
  return format_bytes(static_cast<std::uint64_t>(std::clamp(bytes, 0.0, 1e19)));
}

inline std::string rate_text(double bytes_per_second) {
  return bytes_per_second >= 1e9 ? number_text(bytes_per_second / 1e9) + " GB/s"
                                 : number_text(bytes_per_second / 1e6) + " MB/s";
}

/// `1 block`, `2 blocks`.
inline std::string counted(double count, const std::string& one, const std::string& many = "") {
  return number_text(count) + ' ' + (count == 1 ? one : many.empty() ? one + 's' : many);
}

}  // namespace spillway::detail::trace
