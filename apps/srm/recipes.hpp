#pragma once

// The Spatial Rich Model: Fridrich and Kodovsky, IEEE TIFS 7(3), 2012. A family's residuals are
// quantised to -2 to 2. A recipe takes the minimum and the maximum over groups of them, and counts
// runs of four values along rows and along columns.

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace spillway::srm {

inline constexpr int tuples = 625;

enum Family : std::uint8_t { s1, s2, s3, s3x3, s5x5 };
inline constexpr std::array<std::string_view, 5> family_names{"s1", "s2", "s3", "s3x3", "s5x5"};

/// The pixels at each face that have no residual.
constexpr int margin_of(Family family) { return family == s3 || family == s5x5 ? 2 : 1; }

/// A group is a set of these. In s2, `n` stands for the vertical residual, `e` for the horizontal,
/// and `se` and `ne` for the diagonals. In the square families, `ne` stands for the whole square.
enum Residual : std::uint8_t { n = 1, s = 2, e = 4, w = 8, ne = 16, nw = 32, se = 64, sw = 128 };

using Groups = std::array<int, 4>;  ///< Filled up with zeros.

struct Recipe {
  std::string_view name;
  Groups along_rows;
  Groups along_columns;

  /// One of single residuals, whose minimum is its maximum.
  [[nodiscard]] constexpr bool is_spam() const { return name[0] == 's'; }
};

constexpr Recipe both(std::string_view name, Groups groups) { return {name, groups, groups}; }

inline constexpr Groups flat_34{e | w | n, e | w | s};
inline constexpr Groups upright_34{n | s | e, n | s | w};
inline constexpr Groups flat_48{n | e | ne | nw, n | w | nw | ne, s | e | se | sw, s | w | sw | se};
inline constexpr Groups upright_48{n | e | ne | se, s | e | se | ne, n | w | nw | sw,
                                   s | w | sw | nw};

// The spam recipes come last.
inline constexpr std::array line_recipes{
    Recipe{"minmax22h", {e | w}, {n | s}},
    Recipe{"minmax34h", flat_34, upright_34},
    Recipe{"minmax22v", {n | s}, {e | w}},
    both("minmax24", {n | e, s | e, n | w, s | w}),
    Recipe{"minmax34v", upright_34, flat_34},
    both("minmax41", {n | s | e | w}),
    both("minmax34", {n | e | ne, s | e | se, n | w | nw, s | w | sw}),
    Recipe{"minmax48h", flat_48, upright_48},
    Recipe{"minmax48v", upright_48, flat_48},
    both("minmax54",
         {n | e | ne | nw | se, s | e | se | ne | sw, n | w | nw | ne | sw, s | w | sw | nw | se}),
    Recipe{"spam14hv", {e}, {n}},
    Recipe{"spam14hv", {n}, {e}}};

inline constexpr std::array second_order_recipes{
    both("minmax21", {e | n}),
    both("minmax41", {e | n | se | ne}),
    both("minmax32", {e | n | ne, e | n | se}),
    Recipe{"minmax24h", {e | ne, e | se}, {n | ne, n | se}},
    Recipe{"minmax24v", {n | ne, n | se}, {e | ne, e | se}},
    Recipe{"spam12hv", {e}, {n}},
    Recipe{"spam12hv", {n}, {e}}};

inline constexpr std::array square_recipes{both("minmax24", {n | w, s | e, n | e, s | w}),
                                           Recipe{"minmax22h", {n | s}, {e | w}},
                                           Recipe{"minmax22v", {e | w}, {n | s}},
                                           both("minmax41", {n | s | e | w}),
                                           both("spam11", {ne}),
                                           Recipe{"spam14hv", {n, s}, {w, e}},
                                           Recipe{"spam14hv", {w, e}, {n, s}}};

constexpr std::span<const Recipe> recipes_of(Family family) {
  if (family == s2) return second_order_recipes;
  if (family == s1 || family == s3) return line_recipes;
  return square_recipes;
}

/// The histograms before a recipe's. It has one of minima and, unless it is spam, one of maxima.
constexpr int histograms_before(Family family, std::size_t recipe) {
  int count = 0;
  for (const Recipe& each : recipes_of(family).first(recipe)) count += each.is_spam() ? 1 : 2;
  return count;
}

constexpr int histograms_of(Family family) {
  return histograms_before(family, recipes_of(family).size());
}

/// The histograms of one family with one step, in one direction. A histogram of minima has a run
/// `t` at the number of `-t`, and one of maxima at that of `t`; numbers are lexicographic.
struct Scan {
  Family family;
  bool along_rows;
  int halves;       ///< Twice the multiplier of the step.
  int first_count;  ///< Among those of all scans.
};

inline constexpr int most_scans = 28;

}  // namespace spillway::srm
