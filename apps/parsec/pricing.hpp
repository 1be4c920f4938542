#pragma once

#include <cstdint>

#include "spillway/worker.hpp"

namespace spillway::parsec {

/// A European option.
struct alignas(8) Option {
  float spot;
  float strike;
  float rate;
  float volatility;
  float years;
  float sign;  ///< 1 for a call, and -1 for a put.
};

/// Black and Scholes's prices, with the same bits on either device.
void price(const Worker& worker, const Option* options, std::int64_t count, float* prices);

}  // namespace spillway::parsec
