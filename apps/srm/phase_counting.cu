// The histograms of DCTR and GFR. They are computed in float64, since many of DCTR's responses lie
// exactly between two levels. A thread folds the 64 pixels under the filters into two quarters, so
// that a response takes 16 multiplications.

#include <algorithm>
#include <cmath>

#include "spillway/teams.hpp"
#include "srm/jpeg_counting.hpp"

namespace spillway::srm {
namespace {

/// A team counts some octets of one half of the bank, in one rectangle of blocks.
template <bool Mirrored>
struct PhaseCounting {
  static constexpr int rows = phase_side / 2;
  static constexpr int columns = phase_side;
  static constexpr int pitch = 8 * (columns + 1) + 1;
  static constexpr int octet_bins = (Mirrored ? 4 : 8) * phase_bins;
  static constexpr int most_octets = Mirrored ? 9 : 4;
  static constexpr std::size_t pixels_at = most_octets * sizeof(Octet);
  static constexpr std::size_t counts_at = pixels_at + sizeof(double) * 8 * (rows + 1) * pitch;
  static constexpr std::size_t bytes = counts_at + sizeof(std::uint32_t) * most_octets * octet_bins;

  Part part;
  Table table;
  std::array<double, 64> basis;
  const Block* blocks;
  Bank bank;
  int slices;  ///< Of each half.
  int across;
  std::uint32_t* totals;

  SPILLWAY_HOST_DEVICE void operator()(const Team& team) const {
    const auto number = static_cast<int>(team.number());
    const int half = number / slices % 2;
    const int skipped = number % slices * most_octets;
    const int first_octet = half * bank.count / 2 + skipped;
    const int count = std::min(bank.count / 2 - skipped, +most_octets);
    const Index<2> first{number / slices / 2 / across * rows,
                         number / slices / 2 % across * columns};
    auto* const octets = team.shared<Octet>();
    auto* const pixels = team.shared<double>(pixels_at);
    auto* const counts = team.shared<std::uint32_t>(counts_at);
    team.each(count, 128, [&](int octet, int i) {
      octets[octet].weights[i / 64][i / 4 % 16][i % 4] =
          bank.octets[first_octet + octet].weights[i / 64][i / 4 % 16][i % 4];
    });
    team.each(count * octet_bins, [&](int i) { counts[i] = 0; });
    decode(team, first, pixels);
    const auto positions = [&](int axis) {
      return static_cast<int>(std::min(8 * (part.starts.extent(axis) - first[axis]),
                                       8 * (part.cells.extent(axis) - first[axis]) - 7));
    };
    team.each(8 * rows, 8 * columns, [&, down = positions(0), right = positions(1)](int y, int x) {
      if (y >= down || x >= right) return;
      const auto class_of = [](int at) { return std::min(at % 8, 8 - at % 8); };
      respond(pixels + y * pitch + x, half == 0 ? 1 : -1, octets, count,
              counts + 25 * class_of(y) + 5 * class_of(x));
    });
    team.each(count * octet_bins,
              [&](int i) { Team::add(totals[first_octet * octet_bins + i], counts[i]); });
  }

  /// Without rounding, clamping or the shift by 128.
  SPILLWAY_HOST_DEVICE void decode(const Team& team, const Index<2>& first, double* pixels) const {
    const auto held = [&](int axis, int most) {
      return static_cast<int>(std::min<std::int64_t>(part.cells.extent(axis) - first[axis], most));
    };
    const auto transform = [&](double* line, int stride, const auto& load) {
      double sums[8] = {};
      SPILLWAY_UNROLL
      for (int k = 0; k < 8; ++k) {
        const double value = load(k);
        SPILLWAY_UNROLL
        for (int i = 0; i < 8; ++i) sums[i] = std::fma(basis[8 * k + i], value, sums[i]);
      }
      SPILLWAY_UNROLL
      for (int i = 0; i < 8; ++i) line[i * stride] = sums[i];
    };
    team.each(held(0, rows + 1), 8 * held(1, columns + 1), [&](int row, int x) {
      const Block& block = blocks[(first[0] + row) * part.cells.extent(1) + first[1] + x / 8];
      transform(pixels + 8 * row * pitch + x, pitch, [&](int k) {
        return static_cast<double>(block[8 * k + x % 8]) * table[8 * k + x % 8];
      });
    });
    team.each(held(1, columns + 1), 8 * held(0, rows + 1), [&](int column, int y) {
      double* const line = pixels + y * pitch + 8 * column;
      transform(line, 1, [&](int k) { return line[k]; });
    });
  }

  /// `turn` is the sign that the filters take in a half turn.
  SPILLWAY_HOST_DEVICE static void respond(const double* patch, double turn, const Octet* octets,
                                           int count, std::uint32_t* counts) {
    double folded[2][16];
    SPILLWAY_UNROLL
    for (int i = 0; i < 16; ++i) {
      const int y = i / 4;
      const int x = i % 4;
      const double upper = std::fma(turn, patch[(7 - y) * pitch + 7 - x], patch[y * pitch + x]);
      const double lower = std::fma(turn, patch[y * pitch + 7 - x], patch[(7 - y) * pitch + x]);
      folded[0][i] = upper + lower;
      folded[1][i] = upper - lower;
    }
    for (int octet = 0; octet < count; ++octet, counts += octet_bins) {
      double sums[8] = {};
      SPILLWAY_UNROLL
      for (int i = 0; i < 16; ++i) {
        SPILLWAY_UNROLL
        for (int k = 0; k < 8; ++k)
          sums[k] = std::fma(octets[octet].weights[k / 4][i][k % 4], folded[k / 4][i], sums[k]);
      }
      SPILLWAY_UNROLL
      for (int k = 0; k < 8; ++k) {
        double response = sums[k];
        if (Mirrored) response = k < 4 ? sums[k] + sums[k + 4] : sums[k - 4] - sums[k];
        // The little more than a half sends ties away from zero, whatever their rounding errors.
        const double level = std::min(std::fabs(response) + 0.50000501, 4.0);
        Team::add_shared(counts[(Mirrored ? k % 4 : k) * phase_bins + static_cast<int>(level)], 1);
      }
    }
  }
};

template <bool Mirrored>
void launch(const Worker& worker, const Part& part, const Table& table, const Block* blocks,
            const Bank& bank, std::uint32_t* counts) {  // NOLINT(readability-non-const-parameter)
  using Kernel = PhaseCounting<Mirrored>;
  const auto parts = [](std::int64_t all, int each) {
    return static_cast<int>((all - 1) / each + 1);
  };
  Kernel kernel{part,
                table,
                {},
                blocks,
                bank,
                parts(bank.count / 2, Kernel::most_octets),
                parts(part.starts.extent(1), Kernel::columns),
                counts};
  for (int i = 0; i < 64; ++i) kernel.basis[i] = basis(i / 8, i % 8);
  const int rectangles = kernel.across * parts(part.starts.extent(0), Kernel::rows);
  for_each_team(worker, {2 * kernel.slices * rectangles, 256, Kernel::bytes}, kernel);
}

}  // namespace

void count_phases(const Worker& worker, const Part& part, const Table& table, const Block* blocks,
                  const Bank& bank, std::uint32_t* counts) {
  (bank.mirrored ? launch<true> : launch<false>)(worker, part, table, blocks, bank, counts);
}

}  // namespace spillway::srm
