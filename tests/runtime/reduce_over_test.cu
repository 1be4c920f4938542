// Reductions along axes, against sums that integers make exact.

#include <gtest/gtest.h>

#include <cmath>

#include "runtime/scramble.hpp"
#include "spillway/spillway.hpp"
#include "support/boxes.hpp"
#include "support/world.hpp"

namespace spillway::test::axes {
namespace {

using Wide = __int128_t;

/// Whole numbers of up to 111 bits, of either sign.
struct Uneven {
  SPILLWAY_HOST_DEVICE double operator()(const Index<3>& i) const {
    const Cell bits = mix(5, i);
    const auto number = static_cast<double>(static_cast<std::int32_t>(mix(bits, 1)));
    return number * static_cast<double>(std::uint64_t{1} << (bits % 41)) *
           static_cast<double>(std::uint64_t{1} << (bits % 37));
  }
};

/// Budgets with room for every result's accumulators, and for none.
std::vector<Options> all_ways() {
  std::vector<Options> ways{quiet(), streaming(9), quiet()};
  ways[2].device_memory = on_gpu() ? 8 * MiB : 640 * KiB;
  return ways;
}

template <auto Over, int... Kept>
void expect_exact_sums(const Array<double, 3>& a) {
  const auto sums = sum(a, Over);
  std::vector<Wide> exact(sums.size());
  each_cell(a.domain(), [&](const Index<3>& i) {
    std::int64_t at = 0;
    ((at = at * a.shape()[Kept] + i[Kept]), ...);
    exact[at] += static_cast<Wide>(Uneven()(i));
  });
  EXPECT_TRUE(cells_of(sums) == std::vector<double>(exact.begin(), exact.end()));
}

TEST(ReduceOver, SumsAreExactAlongAnyAxes) {
  for (const Options& options : all_ways()) {
    Runtime runtime(MPI_COMM_WORLD, options);
    const auto a = generate("uneven", runtime, Shape<3>{21, 30, 1100}, Uneven{});
    expect_exact_sums<over<0>, 1, 2>(a);
    expect_exact_sums<over<1>, 0, 2>(a);
    expect_exact_sums<over<2>, 0, 1>(a);
    expect_exact_sums<over<0, 1>, 2>(a);
    expect_exact_sums<over<0, 2>, 1>(a);
    expect_exact_sums<over<1, 2>, 0>(a);
    EXPECT_LE(runtime.statistics().peak_device_bytes, runtime.info().device_budget);
  }
}

TEST(ReduceOver, FloatsOfAnySpreadSumExactlyAndKeepTheirOrder) {
  // In column `j`, the exponents differ by `j % 40`. The large values cancel only in the end.
  const auto value = [](const Index<2>& i) {
    const auto odd = static_cast<float>(0xFFFFFF - 2 * (mix(3, Index<2>{i[0] % 64, i[1]}) % 999));
    return i[0] % 16 == 15 ? odd : std::ldexp(i[0] < 64 ? odd : -odd, static_cast<int>(i[1] % 40));
  };
  Runtime runtime(MPI_COMM_WORLD, quiet());
  const auto filled = [&](const std::function<float(const Index<2>&)>& of) {
    const std::function<void(const Box<2>&, float*)> reader = [of](const Box<2>& box, float* to) {
      each_cell(box, [&](const Index<2>& i) { *to++ = of(i); });
    };
    return load_with<float, 2>(runtime, {128, 80}, reader);
  };
  std::vector<double> exact(80);
  each_cell(Box<2>{{}, {128, 80}},
            [&](const Index<2>& i) { exact[i[1]] += i[0] % 16 == 15 ? value(i) : 0; });
  EXPECT_EQ(cells_of(sum(filled(value), over<0>)), exact);

  const auto zeros = filled([](const Index<2>& i) {
    if (i[0] != 5) return i[1] == 0 ? 0.0F : -0.0F;
    return i[1] == 2 ? NAN : std::copysign(0.0F, static_cast<float>(i[1]) - 0.5F);
  });
  const std::vector<float> most = cells_of(max(zeros, over<0>));
  const std::vector<float> least = cells_of(min(zeros, over<0>));
  EXPECT_FALSE(std::signbit(most[0]) || std::signbit(most[1]));
  EXPECT_TRUE(std::signbit(least[0]) && std::signbit(least[1]));
  EXPECT_TRUE(std::isnan(most[2]) && std::isnan(least[2]));
}

TEST(ReduceOver, HardSumsRoundOnce) {
  constexpr double inf = std::numeric_limits<double>::infinity();
  const std::vector<std::pair<std::vector<double>, double>> cases{
      {{1, 0x1p-53, 0x1p-150}, 1 + 0x1p-52},  // The last term breaks a tie, either way.
      {{1 + 0x1p-52, 0x1p-53, -0x1p-150}, 1 + 0x1p-52},
      {{1, 0x1p-53}, 1},
      {{1e300, 1e200, 1e100, 1, 0x1p-1074, -1e300, -1e200, -1e100, -1}, 0x1p-1074},
      {{1e308, 1e308, -1e308}, 1e308},
      {{1e308, 1e308}, inf},
      {{-inf, 1}, -inf},
      {{-1, -0x1p-53, -0x1p-200, 0x1p-400, 0x1p-600}, -1 - 0x1p-52}};
  const auto terms = [&](const Box<2>& box, double* to) {
    each_cell(box, [&](const Index<2>& i) {
      const std::vector<double>& row = cases[i[0] % cases.size()].first;
      *to++ = i[1] % 15 == 0 && i[1] / 15 < std::ssize(row) ? row[i[1] / 15] : 0;
    });
  };
  Runtime runtime(MPI_COMM_WORLD, quiet());
  for (const std::int64_t rows : {8, 8200}) {  // With accumulators, and without.
    const auto a = load_with<double, 2>(runtime, {rows, 140}, terms);
    const std::vector<double> sums = cells_of(sum(a, over<1>));
    for (std::size_t i = 0; i < cases.size(); ++i)
      EXPECT_EQ(sums[rows - 8 + i], cases[i].second) << i;
    EXPECT_TRUE(cells_of(sum(transpose(a, {1, 0}), over<0>)) == sums);
  }
}

void find_extremes() {
  for (const Options& options : all_ways()) {
    Runtime runtime(MPI_COMM_WORLD, options);
    const auto a = generate(
        "squares", runtime, Shape<2>{9000, 40}, SPILLWAY_KERNEL((Index<2> i) {
          return i[0] == 3 && i[1] == 9 ? NAN : static_cast<float>(i[0] * i[1] * i[1] % 100'000);
        }));
    const auto steepest = max("slope", over<1>, Box<2>{{2, 0}, {9000, 11}}, read(a, star<1>, clamp),
                              SPILLWAY_KERNEL((auto u) { return u(0, 1) - u(0, 0); }));
    EXPECT_EQ(steepest.shape(), Shape<1>{8998});
    const std::vector<float> some = fetch(steepest, {{0}, {3}}).get();
    EXPECT_EQ(some[0], 2 * 21);
    EXPECT_TRUE(std::isnan(some[1]));
    EXPECT_EQ(some[2], 4 * 21);
    EXPECT_EQ(fetch(min(a, over<0>), {{1}, {3}}).get(), (std::vector<float>{0, 0}));
  }
}

TEST(ReduceOver, FindsExtremesOfAKernelsResultInABox) { find_extremes(); }

struct Ends {
  double first;
  double last;
};

#if SPILLWAY_CUDA_SOURCE
template <class Work>
__global__ void one_thread(Work work) {
  work();
}
#endif

template <int Axis>
struct FindEnds {
  Box<3> box;
  LineResults<Ends, 3> ends;
  View<const double, 3> values;

  SPILLWAY_HOST_DEVICE void operator()() const {
    Index<3> i;
    for (i[0] = box.lo[0]; i[0] < box.hi[0]; ++i[0]) {
      for (i[1] = box.lo[1]; i[1] < box.hi[1]; ++i[1]) {
        for (i[2] = box.lo[2]; i[2] < box.hi[2]; ++i[2]) {
          (i[Axis] == box.lo[Axis] ? ends[i].first : ends[i].last) = values[i];
        }
      }
    }
  }
};

template <int Axis>
void expect_ends(const Array<double, 3>& a) {
  const auto ends =
      reduce_lines<Ends>("ends", over<Axis>, read(a), [](const Tile<3>& tile, auto to, auto from) {
        const FindEnds<Axis> work{tile.box(), to, from};
#if SPILLWAY_CUDA_SOURCE
        if (tile.on_gpu()) return one_thread<<<1, 1, 0, tile.stream()>>>(work);
#endif
        work();
      });
  const std::vector<Ends> found = fetch(ends, ends.domain()).get();
  Box<3> face = a.domain();
  face.hi[Axis] = 1;
  std::size_t at = 0;
  each_cell(face, [&](Index<3> i) {
    EXPECT_EQ(found.at(at).first, Uneven{}(i));
    i[Axis] = a.shape()[Axis] - 1;
    EXPECT_EQ(found.at(at++).last, Uneven{}(i));
  });
}

TEST(ReduceOver, ACallbackGetsWholeLinesAndTheirResults) {
  for (const Options& options : {quiet(), streaming(3)}) {
    Runtime runtime(MPI_COMM_WORLD, options);
    const auto a = generate("uneven", runtime, Shape<3>{11, 9, 13}, Uneven{});
    expect_ends<0>(a);
    expect_ends<1>(a);
    expect_ends<2>(a);
  }
}

TEST(ExactSums, KeepWhatCancelsAcrossTheWholeRangeOfDoubles) {
  using Sums = ExactSums<2>;
  std::vector<Sums::Word> total(Sums::words);
  for (const double sign : {1, -1}) {
    std::vector<Sums::Word> block(Sums::words);
    Sums sums;
    for (const double value : {1.7e308, 1.7e308, 1e-300, 3.0, 1e150, 1e-20})
      sums.add({value == 1e-300 ? value : sign * value, value == 3 ? INFINITY : 1}, block.data());
    sums.deposit(block.data());
    for (std::size_t i = 0; i < block.size(); ++i) Sums::publish(total.data(), i, block[i]);
  }
  EXPECT_EQ(Sums::values(total), (Sums::Values{2e-300, INFINITY}));
}

TEST(ReduceOver, NoCellsGiveTheIdentity) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  const Array<float, 2> none(runtime, {0, 2});
  EXPECT_EQ(cells_of(min(none, over<0>)), std::vector<float>(2, INFINITY));
  EXPECT_EQ(min(none, over<0>).size(), 2);
}

}  // namespace
}  // namespace spillway::test::axes
