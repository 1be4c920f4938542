#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>

#include "spillway/spillway.hpp"
#include "support/dice.hpp"
#include "support/errors.hpp"
#include "support/world.hpp"

namespace spillway::test {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

template <class T>
Array<T, 1> array_of(Runtime& runtime, const std::vector<T>& values) {
  return map("values", read(Array<T, 1>(runtime, {values.size()})), position, table(values),
             SPILLWAY_KERNEL((T, Index<1> i, std::span<const T> all) { return all[i[0]]; }));
}

/// In core, streamed, and streamed through scratch files.
void in_every_tier(const std::function<void(Runtime&)>& test) {
  Options spilling = streaming(4001);
  spilling.host_memory = 64 * KiB;
  for (const Options& options : {quiet(), streaming(997), spilling}) {
    Runtime runtime(MPI_COMM_WORLD, options);
    test(runtime);
  }
}

template <class T>
Array<T, 1> stored(Runtime& runtime, const std::vector<T>& values) {
  Array<T, 1> array = array_of(runtime, values);
  runtime.wait();
  return array;
}

/// Pairs that cancel, over the whole range of doubles, shuffled around `rest`.
std::vector<double> cancelling(const std::vector<double>& rest) {
  Dice dice(1);
  std::vector<double> values = rest;
  while (values.size() < 60'000) {
    const auto value = std::bit_cast<double>(dice.bits());
    if (std::isfinite(value)) values.insert(values.end(), {value, -value});
  }
  for (int i = static_cast<int>(values.size()) - 1; i > 0; --i) {
    std::swap(values[i], values[dice.between(0, i)]);
  }
  return values;
}

TEST(Sum, IsExactThroughCancellation) {
  in_every_tier([](Runtime& runtime) {
    EXPECT_EQ(sum(stored(runtime, cancelling({0x1p-1074, 0x1p-1070}))).get(), 17 * 0x1p-1074);
    EXPECT_EQ(sum(stored(runtime, cancelling({1, 0x1p-53, 0x1p-900}))).get(), 1 + 0x1p-52);
    EXPECT_EQ(sum(stored(runtime, cancelling({}))).get(), 0);
  });
}

struct WithNegative {
  SPILLWAY_HOST_DEVICE std::array<double, 3> operator()(double x) const { return {x, -x, 1}; }
};

TEST(Reductions, OfSeveralValuesGiveEachItsOwnResult) {
  in_every_tier([](Runtime& runtime) {
    std::vector<double> values(5003, 0.25);
    values[7] = 1e300;
    values[4000] = -1e300;
    values[5002] = 3;
    const auto array = stored(runtime, values);
    EXPECT_EQ(sum("sums", read(array), operations(3), WithNegative{}).get(),
              (std::array{1253.0, -1253.0, 5003.0}));
    EXPECT_EQ(max("maxima", Box<1>{10, 5003}, read(array), WithNegative{}).get(),
              (std::array{3.0, 1e300, 1.0}));
  });
}

TEST(Sum, AndHistogramKnowInfinitiesAndNan) {
  in_every_tier([](Runtime& runtime) {
    EXPECT_EQ(sum(stored(runtime, cancelling({infinity, 5}))).get(), infinity);
    EXPECT_EQ(sum(stored(runtime, cancelling({-infinity}))).get(), -infinity);
    for (const auto& odd : {std::vector{infinity, -infinity}, std::vector{-nan, infinity}}) {
      EXPECT_EQ(std::bit_cast<std::uint64_t>(sum(stored(runtime, cancelling(odd))).get()),
                std::bit_cast<std::uint64_t>(nan));
    }
    const std::vector<double> values =
        cancelling({nan, -nan, infinity, -infinity, 2, -2, 1, -1, 0});
    Histogram expected{{0, 0, 0, 0}};
    for (const double value : values) {
      if (std::isnan(value)) {
        ++expected.nans;
      } else if (std::abs(value) > 2) {
        ++(value < 0 ? expected.below : expected.above);
      } else {
        ++expected.counts[std::min(static_cast<int>(std::floor(value)) + 2, 3)];
      }
    }
    EXPECT_EQ(histogram(stored(runtime, values), 4, -2, 2).get(), expected);
  });
}

TEST(Sum, OfManyEqualValuesIsRoundedOnce) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  EXPECT_EQ(sum(array_of(runtime, std::vector(300'001, 0.1))).get(), 300'001 * 0.1);
  EXPECT_EQ(sum(array_of(runtime, std::vector(300'001, 0.1F))).get(), 300'001 * double{0.1F});
  EXPECT_EQ(sum(array_of(runtime, std::vector<std::int8_t>(1000, -100))).get(), -100'000);
}

TEST(Extremes, OrderSignedZerosAndYieldToNan) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  const auto zeros = array_of<double>(runtime, {0.0, -0.0, 0.0});
  EXPECT_TRUE(std::signbit(min(zeros).get()));
  EXPECT_FALSE(std::signbit(max(zeros).get()));
  const auto plain = array_of<double>(runtime, {3, -infinity, 7, -2});
  EXPECT_EQ(min(plain).get(), -infinity);
  EXPECT_EQ(max(plain).get(), 7);
  const auto broken = array_of<double>(runtime, {3, nan, infinity});
  EXPECT_TRUE(std::isnan(min(broken).get()));
  EXPECT_TRUE(std::isnan(max(broken).get()));
  const auto small = array_of<std::int8_t>(runtime, {-128, 5, 127, 0});
  EXPECT_EQ(min(small).get(), -128);
  EXPECT_EQ(max(small).get(), 127);
}

TEST(Reductions, OfNoCellsGiveTheirNeutralValues) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  const Array<double, 1> empty(runtime, {0});
  EXPECT_EQ(sum(empty).get(), 0);
  EXPECT_EQ(min(empty).get(), infinity);
  EXPECT_EQ(max(empty).get(), -infinity);
  EXPECT_TRUE(sample(empty, {}).get().empty());
}

Future<std::vector<std::uint64_t>> count_sums(Runtime& runtime, std::size_t bins) {
  const Array<int, 2> grid(runtime, {90, 70});
  return histogram("sums", bins, Box<2>{{10, 0}, {90, 50}}, read(grid), position,
                   SPILLWAY_KERNEL((int zero, Index<2> i) { return zero + i[0] * i[1] - 20; }));
}

TEST(Histogram, CountsTheBinsThatAKernelNamesOnABox) {
  Runtime runtime(MPI_COMM_WORLD, streaming(7));
  for (const std::int64_t bins : {100, 5000}) {  // A GPU counts the larger in global memory.
    std::vector<std::uint64_t> expected(bins);
    each_cell(Box<2>{{10, 0}, {90, 50}}, [&](const Index<2>& i) {
      if (const std::int64_t bin = i[0] * i[1] - 20; bin >= 0 && bin < bins) ++expected[bin];
    });
    EXPECT_EQ(count_sums(runtime, bins).get(), expected);
  }
}

TEST(Histogram, PutsAValueOnAnEdgeInTheBinAbove) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  std::vector<double> edges(49);
  for (int i = 0; i < 49; ++i) edges[i] = 0.1 + i * ((0.8 - 0.1) / 49);
  EXPECT_EQ(histogram(array_of(runtime, edges), 49, 0.1, 0.8).get().counts,
            std::vector<std::uint64_t>(49, 1));
}

TEST(Reductions, RefuseBadArguments) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  const Array<double, 1> u(runtime, {10});
  EXPECT_TRUE(throws<UsageError>("bins, not 0", [&] { std::ignore = histogram(u, 0, 0, 1); }));
  EXPECT_TRUE(throws<UsageError>("finite range", [&] { std::ignore = histogram(u, 4, 1, nan); }));
  EXPECT_TRUE(throws<UsageError>("(10) is outside", [&] { std::ignore = sample(u, {10}); }));
}

}  // namespace
}  // namespace spillway::test
