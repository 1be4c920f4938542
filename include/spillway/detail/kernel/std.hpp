#pragma once

// The part of the standard library that code on a device may use. NVRTC has no standard library, so
// there `std` stands for libcu++, within Spillway's namespace alone.

#ifdef __CUDACC_RTC__
#include <cuda/std/array>
#include <cuda/std/bit>
#include <cuda/std/concepts>
#include <cuda/std/cstddef>
#include <cuda/std/cstdint>
#include <cuda/std/cstring>
#include <cuda/std/limits>
#include <cuda/std/span>
#include <cuda/std/tuple>
#include <cuda/std/type_traits>
#include <cuda/std/utility>

namespace spillway {
namespace std = ::cuda::std;
}
#else
#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#endif

namespace spillway::detail {

// libcu++ has no <algorithm>.

template <class T, class... Rest>
constexpr T least_of(T first, Rest... rest) {
  ((first = rest < first ? rest : first), ...);
  return first;
}

template <class T, class... Rest>
constexpr T most_of(T first, Rest... rest) {
  ((first = first < rest ? rest : first), ...);
  return first;
}

}  // namespace spillway::detail
