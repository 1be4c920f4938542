// The devices' own exp and log differ in their last bits, so these are made of what they agree on.

#include "parsec/pricing.hpp"

#include <cmath>
#include <cstring>

#include "spillway/teams.hpp"

namespace spillway::parsec {
namespace {

template <class To, class From>
SPILLWAY_HOST_DEVICE To bits_as(From from) {
  To to;
  std::memcpy(&to, &from, sizeof(to));
  return to;
}

template <class... Higher>
SPILLWAY_HOST_DEVICE float polynomial(float x, float constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return constant;
  } else {
    return std::fma(polynomial(x, higher...), x, constant);
  }
}

// ln 2 in two parts, of which the first is short enough for exact multiples.
constexpr float ln2_high = 355.F / 512;
constexpr float ln2_low = -2.12194440e-4F;

/// For x up to 87. Below -87 it stays at e^-87.
SPILLWAY_HOST_DEVICE float exponential(float x) {
  x = x > -87 ? x : -87;
  constexpr float rounder = 0x1.8p23F;
  const float shifted = std::fma(x, 1.44269504F, rounder);  // NOLINT(modernize-use-std-numbers)
  const float twos = shifted - rounder;
  const float rest = std::fma(twos, -ln2_low, std::fma(twos, -ln2_high, x));
  const float series =
      polynomial(rest, 1.F, 1.F, 1.F / 2, 1.F / 6, 1.F / 24, 1.F / 120, 1.F / 720, 1.F / 5040);
  return bits_as<float>(bits_as<std::uint32_t>(series) + (bits_as<std::uint32_t>(shifted) << 23U));
}

/// ln(a / b), as 2 atanh((a - b) / (a + b)) once a power of two has brought b near a.
SPILLWAY_HOST_DEVICE float log_of_ratio(float a, float b) {
  const std::int32_t twos = (bits_as<std::int32_t>(a) - bits_as<std::int32_t>(b) + (1 << 22)) >> 23;
  b = bits_as<float>(bits_as<std::int32_t>(b) + twos * (1 << 23));
  const float z = (a - b) / (a + b);
  const float rest = z * polynomial(z * z, 2.F, 2.F / 3, 2.F / 5, 2.F / 7, 2.F / 9);
  return std::fma(static_cast<float>(twos), ln2_high,
                  std::fma(static_cast<float>(twos), ln2_low, rest));
}

/// Abramowitz and Stegun, 26.2.17, which PARSEC's reference prices are close to.
SPILLWAY_HOST_DEVICE float normal_below(float x) {
  const float t = 1 / std::fma(0.2316419F, std::fabs(x), 1.F);
  const float tail =
      0.39894228F * exponential(-0.5F * x * x) * t *
      polynomial(t, 0.319381530F, -0.356563782F, 1.781477937F, -1.821255978F, 1.330274429F);
  return x < 0 ? tail : 1 - tail;
}

SPILLWAY_HOST_DEVICE float price_of(const Option option) {
  const float spread = option.volatility * std::sqrt(option.years) + 1e-20F;
  const float growth = option.rate * option.years;
  const float middle = (log_of_ratio(option.spot, option.strike) + growth) / spread;
  const float shares = option.spot * normal_below(option.sign * std::fma(0.5F, spread, middle));
  const float cash = option.strike * exponential(-growth);
  const float value =
      option.sign *
      std::fma(-cash, normal_below(option.sign * std::fma(-0.5F, spread, middle)), shares);
  return value > 0 ? value : 0;
}

struct Pricing {
  static constexpr int each = 512;
  const Option* options;
  std::int64_t count;
  float* prices;

  SPILLWAY_HOST_DEVICE void operator()(const Team& team) const {
    const std::int64_t first = team.number() * each;
    const Option* const from = options + first;
    float* const to = prices + first;
    team.each(static_cast<int>(std::min<std::int64_t>(count - first, +each)),
              [=](int i) { to[i] = price_of(from[i]); });
  }
};

}  // namespace

// NOLINTNEXTLINE(readability-non-const-parameter)
void price(const Worker& worker, const Option* options, std::int64_t count, float* prices) {
  for_each_team(worker, {(count + Pricing::each - 1) / Pricing::each},
                Pricing{options, count, prices});
}

}  // namespace spillway::parsec
