#include "io/conversion.hpp"

#include <gtest/gtest.h>

#include <cstring>
#include <limits>

namespace spillway::detail {
namespace {

template <class To, class From>
std::vector<To> converted(const std::vector<From>& values, bool swap,
                          Element from = element_of<From>) {
  std::vector<To> cells(values.size());
  std::memcpy(static_cast<void*>(cells.data()), values.data(), values.size() * sizeof(From));
  const auto conversion = Conversion::between(from, swap, element_of<To>);
  if (!conversion) return {};
  conversion->apply(reinterpret_cast<std::byte*>(cells.data()), cells.size());
  return cells;
}

TEST(Conversion, SwapsThenWidensInPlace) {
  EXPECT_EQ((converted<double, std::int16_t>({0x0100, -257, 0x0080}, true)),
            (std::vector<double>{1, -2, -32768}));
  EXPECT_EQ((converted<std::complex<double>, std::complex<float>>({{1, 2}, {3, 4}}, false)),
            (std::vector<std::complex<double>>{{1, 2}, {3, 4}}));
}

TEST(Conversion, KnowsHalfPrecision) {
  EXPECT_EQ((converted<float, std::uint16_t>({0x3C00, 0xC100, 0x0001, 0x7BFF, 0x7C00}, false,
                                             {Element::Kind::real, 2})),
            (std::vector<float>{1, -2.5, 0x1p-24F, 65504, std::numeric_limits<float>::infinity()}));
}

TEST(Conversion, RefusesWhatLosesValues) {
  EXPECT_FALSE(Conversion::between(element_of<double>, false, element_of<float>));
  EXPECT_FALSE(Conversion::between(element_of<std::int32_t>, false, element_of<float>));
  EXPECT_FALSE(Conversion::between(element_of<std::int8_t>, false, element_of<std::uint64_t>));
  EXPECT_FALSE(Conversion::between(element_of<std::uint32_t>, false, element_of<std::int32_t>));
  EXPECT_FALSE(Conversion::between(element_of<std::complex<float>>, false, element_of<double>));
}

}  // namespace
}  // namespace spillway::detail
