#include "aes/cipher/tables.hpp"

#include <algorithm>
#include <bit>

namespace spillway::aes {
namespace {

/// Times x in GF(2^8).
constexpr std::uint8_t doubled(std::uint8_t value) {
  return static_cast<std::uint8_t>(2 * value ^ (value >= 0x80 ? 0x1B : 0));
}

constexpr std::array<std::uint8_t, 256> substitution = [] {
  std::array<std::uint8_t, 255> powers{1};  // Of x + 1, which generates the field.
  for (std::size_t i = 1; i < powers.size(); ++i) {
    powers[i] = powers[i - 1] ^ doubled(powers[i - 1]);
  }
  std::array<std::uint8_t, 256> box{0x63};
  for (std::size_t i = 0; i < powers.size(); ++i) {
    const std::uint8_t inverse = powers[(255 - i) % 255];
    box[powers[i]] = 0x63;
    for (int turn = 0; turn < 5; ++turn) box[powers[i]] ^= std::rotl(inverse, turn);
  }
  return box;
}();

std::uint32_t substituted(std::uint32_t word) {
  std::uint32_t result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    result |= std::uint32_t{substitution[(word >> shift) & 0xFFU]} << shift;
  }
  return result;
}

}  // namespace

const RoundTable& round_table() {
  static constexpr RoundTable table = [] {
    RoundTable columns{};
    for (std::size_t x = 0; x < columns.size(); ++x) {
      const std::uint32_t once = substitution[x];
      const std::uint32_t twice = doubled(substitution[x]);
      columns[x] = twice | once << 8U | once << 16U | (once ^ twice) << 24U;
    }
    return columns;
  }();
  return table;
}

const RoundTable& inverse_round_table() {
  static constexpr RoundTable table = [] {
    RoundTable columns{};
    for (std::uint32_t x = 0; x < columns.size(); ++x) {
      const std::uint32_t twice = doubled(x);
      const std::uint32_t four = doubled(twice);
      const std::uint32_t eight = doubled(four);
      columns[substitution[x]] = (eight ^ four ^ twice) | (eight ^ x) << 8U |
                                 (eight ^ four ^ x) << 16U | (eight ^ twice ^ x) << 24U;
    }
    return columns;
  }();
  return table;
}

void expand(std::span<const std::uint8_t> key, RoundKeys& keys) {
  const int length = static_cast<int>(key.size()) / 4;
  keys.fill(0);
  for (std::size_t i = 0; i < key.size(); ++i) {
    keys[i / 4] |= std::uint32_t{key[i]} << (8 * (i % 4));
  }
  std::uint8_t round_constant = 1;
  for (int i = length; i < 4 * (rounds_for(key.size()) + 1); ++i) {
    std::uint32_t word = keys[i - 1];
    if (i % length == 0) {
      word = substituted(std::rotr(word, 8)) ^ round_constant;
      round_constant = doubled(round_constant);
    } else if (length == 8 && i % length == 4) {
      word = substituted(word);
    }
    keys[i] = keys[i - length] ^ word;
  }
}

void invert(RoundKeys& keys, int rounds) {
  for (int round = 0; round < rounds / 2; ++round) {
    std::swap_ranges(&keys[4 * round], &keys[4 * round + 4], &keys[4 * (rounds - round)]);
  }
  for (int i = 4; i < 4 * rounds; ++i) {
    const std::uint32_t word = substituted(keys[i]);  // The table undoes that.
    keys[i] = 0;
    for (int row = 0; row < 4; ++row) {
      keys[i] ^= std::rotl(inverse_round_table()[(word >> (8U * row)) & 0xFFU], 8 * row);
    }
  }
}

}  // namespace spillway::aes
