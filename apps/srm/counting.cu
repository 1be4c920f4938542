// A thread walks along a line, and keeps the last four values of each residual in one word. A value
// v is a nibble with v + 2 bits set, so that AND is the minimum. The word's upper half has -v, so
// the same AND also gives the maximum.

#include "srm/counting.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "spillway/teams.hpp"
#include "srm/residuals.hpp"

namespace spillway::srm {
namespace {

constexpr int side = 128;
constexpr int walk = 64;
constexpr int padded = side + reach_before + reach_after;
constexpr int pitch = 140;  // An odd number of banks.
constexpr int largest_threshold = 36;
constexpr int codes = 2 * largest_threshold + 1;

constexpr std::size_t codes_at = sizeof(std::uint32_t) * tuples * histograms_of(s1);
constexpr std::size_t pixels_at = codes_at + sizeof(std::uint32_t) * codes;

#ifndef __CUDA_ARCH__
constexpr auto pair_numbers = [] {
  std::array<std::uint8_t, 256> numbers{};
  for (unsigned i = 0; i < 256; ++i)
    numbers[i] = 24 - 5 * std::popcount(i % 16) - std::popcount(i / 16);
  return numbers;
}();
#endif

/// The number of the negated run in the low 16 bits, whose first value is lowest.
SPILLWAY_HOST_DEVICE unsigned number_of(std::uint32_t run) {
#ifdef __CUDA_ARCH__
  unsigned digits = 0;  // The nibbles 0, 1, 3 and 7 pick 4, 3, 2 and 1, and 15 the sign of that 1.
  asm("prmt.b32 %0, 0x02000304, 0x01000000, %1;" : "=r"(digits) : "r"(run));
  return __dp4a(digits, 0x0105197DU, 0U);
#else
  return 25U * pair_numbers[run & 0xFFU] + pair_numbers[run >> 8U & 0xFFU];
#endif
}

struct Group {
  int members;
  int first_count;
  bool is_spam;
};

/// A scan has four groups for each recipe.
constexpr Group find_group(Family family, bool along_rows, int number) {
  const Recipe& recipe = recipes_of(family)[number / 4];
  return {(along_rows ? recipe.along_rows : recipe.along_columns)[number % 4],
          tuples * histograms_before(family, number / 4), recipe.is_spam()};
}

template <int F, bool AlongRows, int Number>
constexpr Group group_of = find_group(static_cast<Family>(F), AlongRows, Number);

template <int Members, int FirstCount, bool IsSpam>
SPILLWAY_HOST_DEVICE void count_group(const std::uint32_t (&runs)[8], std::uint32_t* counts) {
  if constexpr (Members != 0) {
    std::uint32_t run = ~0U;
    SPILLWAY_UNROLL
    for (int k = 0; k < 8; ++k) run &= (Members >> k & 1) != 0 ? runs[k] : ~0U;
    Team::add_shared(counts[FirstCount + number_of(run)], 1);
    if constexpr (!IsSpam) Team::add_shared(counts[FirstCount + tuples + number_of(run >> 16U)], 1);
  }
}

template <Family F>
using AllGroups = std::make_integer_sequence<int, 4 * static_cast<int>(recipes_of(F).size())>;

/// A team counts one scan of one square of starts.
struct Counting {
  Part part;
  std::array<Scan, most_scans> scans;
  int across;
  int squares;
  const std::uint8_t* pixels;
  std::uint32_t* totals;

  SPILLWAY_HOST_DEVICE void operator()(const Team& team) const {
    const auto number = static_cast<int>(team.number());
    const Scan scan = scans[number / squares];
    const Index<2> first{part.starts.lo[0] + number % squares / across * side,
                         part.starts.lo[1] + number % squares % across * side};
    const Box<2> held = part.cells;
    const auto top = static_cast<int>(first[0] - reach_before - held.lo[0]);
    const auto left = static_cast<int>(first[1] - reach_before - held.lo[1]);
    const auto rows = static_cast<int>(held.extent(0));
    const auto columns = static_cast<int>(held.extent(1));
    team.each(padded, padded, [&](int row, int column) {
      const int y = std::min(std::max(top + row, 0), rows - 1);
      const int x = std::min(std::max(left + column, 0), columns - 1);
      team.shared<std::uint8_t>(pixels_at)[row * pitch + column] = pixels[y * columns + x];
    });
    if (scan.family == s1) count_family<s1>(team, scan, first);
    if (scan.family == s2) count_family<s2>(team, scan, first);
    if (scan.family == s3) count_family<s3>(team, scan, first);
    if (scan.family == s3x3) count_family<s3x3>(team, scan, first);
    if (scan.family == s5x5) count_family<s5x5>(team, scan, first);
  }

  template <Family F>
  SPILLWAY_HOST_DEVICE void count_family(const Team& team, const Scan& scan,
                                         const Index<2>& first) const {
    constexpr int size = tuples * std::integral_constant<int, histograms_of(F)>::value;
    auto* const counts = team.shared<std::uint32_t>();
    team.each(size, [&](int i) { counts[i] = 0; });
    team.each(codes, [&](int i) {
      const int level = level_of(scan, i - largest_threshold);
      team.shared<std::uint32_t>(codes_at)[i] = ((1U << level) - 1) << 12U | ((16U >> level) - 1)
                                                                                 << 28U;
    });
    scan.along_rows ? walk_lines<F, true>(team, first, AllGroups<F>())
                    : walk_lines<F, false>(team, first, AllGroups<F>());
    team.each(size, [&](int i) {
      Team::add(totals[scan.first_count - scans[0].first_count + i], counts[i]);
    });
  }

  template <Family F, bool AlongRows, int... Numbers>
  SPILLWAY_HOST_DEVICE void walk_lines(const Team& team, const Index<2>& first,
                                       std::integer_sequence<int, Numbers...> /*groups*/) const {
    constexpr int axis = AlongRows ? 1 : 0;
    constexpr int margin = margin_of(F);
    const auto lowest = [&](int a) {
      return static_cast<int>(std::max<std::int64_t>(margin - first[a], 0));
    };
    const auto limit = [&](int a) {
      return static_cast<int>(
          std::min(part.starts.hi[a], part.whole[a] - margin - (a == axis ? 3 : 0)) - first[a]);
    };
    auto* const counts = team.shared<std::uint32_t>();
    const auto* const code_of = team.shared<std::uint32_t>(codes_at) + largest_threshold;
    const auto* const square = team.shared<std::uint8_t>(pixels_at) + reach_before * (pitch + 1);
    team.each(side / walk, side, [&](int stretch, int line) {
      if (line < lowest(1 - axis) || line >= limit(1 - axis)) return;
      const int begin = std::max(stretch * walk, lowest(axis));
      const int end = std::min((stretch + 1) * walk, limit(axis));
      std::uint32_t runs[8] = {};
      for (int at = begin; at < end + 3; ++at) {
        int residuals[8] = {};
        find_residuals<F, pitch>(square + (AlongRows ? line * pitch + at : at * pitch + line),
                                 residuals);
        SPILLWAY_UNROLL
        for (int k = 0; k < 8; ++k) {
          const int residual =
              std::min(std::max(residuals[k], -largest_threshold), +largest_threshold);
          runs[k] = (runs[k] >> 4U & 0x0FFF0FFFU) | code_of[residual];
        }
        if (at < begin + 3) continue;
        (count_group<group_of<F, AlongRows, Numbers>.members,
                     group_of<F, AlongRows, Numbers>.first_count,
                     group_of<F, AlongRows, Numbers>.is_spam>(runs, counts),
         ...);
      }
    });
  }
};

struct Clearing {
  static constexpr int each = 2048;
  std::uint32_t* counts;
  int count;

  SPILLWAY_HOST_DEVICE void operator()(const Team& team) const {
    const auto first = static_cast<int>(team.number() * each);
    team.each(std::min(count - first, +each), [&](int i) { counts[first + i] = 0; });
  }
};

}  // namespace

// NOLINTNEXTLINE(readability-non-const-parameter)
void clear(const Worker& worker, std::uint32_t* counts, int count) {
  for_each_team(worker, {(count - 1) / Clearing::each + 1}, Clearing{counts, count});
}

void count_runs(const Worker& worker, const Part& part, std::span<const Scan> scans,
                const std::uint8_t* pixels,
                std::uint32_t* counts) {  // NOLINT(readability-non-const-parameter)
  if (!worker.on_gpu() && part.starts.volume() > 1024)
    return count_joint_runs(worker, part, scans, pixels, counts);
  const auto squares_along = [&](int axis) {
    return static_cast<int>((part.starts.extent(axis) - 1) / side + 1);
  };
  Counting counting{part,   {},    squares_along(1), squares_along(0) * squares_along(1),
                    pixels, counts};
  std::ranges::copy(scans, counting.scans.begin());
  for_each_team(
      worker, {counting.squares * std::ssize(scans), 256, pixels_at + std::size_t{padded} * pitch},
      counting);
}

}  // namespace spillway::srm
