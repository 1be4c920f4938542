#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "spillway/detail/kernel/reducers.hpp"
#include "support/dice.hpp"

namespace spillway::detail {
namespace {

double exact_sum(const std::vector<double>& values) {
  std::vector<Word> shared(ExactSum::words());
  std::vector<Word> total(ExactSum::words());
  ExactSum::Local local;
  for (const double value : values) ExactSum::add(local, value, shared.data());
  ExactSum::flush(local, shared.data());
  for (std::size_t i = 0; i < shared.size(); ++i) ExactSum::publish(total.data(), i, shared[i]);
  return ExactSum::result(total);
}

TEST(ExactSum, OfTwoValuesIsWhatTheProcessorGives) {
  test::Dice dice(5);
  for (int round = 0; round < 20'000; ++round) {
    const auto a = std::bit_cast<double>(dice.bits());
    if (!std::isnormal(a)) continue;
    const double b = std::ldexp(static_cast<double>(dice.between(-9999, 9999)),
                                std::ilogb(a) - dice.between(0, 70));
    if (!std::isfinite(b)) continue;
    ASSERT_EQ(exact_sum({a, b}), a + b) << std::hexfloat << a << ' ' << b;
  }
}

TEST(ExactSum, RoundsATieToEvenUnlessSomethingTinyBreaksIt) {
  EXPECT_EQ(exact_sum({1, 0x1p-53}), 1);
  EXPECT_EQ(exact_sum({1 + 0x1p-52, 0x1p-53}), 1 + 0x1p-51);
  EXPECT_EQ(exact_sum({1, 0x1p-53, 0x1p-1074}), 1 + 0x1p-52);
  EXPECT_EQ(exact_sum({-1, -0x1p-53, 0x1p-1074}), -1);
}

TEST(ExactSum, OverflowsOnlyIfTheResultDoes) {
  constexpr double most = std::numeric_limits<double>::max();
  EXPECT_EQ(exact_sum({most, most, most, -most, -most}), most);
  EXPECT_EQ(exact_sum({-most, -most}), -std::numeric_limits<double>::infinity());
}

}  // namespace
}  // namespace spillway::detail
