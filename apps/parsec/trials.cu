// PARSEC draws 30 numbers for a trial, and evolves 11 forward rates for 10 steps. The option
// expires after one or two, so only 3 or 6 numbers and 4 rates bear on its value, and only these
// are made.

#include "parsec/trials.hpp"

#include <cmath>

#include "parsec/elementary.hpp"
#include "spillway/reduce.hpp"

namespace spillway::parsec {
namespace {

constexpr int factors = 3;
constexpr int draws_per_trial = 30;
constexpr int most_steps = 2;
constexpr int most_payments = 4;

struct Jump {
  SPILLWAY_HOST_DEVICE std::uint32_t operator()(const Index<1>& trial) const {
    std::uint32_t jump = 1;
    std::uint32_t power = multiplier;
    for (std::uint64_t draws = draws_per_trial * trial[0]; draws > 0; draws >>= 1U) {
      if ((draws & 1U) != 0) jump = times(jump, power);
      power = times(power, power);
    }
    return jump;
  }
};

/// Moro's approximation, Risk 8(2), 1995. The exact inverse would give other digits.
SPILLWAY_HOST_DEVICE double inverse_normal(double u) {
  const double w = u - 0.5;
  if (std::fabs(w) < 0.42) {
    return w * polynomial(w * w, 2.50662823884, -18.61500062529, 41.39119773534, -25.44106049637) /
           polynomial(w * w, 1.0, -8.47351093090, 23.08336743743, -21.06224101826, 3.13082909833);
  }
  const double size =
      polynomial(logarithm(-logarithm(w > 0 ? 1 - u : u)), 0.3374754822726147, 0.9761690190917186,
                 0.1607979714918209, 0.0276438810333863, 0.0038405729373609, 0.0003951896511919,
                 0.0000321767881768, 0.0000002888167364, 0.0000003960315187);
  return w > 0 ? size : -size;
}

/// The logarithm of the discount to each payment is linear in the trial's normal numbers, and so is
/// that of the discount to the expiry, which comes last here.
struct Trial {
  std::uint32_t stream;
  int draws;
  std::array<double, most_payments> payments;
  std::array<double, most_payments + 1> means;
  std::array<std::array<double, most_payments + 1>, most_steps * factors> slopes;

  SPILLWAY_HOST_DEVICE double operator()(std::uint32_t jump) const {
    std::uint32_t state = times(stream, jump);
    std::array logarithms = means;
    for (int draw = 0; draw < draws; ++draw) {
      state = times(state, multiplier);
      const double normal = inverse_normal(state * to_unit);
      SPILLWAY_UNROLL
      for (int k = 0; k <= most_payments; ++k)
        logarithms[k] = std::fma(slopes[draw][k], normal, logarithms[k]);
    }
    double swap = 0;
    SPILLWAY_UNROLL
    for (int k = 0; k < most_payments; ++k) {
      if (payments[k] != 0) swap += payments[k] * exponential(logarithms[k]);
    }
    return (swap > 1 ? swap - 1 : 0) * exponential(logarithms[most_payments]);
  }
};

struct Moments {
  SPILLWAY_HOST_DEVICE std::array<double, 2> operator()(double value) const {
    return {value, value * value};
  }
};

double volatility(int factor, int maturity) {
  constexpr std::array decaying{.009048, .008187, .007408, .006703, .006065};
  if (factor == 1) return decaying[maturity];
  return factor == 0 ? 0.01 : 0.001 - 0.00025 * maturity;
}

/// Adds the forward rate of a maturity after so many steps to one of the trial's discounts.
void discount(Trial& trial, int which, int steps, int maturity, double step_years) {
  trial.means[which] -= step_years * (0.1 + 0.01 * (steps + maturity));
  for (int step = 0; step < steps; ++step) {
    const int then = maturity + steps - 1 - step;
    for (int factor = 0; factor < factors; ++factor) {
      double before = 0;
      for (int shorter = 0; shorter < then; ++shorter) before += volatility(factor, shorter);
      const double own = volatility(factor, then);
      const double drift = step_years * own * (before + own / 2);  // It rules out arbitrage.
      trial.means[which] -= step_years * drift * step_years;
      trial.slopes[step * factors + factor][which] -= step_years * std::sqrt(step_years) * own;
    }
  }
}

/// An option of one year on a swap of two with yearly payments, all rounded to the model's steps.
Trial trial_of(const Swaption& swaption) {
  const double step_years = swaption.years / 11;
  const auto steps_in = [&](double years) {
    return static_cast<int>(std::lround(years / step_years));
  };
  const int expiry = steps_in(1);
  const int tenor = steps_in(2);
  Trial trial{swaption.stream, factors * expiry, {}, {}, {}};
  for (int k = expiry; k <= tenor; k += expiry)
    trial.payments[k - 1] = exponential(swaption.strike) - (k == tenor ? 0 : 1);
  for (int k = 0; k < most_payments; ++k) {
    for (int maturity = 0; maturity <= k; ++maturity)
      discount(trial, k, expiry, maturity, step_years);
  }
  for (int step = 0; step < expiry; ++step) discount(trial, most_payments, step, 0, step_years);
  return trial;
}

}  // namespace

Array<std::uint32_t, 1> jumps_to_trials(Runtime& runtime, std::int64_t trials) {
  return generate("jumps", runtime, Shape<1>{trials}, Jump{});
}

Future<std::array<double, 2>> run_trials(const Array<std::uint32_t, 1>& jumps,
                                         const Swaption& swaption) {
  const Array<double, 1> values = map("trials", read(jumps), trial_of(swaption));
  return sum("moments", read(values), Moments{});
}

}  // namespace spillway::parsec
