#include "aes/tables.hpp"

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

RoundKeys expand(const Key& key) {
  const int length = static_cast<int>(key.bytes().size()) / 4;
  RoundKeys keys{.rounds = length + 6};
  for (std::size_t i = 0; i < key.bytes().size(); ++i) {
    keys.words[i / 4] |= std::uint32_t{key.bytes()[i]} << (8 * (i % 4));
  }
  std::uint8_t round_constant = 1;
  for (int i = length; i < 4 * (keys.rounds + 1); ++i) {
    std::uint32_t word = keys.words[i - 1];
    if (i % length == 0) {
      word = substituted(std::rotr(word, 8)) ^ round_constant;
      round_constant = doubled(round_constant);
    } else if (length == 8 && i % length == 4) {
      word = substituted(word);
    }
    keys.words[i] = keys.words[i - length] ^ word;
  }
  return keys;
}

}  // namespace spillway::aes
