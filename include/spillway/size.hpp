#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace spillway {

inline constexpr std::uint64_t KiB = 1024;
inline constexpr std::uint64_t MiB = 1024 * KiB;
inline constexpr std::uint64_t GiB = 1024 * MiB;

/// An amount of memory: a number of bytes, or a share of what is available.
class Budget {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): `options.device_memory = 2 * GiB`.
  constexpr Budget(std::uint64_t bytes) : bytes_(bytes) {}

  /// Reads `512MiB`, `2G`, `1.5 GB`, `80%` or a plain number of bytes, in either case. `K`, `M`,
  /// `G` and `T` are powers of 1024, as in Slurm; `KB` to `TB` are powers of 1000.
  /// Throws UsageError.
  [[nodiscard]] static Budget parse(std::string_view text);

  [[nodiscard]] std::uint64_t bytes_of(std::uint64_t available) const;

 private:
  std::uint64_t bytes_;
  double share_ = 0;
};

/// Three significant digits and a binary unit, as in `1.5 GiB`.
[[nodiscard]] std::string format_bytes(std::uint64_t bytes);

}  // namespace spillway
