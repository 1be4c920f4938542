// JRM's pairs, and the calibration of ccJRM.

#include <algorithm>

#include "spillway/teams.hpp"
#include "srm/jpeg_counting.hpp"

namespace spillway::srm {
namespace {

/// A team counts one plane in one square of blocks, and a thread one pair in all those blocks.
struct PairCounting {
  static constexpr int held = 8 * (pair_side + 1);
  static constexpr int pitch = held + 4;
  static constexpr int counts_at = held * pitch;

  Part part;
  const Block* blocks;
  const Pair* pairs;
  PairLayout layout;
  int across;
  std::uint32_t* totals;

  SPILLWAY_HOST_DEVICE void operator()(const Team& team) const {
    const auto plane = static_cast<int>(team.number() % planes);
    const auto square = static_cast<int>(team.number() / planes);
    const Index<2> first{square / across * pair_side, square % across * pair_side};
    auto* const values = team.shared<std::int8_t>();
    auto* const counts = team.shared<std::uint32_t>(counts_at);
    const Index<2> step = step_of(plane);
    // A plane of differences has a block less on each axis that its step moves along.
    const auto left = [&](int axis) {
      return static_cast<int>(part.cells.extent(axis) - first[axis]) - (step[axis] > 0 ? 1 : 0);
    };
    const Block* const corner = blocks + first[0] * part.cells.extent(1) + first[1];
    const auto size_at = [&, width = static_cast<int>(part.cells.extent(1))](int y, int x) {
      return std::abs(corner[(y >> 3) * width + (x >> 3)][(y & 7) * 8 + (x & 7)]);
    };
    const int down = static_cast<int>(step[0]);
    const int right = static_cast<int>(step[1]);
    team.each(held, held, [&, rows = 8 * left(0), columns = 8 * left(1)](int y, int x) {
      if (y >= rows || x >= columns) return;
      const int value = size_at(y, x) - (plane > 0 ? size_at(y + down, x + right) : 0);
      values[y * pitch + x] = static_cast<std::int8_t>(std::min(std::max(value, -5), 5));
    });
    const int size = layout.counts[plane + 1] - layout.counts[plane];
    team.each(size, [&](int i) { counts[i] = 0; });
    team.each(layout.pairs[plane + 1] - layout.pairs[plane], [&](int i) {
      const Pair pair = pairs[layout.pairs[plane] + i];
      const auto blocks_along = [&](int axis) {
        return std::min({static_cast<int>(part.starts.extent(axis) - first[axis]), +pair_side,
                         left(axis) - std::max(pair.first[axis], pair.second[axis]) / 8});
      };
      count(pair, plane > 0, blocks_along(0), blocks_along(1), values, counts + pair.table);
    });
    team.each(size, [&](int i) { Team::add(totals[layout.counts[plane] + i], counts[i]); });
  }

  SPILLWAY_HOST_DEVICE static void count(const Pair& pair, bool folded, int rows, int columns,
                                         const std::int8_t* values, std::uint32_t* table) {
    const int limit = pair.limit;
    const int width = folded ? 2 * limit + 1 : limit + 1;
    const int middle = folded ? width * width / 2 : 0;
    const int sign = folded ? -1 : 1;
    const std::int8_t* const us = values + pair.first[0] * pitch + pair.first[1];
    const std::int8_t* const vs = values + pair.second[0] * pitch + pair.second[1];
    const auto clamped = [&](int value) { return std::min(std::max(value, -limit), limit); };
    for (int row = 0; row < rows; ++row) {
      for (int at = 8 * row * pitch; at < 8 * (row * pitch + columns); at += 8)
        Team::add_shared(table[middle + sign * std::abs(clamped(vs[at]) * width + clamped(us[at]))],
                         1);
    }
  }
};

/// A line of libjpeg's "islow" transform, which has 13 bits of fraction, in place.
template <bool Inverse, int Shift>
SPILLWAY_HOST_DEVICE void transform(std::int64_t (&line)[8]) {
  constexpr int halves[8][4] = {{8192, 8192, 8192, 8192},     {11363, 9633, 6437, 2260},
                                {10703, 4433, -4433, -10703}, {9633, -2259, -11362, -6436},
                                {8192, -8192, -8192, 8192},   {6437, -11362, 2261, 9633},
                                {4433, -10704, 10704, -4433}, {2260, -6436, 9633, -11363}};
  std::int64_t sums[8] = {};
  SPILLWAY_UNROLL
  for (int i = 0; i < 64; ++i) {
    const int k = i / 8;
    const int at = i % 8;
    const int weight = at < 4 ? halves[k][at] : (1 - k % 2 * 2) * halves[k][7 - at];
    sums[Inverse ? at : k] += weight * line[Inverse ? k : at];
  }
  SPILLWAY_UNROLL
  for (int i = 0; i < 8; ++i) line[i] = (sums[i] + (1 << (Shift - 1))) >> Shift;
}

/// A team makes a square of blocks, and a thread transforms a line of one.
struct Calibration {
  static constexpr int side = 4;
  static constexpr int decoded = side + 1;
  static constexpr int pitch = 8 * decoded + 1;
  static constexpr int plane = 8 * decoded * pitch;

  Shape<2> shape;  ///< Of `blocks`.
  Shape<2> last;   ///< The last pixel that the crop keeps, from the corner of `blocks`.
  Table table;
  const Block* blocks;
  int across;
  Block* result;

  SPILLWAY_HOST_DEVICE void operator()(const Team& team) const {
    const Index<2> first{team.number() / across * side, team.number() % across * side};
    const auto rows = static_cast<int>(std::min<std::int64_t>(shape[0] - first[0], +decoded));
    const auto columns = static_cast<int>(std::min<std::int64_t>(shape[1] - first[1], +decoded));
    auto* const pixels = team.shared<std::int64_t>();
    auto* const halfway = pixels + plane;
    team.each(rows, 8 * columns, [&](int row, int x) {
      const Block& block = blocks[(first[0] + row) * shape[1] + first[1] + x / 8];
      pass<true, 11>(
          [&](int k) { return std::int64_t{block[8 * k + x % 8]} * table[8 * k + x % 8]; },
          [&](int i, std::int64_t value) { halfway[(8 * row + i) * pitch + x] = value; });
    });
    team.each(columns, 8 * rows, [&](int column, int y) {
      pass<true, 18>([&](int k) { return halfway[y * pitch + 8 * column + k]; },
                     [&](int i, std::int64_t value) {
                       pixels[y * pitch + 8 * column + i] =
                           std::clamp<std::int64_t>(value, -128, 127);
                     });
    });
    const auto cropped = [&](int axis, int at) {
      return std::min<std::int64_t>(at + 4, last[axis] - 8 * first[axis]);
    };
    team.each(columns - 1, 8 * (rows - 1), [&](int column, int y) {
      pass<false, 11>(
          [&](int i) { return pixels[cropped(0, y) * pitch + cropped(1, 8 * column + i)]; },
          [&](int k, std::int64_t value) { halfway[y * pitch + 8 * column + k] = value; });
    });
    team.each(rows - 1, 8 * (columns - 1), [&](int row, int x) {
      Block& block = result[(first[0] + row) * (shape[1] - 1) + first[1] + x / 8];
      pass<false, 15>([&](int i) { return halfway[(8 * row + i) * pitch + x]; },
                      [&](int k, std::int64_t value) {
                        const int step = 8 * table[8 * k + x % 8];
                        const int size = (std::abs(static_cast<int>(value)) + step / 2) / step;
                        block[8 * k + x % 8] = static_cast<std::int16_t>(value < 0 ? -size : size);
                      });
    });
  }

  template <bool Inverse, int Shift, class Load, class Store>
  SPILLWAY_HOST_DEVICE static void pass(const Load& load, const Store& store) {
    std::int64_t line[8];
    SPILLWAY_UNROLL
    for (int i = 0; i < 8; ++i) line[i] = load(i);
    transform<Inverse, Shift>(line);
    SPILLWAY_UNROLL
    for (int i = 0; i < 8; ++i) store(i, line[i]);
  }
};

int squares_in(std::int64_t blocks, int side) {
  return static_cast<int>(std::max<std::int64_t>(blocks + side - 1, 0) / side);
}

}  // namespace

void count_pairs(const Worker& worker, const Part& part, const Block* blocks, const Pair* pairs,
                 const PairLayout& layout,
                 std::uint32_t* counts) {  // NOLINT(readability-non-const-parameter)
  int most = 0;
  for (int plane = 0; plane < planes; ++plane)
    most = std::max(most, layout.counts[plane + 1] - layout.counts[plane]);
  const int across = squares_in(part.starts.extent(1), pair_side);
  for_each_team(worker,
                {planes * across * squares_in(part.starts.extent(0), pair_side), 256,
                 PairCounting::counts_at + most * sizeof(std::uint32_t)},
                PairCounting{part, blocks, pairs, layout, across, counts});
}

Part calibrate(const Worker& worker, const Part& part, const Shape<2>& pixels, const Table& table,
               const Block* blocks, Block* result) {
  Part less = part;
  Shape<2> last;
  for (int axis = 0; axis < 2; ++axis) {
    less.starts.hi[axis] = std::min(part.starts.hi[axis], --less.whole[axis]);
    --less.cells.hi[axis];
    last[axis] = pixels[axis] - 5 - 8 * part.cells.lo[axis];
  }
  const int across = squares_in(less.cells.extent(1), Calibration::side);
  for_each_team(
      worker,
      {across * squares_in(less.cells.extent(0), Calibration::side), 256,
       2 * sizeof(std::int64_t) * Calibration::plane},
      Calibration{
          {part.cells.extent(0), part.cells.extent(1)}, last, table, blocks, across, result});
  return less;
}

}  // namespace spillway::srm
