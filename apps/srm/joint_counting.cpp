// A CPU's time goes into incrementing counts one by one, so it makes as few as it can. Minima and
// maxima commute with quantising. A residual is thus quantised once, by the thresholds of all the
// steps, and a run is counted once, among up to 13^4. Each step's histogram is then summed from
// that. All but the increments are loops over bytes that the compiler vectorises.

#include <algorithm>
#include <cstring>
#include <vector>

#include "spillway/teams.hpp"
#include "srm/counting.hpp"
#include "srm/residuals.hpp"

namespace spillway::srm {
namespace {

// The starts of a team, and the pixels of its rows with their rim.
constexpr int tile_rows = 128;
constexpr int tile_columns = 512;
constexpr int row_pitch = tile_columns + 64;
constexpr int most_thresholds = 6;
constexpr int most_levels = 2 * most_thresholds + 1;
constexpr int most_runs = most_levels * most_levels * most_levels * most_levels;

/// Loops run on to the end of a vector, over values that are never counted.
constexpr int whole_vectors(std::int64_t columns) {
  return static_cast<int>(columns + 31) / 32 * 32;
}

/// The scans of one family in one direction.
struct Joint {
  std::vector<Scan> scans;
  std::vector<int> thresholds{};  ///< Of all their steps, rising.

  [[nodiscard]] int levels() const { return 2 * static_cast<int>(thresholds.size()) + 1; }

  /// A residual that has this joint level.
  [[nodiscard]] int residual_at(int level) const {
    const int steps = level - levels() / 2;
    if (steps == 0) return 0;
    return steps > 0 ? thresholds[steps - 1] : -thresholds[-steps - 1];
  }
};

struct Scratch {
  using Plane = std::uint8_t[(tile_rows + reach_before + reach_after) * row_pitch];
  Plane pixels;
  Plane levels[8];
  std::uint32_t counts[2][most_runs];
  std::uint32_t sums[2][5 * most_runs / most_levels];
};

/// A team counts one joint scan of one tile of starts.
struct JointCounting {
  Part part;
  const Joint* joints;
  int across;
  int tiles;
  const std::uint8_t* pixels;
  std::uint32_t* totals;  ///< Of the first scan.
  int first_count;

  void operator()(const Team& team) const {
    const Joint& joint = joints[team.number() / tiles];
    const Scan& scan = joint.scans[0];
    const Index<2> place{team.number() % tiles / across, team.number() % tiles % across};
    const Shape<2> run{scan.along_rows ? 0 : 3, scan.along_rows ? 3 : 0};
    const int margin = margin_of(scan.family);
    Box<2> starts;
    for (int axis = 0; axis < 2; ++axis) {
      const int size = axis == 0 ? tile_rows : tile_columns;
      const std::int64_t first = part.starts.lo[axis] + place[axis] * size;
      starts.lo[axis] = std::max<std::int64_t>(first, margin);
      starts.hi[axis] =
          std::min({first + size, part.starts.hi[axis], part.whole[axis] - margin - run[axis]});
    }
    if (starts.empty()) return;
    Scratch& scratch = *team.shared<Scratch>();
    const Shape<2> held{starts.extent(0) + run[0], starts.extent(1) + run[1]};
    for (int row = -margin; row < held[0] + margin; ++row) {
      std::memcpy(scratch.pixels + (row + 2) * row_pitch + 2 - margin,
                  pixels + (starts.lo[0] + row - part.cells.lo[0]) * part.cells.extent(1) +
                      starts.lo[1] - margin - part.cells.lo[1],
                  held[1] + 2 * margin);
    }
    if (scan.family == s1) quantise<s1, 8>(joint, held, scratch);
    if (scan.family == s2) quantise<s2, 8>(joint, held, scratch);
    if (scan.family == s3) quantise<s3, 8>(joint, held, scratch);
    if (scan.family == s3x3) quantise<s3x3, 5>(joint, held, scratch);
    if (scan.family == s5x5) quantise<s5x5, 5>(joint, held, scratch);
    int histogram = 0;
    for (const Recipe& recipe : recipes_of(scan.family)) {
      const int kinds = recipe.is_spam() ? 1 : 2;
      const int runs = joint.levels() * joint.levels() * joint.levels() * joint.levels();
      for (int kind = 0; kind < kinds; ++kind) std::fill_n(scratch.counts[kind], runs, 0);
      for (const int members : scan.along_rows ? recipe.along_rows : recipe.along_columns) {
        if (members == 0) break;
        kinds == 1 ? count<1>(joint, members, starts, scratch)
                   : count<2>(joint, members, starts, scratch);
      }
      for (int kind = 0; kind < kinds; ++kind, ++histogram) {
        for (const Scan& each : joint.scans) publish(joint, each, histogram, kind, scratch);
      }
    }
  }

  template <Family F, int Residuals>
  static void quantise(const Joint& joint, const Shape<2>& held, Scratch& scratch) {
    std::array<std::int16_t, most_thresholds> thresholds{};
    thresholds.fill(INT16_MAX);
    std::ranges::copy(joint.thresholds, thresholds.begin());
    const int middle = joint.levels() / 2;
    const int columns = whole_vectors(held[1]);
    std::int16_t row[Residuals][row_pitch];
    for (int y = 0; y < held[0]; ++y) {
      for (int x = 0; x < columns; ++x) {
        int residuals[8] = {};
        find_residuals<F, row_pitch>(scratch.pixels + (y + 2) * row_pitch + 2 + x, residuals);
        for (int k = 0; k < Residuals; ++k) row[k][x] = static_cast<std::int16_t>(residuals[k]);
      }
      for (int k = 0; k < Residuals; ++k) {
        std::uint8_t* const levels = scratch.levels[k] + y * row_pitch;
        for (int x = 0; x < columns; ++x) {
          const auto size = static_cast<std::int16_t>(std::abs(row[k][x]));
          std::uint8_t steps = 0;
          for (const std::int16_t threshold : thresholds) steps += size >= threshold ? 1 : 0;
          levels[x] = row[k][x] < 0 ? middle - steps : middle + steps;
        }
      }
    }
  }

  /// Counts the runs of a group's minima, and with two kinds those of its maxima.
  template <int Kinds>
  static void count(const Joint& joint, int members, const Box<2>& starts, Scratch& scratch) {
    const std::uint8_t* planes[Kinds == 1 ? 1 : 5] = {};  // A small group repeats its first member.
    std::ranges::fill(planes, scratch.levels[std::countr_zero(static_cast<unsigned>(members))]);
    for (int k = 0, found = 0; k < 8; ++k) {
      if ((members >> k & 1) != 0) planes[found++] = scratch.levels[k];
    }
    const bool along_rows = joint.scans[0].along_rows;
    const auto levels = static_cast<std::uint16_t>(joint.levels());
    const auto columns = static_cast<int>(starts.extent(1));
    const int behind = along_rows ? 0 : 3;
    alignas(32) std::uint16_t extremes[Kinds][4][row_pitch];  // Of the last four rows.
    alignas(32) std::uint16_t runs[Kinds][tile_columns];
    for (int y = 0; y < starts.extent(0) + behind; ++y) {
      std::uint16_t* const minima = extremes[0][y % 4];
      std::uint16_t* const maxima = extremes[Kinds - 1][y % 4];
      const std::int64_t first = std::int64_t{y} * row_pitch;
      const std::int64_t held = whole_vectors(columns + 3 - behind);
      SPILLWAY_INDEPENDENT_ITERATIONS
      for (std::int64_t x = 0; x < held; ++x) {
        std::uint8_t least = most_levels;
        std::uint8_t most = 0;
        for (const std::uint8_t* plane : planes) {
          const std::uint8_t level = plane[first + x];
          least = std::min(least, level);
          most = std::max(most, level);
        }
        minima[x] = least;
        maxima[x] = most;
      }
      if (y < behind) continue;
      for (int kind = 0; kind < Kinds; ++kind) {
        const auto place = [&](int i) {
          return along_rows ? extremes[kind][y % 4] + i : extremes[kind][(y + 1 + i) % 4];
        };
        const std::array at{place(0), place(1), place(2), place(3)};
        for (int x = 0; x < whole_vectors(columns); ++x)
          runs[kind][x] = ((at[0][x] * levels + at[1][x]) * levels + at[2][x]) * levels + at[3][x];
      }
      increment(runs, columns, scratch);
    }
  }

  template <int Kinds>
  static void increment(const std::uint16_t (&runs)[Kinds][tile_columns], int columns,
                        Scratch& scratch) {
    constexpr int stretch = 32;
    const auto add = [&](int x, int count) {
      for (int kind = 0; kind < Kinds; ++kind) scratch.counts[kind][runs[kind][x]] += count;
    };
    int x = 0;
    for (; x + stretch <= columns; x += stretch) {
      // In a flat patch each increment would wait for the one before.
      if (std::ranges::all_of(runs, [&](const std::uint16_t* run) {
            return std::memcmp(run + x, run + x + 1, (stretch - 1) * sizeof(*run)) == 0;
          })) {
        add(x, stretch);
        continue;
      }
      for (int i = 0; i < stretch; i += 4) {
        for (const int j : {0, 1, 2, 3}) add(x + i + j, 1);
      }
    }
    for (; x < columns; ++x) add(x, 1);
  }

  /// Merges the joint levels into the scan's five, one place of the run after another.
  void publish(const Joint& joint, const Scan& scan, int histogram, int kind,
               Scratch& scratch) const {
    const int levels = joint.levels();
    std::array<int, most_levels> merged{};
    for (int level = 0; level < levels; ++level) {
      const int residual = joint.residual_at(level);
      merged[level] = level_of(scan, kind == 0 ? -residual : residual);
    }
    const auto merge = [&](const std::uint32_t* from, int outer, int inner, std::uint32_t* to) {
      std::fill_n(to, outer * 5 * inner, 0);
      for (int before = 0; before < outer; ++before) {
        for (int level = 0; level < levels; ++level, from += inner) {
          std::uint32_t* const sums = to + (before * 5 + merged[level]) * inner;
          SPILLWAY_INDEPENDENT_ITERATIONS
          for (int i = 0; i < inner; ++i) sums[i] += from[i];
        }
      }
    };
    merge(scratch.counts[kind], 1, levels * levels * levels, scratch.sums[0]);
    merge(scratch.sums[0], 5, levels * levels, scratch.sums[1]);
    merge(scratch.sums[1], 25, levels, scratch.sums[0]);
    merge(scratch.sums[0], 125, 1, scratch.sums[1]);
    for (int run = 0; run < tuples; ++run)
      Team::add(totals[scan.first_count - first_count + histogram * tuples + run],
                scratch.sums[1][run]);
  }
};

}  // namespace

void count_joint_runs(const Worker& worker, const Part& part, std::span<const Scan> scans,
                      const std::uint8_t* pixels,
                      std::uint32_t* counts) {  // NOLINT(readability-non-const-parameter)
  std::vector<Joint> joints;
  for (const Family family : {s3, s1, s5x5, s3x3, s2}) {  // The longest go first.
    for (const bool along_rows : {true, false}) {
      Joint joint;
      for (const Scan& scan : scans) {
        if (scan.family != family || scan.along_rows != along_rows) continue;
        joint.scans.push_back(scan);
        for (const int level : {1, 2}) {
          const int threshold = threshold_of(scan, level);
          if (std::ranges::count(joint.thresholds, threshold) == 0)
            joint.thresholds.push_back(threshold);
        }
      }
      std::ranges::sort(joint.thresholds);
      if (!joint.scans.empty()) joints.push_back(std::move(joint));
    }
  }
  const auto across = static_cast<int>((part.starts.extent(1) - 1) / tile_columns + 1);
  const auto tiles = across * static_cast<int>((part.starts.extent(0) - 1) / tile_rows + 1);
  for_each_team(
      worker, {tiles * std::ssize(joints), 1, sizeof(Scratch)},
      JointCounting{part, joints.data(), across, tiles, pixels, counts, scans[0].first_count});
}

}  // namespace spillway::srm
