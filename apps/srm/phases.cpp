// Histograms of a bank of filters over the decoded image, by the position within a block. DCTR's
// filters are the DCT's own: Holub and Fridrich, IEEE TIFS 10(2), 2015. GFR's are Gabor's: Song et
// al., IH&MMSec 2015.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "srm/jpeg_counting.hpp"

namespace spillway::srm {
namespace {

using std::numbers::pi;

struct Quality {
  int factor = 0;
  int distance = INT32_MAX;
};

/// The nearest of libjpeg's tables, which scale that of the standard's Annex K.
Quality quality_of(const Table& table) {
  constexpr std::array<int, 64> standard{
      16, 11, 10, 16, 24,  40,  51,  61,  12, 12, 14, 19, 26,  58,  60,  55,
      14, 13, 16, 24, 40,  57,  69,  56,  14, 17, 22, 29, 51,  87,  80,  62,
      18, 22, 37, 56, 68,  109, 103, 77,  24, 35, 55, 64, 81,  104, 113, 92,
      49, 64, 78, 87, 103, 121, 120, 101, 72, 92, 95, 98, 112, 100, 103, 99};
  Quality best;
  for (int factor = 100; factor >= 1 && best.distance > 0; --factor) {
    const int scale = factor < 50 ? 5000 / factor : 200 - 2 * factor;
    int distance = 0;
    for (int i = 0; i < 64; ++i)
      distance += std::abs(std::clamp((standard[i] * scale + 50) / 100, 1, 255) - table[i]);
    if (distance < best.distance) best = {factor, distance};
  }
  return best;
}

/// With a mean of zero. The size is 0 to 3, and the angle in 32nds of a half turn.
std::array<double, 64> gabor(int phase, int size, int angle) {
  const double sigma = 0.5 + 0.25 * size;
  const double theta = angle * pi / 32;
  std::array<double, 64> filter{};
  double mass = 0;
  for (int m = 0; m < 8; ++m) {
    for (int n = 0; n < 8; ++n) {
      const double along = (n - 3.5) * std::cos(theta) + (3.5 - m) * std::sin(theta);
      const double across = (3.5 - m) * std::cos(theta) - (n - 3.5) * std::sin(theta);
      filter[8 * m + n] = std::exp(-(along * along + across * across / 4) / (2 * sigma * sigma)) *
                          std::cos(2 * pi * 0.56 * along / sigma + phase * pi / 2);
      mass += std::abs(filter[8 * m + n]);
    }
  }
  const double excess = std::accumulate(filter.begin(), filter.end(), 0.0) / mass;
  for (double& weight : filter) weight -= std::abs(weight) * excess;
  return filter;
}

class Phases final : public Model {
 public:
  Phases(bool is_gfr, const Steps& steps)
      : Model({.cell_bytes = sizeof(Block),
               .before = 0,
               .after = 1,
               .side = phase_side,
               .least_bytes = 128 * KiB,
               .kept_bytes = (is_gfr ? 34 : 8) * sizeof(Octet)}),
        is_gfr_(is_gfr),
        steps_(steps),
        octets_(cuts().kept_bytes / sizeof(Octet)) {
    is_gfr ? add_gabor_filters() : add_dct_filters();
    add_scan(length());
  }

  Shape<2> open(Input& input) const override { return open_blocks(input); }

  std::size_t fill(Input& input, const Part& part, std::byte* to) const override {
    input.blocks->read(part.cells, to + cuts().kept_bytes);
    const double scale = 1 / step_for(input.blocks->table());
    std::ranges::transform(octets_, reinterpret_cast<Octet*>(to), [&](Octet octet) {
      for (int i = 0; i < 128; ++i) octet.weights[i / 64][i / 4 % 16][i % 4] *= scale;
      return octet;
    });
    return cuts().kept_bytes + part.cells.volume() * sizeof(Block);
  }

  void count(const Worker& worker, const Input& input, const Part& part, const std::byte* from,
             std::uint32_t* counts) const override {
    count_phases(worker, part, input.blocks->table(),
                 reinterpret_cast<const Block*>(from + cuts().kept_bytes),
                 {reinterpret_cast<const Octet*>(from), static_cast<int>(octets_.size()), is_gfr_},
                 counts);
  }

  void finish(const Input& /*input*/, const Counts& all,
              std::vector<float>& features) const override {
    for (const int histogram : histograms_) {
      for (int at = histogram * phase_bins; at < (histogram + 1) * phase_bins; at += 5) {
        const double total = all[at] + all[at + 1] + all[at + 2] + all[at + 3] + all[at + 4];
        for (int level = 0; level < 5; ++level)
          features.push_back(static_cast<float>(all[at + level] / total));
      }
    }
  }

  [[nodiscard]] std::string remark(const Input& input) const override {
    if (steps_.quality || (is_gfr_ && steps_.first_of_gfr)) return {};
    const Quality quality = quality_of(input.blocks->table());
    if (quality.distance == 0) return {};
    return "has no standard quantisation table, and is taken for the nearest quality, " +
           std::to_string(quality.factor);
  }

 private:
  void add_dct_filters() {
    for (int k = 0; k < 8; ++k) {
      for (int l = 0; l < 8; ++l) {
        const int octet = (k + l) % 2 * 4 + k / 2;
        for (int i = 0; i < 16; ++i)
          octets_[octet].weights[k % 2][i][l / 2] = basis(k, i / 4) * basis(l, i % 4);
        histograms_.push_back(8 * octet + k % 2 * 4 + l / 2);
        add_features("mode_" + std::to_string(k) + '_' + std::to_string(l), phase_bins);
      }
    }
  }

  /// An angle stands for its mirror image too, whose features GFR averages with its own.
  void add_gabor_filters() {
    for (int number = 0; number < 2 * 4 * 17; ++number) {
      const int phase = number / 68;
      const int size = number / 17 % 4;
      const int angle = number % 17;
      const std::array<double, 64> filter = gabor(phase, size, angle);
      Octet& octet = octets_[17 * phase + angle];
      for (int i = 0; i < 16; ++i) {
        const double upper = filter[i / 4 * 8 + i % 4];
        const double lower = filter[(7 - i / 4) * 8 + i % 4];
        octet.weights[0][i][size] = (upper + lower) / 2 / (size + 1);
        octet.weights[1][i][size] = (upper - lower) / 2 / (size + 1);
      }
      histograms_.push_back(4 * (17 * phase + angle) + size);
      add_features(std::string(phase == 0 ? "even" : "odd") + "_sigma" +
                       std::array{"050", "075", "100", "125"}[size] + "_theta" +
                       std::to_string(angle),
                   phase_bins);
    }
  }

  [[nodiscard]] double step_for(const Table& table) const {
    const double quality = steps_.quality ? *steps_.quality : quality_of(table).factor;
    if (is_gfr_) return steps_.first_of_gfr.value_or((305 - 3 * quality) / 40);
    return quality < 50 ? std::min(400 / quality, 100.0) : std::max(8 * (2 - quality / 50), 0.2);
  }

  bool is_gfr_;
  Steps steps_;
  std::vector<Octet> octets_;
  std::vector<int> histograms_;  ///< In the order of the features.
};

}  // namespace

double basis(int frequency, int position) {
  return frequency == 0 ? std::sqrt(0.125) : std::cos((2 * position + 1) * frequency * pi / 16) / 2;
}

std::unique_ptr<Model> dctr_model(const Steps& steps) {
  return std::make_unique<Phases>(false, steps);
}
std::unique_ptr<Model> gfr_model(const Steps& steps) {
  return std::make_unique<Phases>(true, steps);
}

}  // namespace spillway::srm
