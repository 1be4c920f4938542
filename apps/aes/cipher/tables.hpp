#pragma once

// AES as table look-ups (FIPS 197). A word holds a column, with its first byte lowest.

#include <array>
#include <cstdint>
#include <span>

namespace spillway::aes {

/// Entry `x` is the column that MixColumns makes of `(S(x), 0, 0, 0)`.
using RoundTable = std::array<std::uint32_t, 256>;
[[nodiscard]] const RoundTable& round_table();

/// The same with the inverses of both.
[[nodiscard]] const RoundTable& inverse_round_table();

using RoundKeys = std::array<std::uint32_t, 60>;

[[nodiscard]] constexpr int rounds_for(std::size_t key_bytes) {
  return static_cast<int>(key_bytes / 4) + 6;
}

/// In place, so that no copy is left to wipe.
void expand(std::span<const std::uint8_t> key, RoundKeys& keys);

/// Makes them the keys of the equivalent inverse cipher (FIPS 197, 5.3.5), in the order of use.
void invert(RoundKeys& keys, int rounds);

}  // namespace spillway::aes
