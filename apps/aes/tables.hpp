#pragma once

// AES as table look-ups (FIPS 197). A word holds a column, with its first byte lowest.

#include <array>
#include <cstdint>

#include "aes/key.hpp"

namespace spillway::aes {

/// Entry `x` is the column that MixColumns makes of `(S(x), 0, 0, 0)`.
using RoundTable = std::array<std::uint32_t, 256>;
[[nodiscard]] const RoundTable& round_table();

struct RoundKeys {
  std::array<std::uint32_t, 60> words{};
  int rounds = 0;
};

/// The caller wipes the result.
[[nodiscard]] RoundKeys expand(const Key& key);

}  // namespace spillway::aes
