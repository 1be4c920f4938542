// The JPEG Rich Model, and its calibrated form: Kodovsky and Fridrich, Proc. SPIE 8303, 2012. It is
// a list of tables, each of which counts one or more pairs of positions in every block of a plane.

#include <algorithm>
#include <numeric>
#include <sstream>

#include "spillway/error.hpp"
#include "srm/jpeg_counting.hpp"

namespace spillway::srm {
namespace {

using Place = std::array<int, 2>;

/// Each mode gives a row and a column, which are the first position once `first` is added. The
/// second position has `second` added instead, after exchanging the two if the group is crossed.
struct Modes {
  const char* group;
  Place first;
  Place second;
  bool crossed;
  const char* modes;
};

constexpr const char* twenty = "01 02 03 04 05 10 11 12 13 14 20 21 22 23 30 31 32 40 41 50";
constexpr const char* eleven = "01 02 03 04 05 11 12 13 14 22 23";
constexpr std::array all_modes{
    Modes{"h", {}, {0, 1}, false, twenty},
    Modes{"d", {}, {1, 1}, false, eleven},
    Modes{"d", {}, {-1, 1}, false, "10 11 12 13 14 21 22 23 32"},
    Modes{"oh", {}, {0, 2}, false, "01 02 03 04 10 11 12 13 20 21 22 30 31 40"},
    Modes{"x", {}, {}, true, "01 02 03 04 05 12 13 14 23"},
    Modes{"od", {}, {2, 2}, false, "01 02 03 04 11 12 13 22"},
    Modes{"od", {}, {-2, 2}, false, "20 21 22 23 24 31 32 33 42"},
    Modes{"m", {}, {-1, 2}, false, "10 11 12 13 14 20 21 22 23 30 31 32 40 41 50"},
    Modes{"ih", {}, {0, 8}, false, twenty},
    Modes{"id", {}, {8, 8}, false, eleven},
    Modes{"is", {8, 0}, {0, 8}, false, eleven},
    Modes{"ix", {}, {0, 8}, true, twenty}};

constexpr std::size_t pair_bytes = 32 * KiB;
constexpr std::size_t count_bytes = 160 * KiB;

class Jrm final : public Model {
 public:
  explicit Jrm(bool calibrated)
      : Model({.cell_bytes = sizeof(Block),
               .before = 0,
               .after = calibrated ? 3 : 2,
               .side = pair_side,
               .least_bytes = 256 * KiB,
               .kept_bytes = count_bytes}),
        calibrated_(calibrated) {
    add_modes("A", "_T3", {0, 0}, 3);
    add_modes("D", "1_T2", {1, 2}, 2);
    add_modes("D", "2_T2", {3, 3}, 2);
    add_modes("D", "3_T2", {4, 5}, 2);
    for (const std::vector<Place>& steps :
         {std::vector<Place>{{0, 1}, {1, 0}}, std::vector<Place>{{1, 1}},
          std::vector<Place>{{-1, 1}, {1, -1}}, std::vector<Place>{{0, 8}, {8, 0}},
          std::vector<Place>{{8, 8}, {8, -8}}}) {
      add_integral("Ax_T5", 0, steps);
    }
    for (int plane = 1; plane < planes; ++plane) {
      const std::string name = std::array{"H_T5", "V_T5", "D_T5", "IH_T5", "IV_T5"}[plane - 1];
      for (const int by : {1, 8}) {
        for (const Place& step : {Place{0, by}, {by, 0}, {by, by}, {-by, by}})
          add_integral((by == 1 ? "Df" : "Ds") + name, plane, {step});
      }
    }
    for (int plane = 0; plane < planes; ++plane) {
      layout_.pairs[plane + 1] = layout_.pairs[plane] + static_cast<int>(pairs_[plane].size());
      layout_.counts[plane + 1] = layout_.counts[plane] + counts_[plane];
    }
    add_scan((calibrated ? 2 : 1) * layout_.counts.back());
    if (!calibrated) return;
    for (const Submodel& each : std::vector(submodels().begin(), submodels().end()))
      add_features(each.name + "_ref", each.length);
  }

  Shape<2> open(Input& input) const override { return open_blocks(input); }

  std::size_t fill(Input& input, const Part& part, std::byte* to) const override {
    input.blocks->read(part.cells, to + pair_bytes);
    for (int plane = 0; plane < planes; ++plane)
      std::ranges::copy(pairs_[plane], reinterpret_cast<Pair*>(to) + layout_.pairs[plane]);
    return pair_bytes + part.cells.volume() * sizeof(Block);
  }

  void count(const Worker& worker, const Input& input, const Part& part, const std::byte* from,
             std::uint32_t* counts) const override {
    const auto* const pairs = reinterpret_cast<const Pair*>(from);
    const auto* const blocks = reinterpret_cast<const Block*>(from + pair_bytes);
    count_pairs(worker, part, blocks, pairs, layout_, counts);
    if (!calibrated_) return;
    auto* const cropped =
        reinterpret_cast<Block*>(reinterpret_cast<std::byte*>(counts) + count_bytes);
    const Part less =
        calibrate(worker, part, input.blocks->pixels(), input.blocks->table(), blocks, cropped);
    count_pairs(worker, less, cropped, pairs, layout_, counts + layout_.counts.back());
  }

  void finish(const Input& /*input*/, const Counts& all,
              std::vector<float>& features) const override {
    for (int first = 0; first < counts(); first += layout_.counts.back()) {
      for (const std::vector<PairTable>& entry : entries_) append(entry, all, first, features);
    }
  }

 private:
  struct PairTable {
    int plane;
    int limit;
    int first;  ///< Among the counts of its plane.

    [[nodiscard]] int bins() const {
      return plane == 0 ? (limit + 1) * (limit + 1) : 2 * limit * (limit + 1) + 1;
    }
  };

  PairTable add_table(int plane, int limit) {
    const PairTable table{plane, limit, counts_[plane]};
    counts_[plane] += table.bins();
    return table;
  }

  void add_pair(const PairTable& table, const Place& first, const Place& second) {
    const auto narrow = [](const Place& place) {
      return std::array{static_cast<std::uint8_t>(place[0]), static_cast<std::uint8_t>(place[1])};
    };
    pairs_[table.plane].push_back({narrow(first), narrow(second),
                                   static_cast<std::uint16_t>(table.limit),
                                   static_cast<std::uint16_t>(table.first)});
  }

  /// A mode is counted in one plane, and with rows and columns exchanged in another.
  void add_modes(const std::string& prefix, const char* suffix, const Place& in_planes, int limit) {
    for (const auto& [group, first, second, crossed, modes] : all_modes) {
      std::istringstream words(modes);
      for (int mode = 0; words >> mode;) {
        const Place at{mode / 10, mode % 10};
        const Place u{at[0] + first[0], at[1] + first[1]};
        const Place v{at[crossed ? 1 : 0] + second[0], at[crossed ? 0 : 1] + second[1]};
        const std::vector entry{add_table(in_planes[0], limit), add_table(in_planes[1], limit)};
        add_pair(entry[0], u, v);
        add_pair(entry[1], {u[1], u[0]}, {v[1], v[0]});
        entries_.push_back(entry);
        add_features(prefix + group + suffix, entry[0].bins());
      }
    }
  }

  /// All positions but the DC ones, a step apart: in one block, or in two for a step of 8.
  void add_integral(const std::string& name, int plane, const std::vector<Place>& steps) {
    const PairTable table = add_table(plane, 5);
    for (const Place& step : steps) {
      const bool between_blocks = step[0] % 8 == 0 && step[1] % 8 == 0;
      for (int mode = 1; mode < 64; ++mode) {
        const Place u{mode / 8 + (step[0] == -8 ? 8 : 0), mode % 8 + (step[1] == -8 ? 8 : 0)};
        const Place v{u[0] + step[0], u[1] + step[1]};
        if (between_blocks ||
            (std::min(v[0], v[1]) >= 0 && std::max(v[0], v[1]) < 8 && v != Place{}))
          add_pair(table, u, v);
      }
    }
    entries_.push_back({table});
    add_features(name, table.bins());
  }

  void append(const std::vector<PairTable>& entry, const Counts& all, int first,
              std::vector<float>& features) const {
    const int bins = entry[0].bins();
    std::array<double, 61> shares{};
    for (const PairTable& table : entry) {
      const int at = first + layout_.counts[table.plane] + table.first;
      double total = 0;
      for (int bin = 0; bin < bins; ++bin) total += all[at + bin];
      for (int bin = 0; bin < bins; ++bin) shares[bin] += all[at + bin] / total;
    }
    const bool folded = entry[0].plane > 0;
    if (folded) shares[bins - 1] *= 2;  // Two zeros are their own negation.
    const double sum = std::accumulate(shares.begin(), shares.begin() + bins, 0.0);
    const auto add = [&](int bin) { features.push_back(static_cast<float>(shares[bin] / sum)); };
    for (int bin = 0; !folded && bin < bins; ++bin) add(bin);
    const int limit = entry[0].limit;
    for (int v = -limit; folded && v <= limit; ++v) {
      for (int u = -limit; u <= (v > 0 ? -1 : 0); ++u)
        add(bins - 1 - std::abs(v * (2 * limit + 1) + u));
    }
  }

  bool calibrated_;
  std::array<std::vector<Pair>, planes> pairs_;
  std::array<int, planes> counts_{};
  PairLayout layout_{};
  std::vector<std::vector<PairTable>>
      entries_;  ///< The tables whose shares add up to some features.
};

}  // namespace

Shape<2> open_blocks(Input& input) {
  if (!input.blocks) input.blocks = std::make_unique<images::Blocks>(input.file);
  if (std::min(input.blocks->pixels()[0], input.blocks->pixels()[1]) < 25)
    throw FileError('"' + input.file + "\" is too small: the models for JPEG need 25 x 25 pixels");
  return input.blocks->shape();
}

std::unique_ptr<Model> jrm_model(bool calibrated) { return std::make_unique<Jrm>(calibrated); }

}  // namespace spillway::srm
