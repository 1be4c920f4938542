#pragma once

// The kernels of the models for JPEG. All pointers are to the device's memory.

#include <array>
#include <cstdint>

#include "srm/model.hpp"

namespace spillway::srm {

using Block = images::Blocks::Block;
using Table = images::Blocks::Table;

/// Opens a file for any of these models, and gives its shape in blocks.
Shape<2> open_blocks(Input& input);

// JRM has the plane of the coefficients' sizes, and five of their differences over these steps.
inline constexpr int planes = 6;
constexpr Index<2> step_of(int plane) {
  constexpr int rows[planes] = {0, 0, 1, 1, 0, 8};
  constexpr int columns[planes] = {0, 1, 0, 1, 8, 0};
  return {rows[plane], columns[plane]};
}

/// Two positions from the corner of each block, whose values `u` and `v` are clamped to `limit` and
/// counted. With `n = 2 limit + 1`, the count of differences is the lower of `(v + limit) n + u +
/// limit` and that of `-u` and `-v`. The count of sizes is `v (limit + 1) + u`.
struct Pair {
  std::array<std::uint8_t, 2> first;
  std::array<std::uint8_t, 2> second;
  std::uint16_t limit;
  std::uint16_t table;  ///< Its first count, among those of its plane.
};

/// Where each plane's pairs and counts start, and the ends.
struct PairLayout {
  std::array<int, planes + 1> pairs;
  std::array<int, planes + 1> counts;
};

inline constexpr int pair_side = 16;

void count_pairs(const Worker& worker, const Part& part, const Block* blocks, const Pair* pairs,
                 const PairLayout& layout, std::uint32_t* counts);

/// Decodes, crops 4 pixels from each side and encodes again, as libjpeg's integer transforms do.
/// The result has a block less on each axis than `part.cells`. Returns its part.
Part calibrate(const Worker& worker, const Part& part, const Shape<2>& pixels, const Table& table,
               const Block* blocks, Block* result);

/// Eight filters of 8 x 8, in units of their steps. Each is even or odd along both axes, so its top
/// left quarter stands for it. The first four are even from top to bottom, and the others odd.
struct alignas(16) Octet {
  double weights[2][16][4];
};

/// Its first half of octets does not change in a half turn, and the second changes sign.
struct Bank {
  const Octet* octets;
  int count;
  /// The filters are the sums and differences of filters `i` and `4 + i`, which are mirror images
  /// and share a histogram.
  bool mirrored;
};

/// 25 classes of positions in a block, and 5 levels.
inline constexpr int phase_bins = 125;
inline constexpr int phase_side = 8;

/// The histograms of each filter's response to the decoded image, in the order of the bank.
void count_phases(const Worker& worker, const Part& part, const Table& table, const Block* blocks,
                  const Bank& bank, std::uint32_t* counts);

/// The basis of the DCT, by frequency and position.
[[nodiscard]] double basis(int frequency, int position);

}  // namespace spillway::srm
