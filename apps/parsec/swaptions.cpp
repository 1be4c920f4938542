// PARSEC's portfolio of swaptions, and its report of their prices.

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <optional>
#include <sstream>

#include "parsec/commands.hpp"
#include "parsec/trials.hpp"
#include "spillway/error.hpp"

namespace spillway::parsec {
namespace {

class Generator {
 public:
  explicit Generator(std::int64_t seed) : state_((seed % modulus + modulus) % modulus) {}

  /// One of so many whole numbers from 0.
  double pick(double choices) {
    state_ = times(state_, multiplier);
    return std::floor(state_ * to_unit * choices);
  }

 private:
  std::uint32_t state_;
};

using Sums = std::array<double, 2>;

/// PARSEC runs a multiple of 16 trials, and divides by the number that was asked for.
std::string line_of(std::int64_t number, const Sums& sums, double trials) {
  const double variance = (sums[1] - sums[0] * sums[0] / trials) / (trials - 1);
  std::ostringstream line;
  line << std::fixed << std::setprecision(10) << "Swaption " << number
       << ": [SwaptionPrice: " << sums[0] / trials
       << " StdError: " << (variance >= 0 ? std::sqrt(variance) / std::sqrt(trials) : -NAN)
       << "] \n";
  return line.str();
}

}  // namespace

void swaptions(const apps::Program& program, Runtime& runtime, const Portfolio& portfolio) {
  if (portfolio.swaptions < 1 || portfolio.trials < 1)
    throw UsageError("-ns and -sm must be 1 or more");
  if (runtime.rank() == 0) {
    std::cout << "PARSEC Benchmark Suite\nNumber of Simulations: " << portfolio.trials
              << ",  Number of threads: " << portfolio.threads
              << " Number of swaptions: " << portfolio.swaptions << '\n'
              << std::flush;
  }
  Generator generator(portfolio.seed);
  const auto first_stream = static_cast<std::int64_t>(generator.pick(modulus));
  const std::int64_t trials = (portfolio.trials + 15LL) / 16 * 16;
  const std::int64_t at_once = std::clamp<std::int64_t>((1LL << 28) / trials, 1, 128);
  const auto show = program.meter("swaptions");
  std::string report;
  for (std::int64_t number = 0; number < portfolio.swaptions;) {
    std::vector<std::optional<Future<Sums>>> results;
    {
      // Once it is dropped, it need not be stored, however many trials there are.
      const Array<std::uint32_t, 1> jumps = jumps_to_trials(runtime, trials);
      for (std::int64_t i = number;
           i < std::min<std::int64_t>(number + at_once, portfolio.swaptions); ++i) {
        const Swaption swaption{5 + 0.25 * generator.pick(60), 0.1 + 0.1 * generator.pick(49),
                                static_cast<std::uint32_t>((first_stream + i) % modulus)};
        results.emplace_back();
        if (swaption.stream != 0) results.back() = run_trials(jumps, swaption);
      }
    }
    for (const auto& result : results) {
      const std::string line =
          line_of(number++, result ? result->get() : Sums{NAN, NAN}, portfolio.trials);
      if (runtime.rank() == 0) report += line;
    }
    show(static_cast<double>(number) / portfolio.swaptions);
  }
  std::cerr << report;
}

}  // namespace spillway::parsec
