#include "parsec/pricing.hpp"

#include <cmath>

#include "parsec/elementary.hpp"
#include "spillway/teams.hpp"

namespace spillway::parsec {
namespace {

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
