#pragma once

#include <cstdint>

namespace spillway::bench {

/// Gcell/s of a periodic FP64 heat loop written by hand: threaded, blocked for cache, vectorised.
[[nodiscard]] double plain_heat_rate(std::int64_t side, int steps, double alpha, int threads);

}  // namespace spillway::bench
