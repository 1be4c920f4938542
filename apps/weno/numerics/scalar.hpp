#pragma once

// The numerics are written once, for a type `V` that is a float or a double on a GPU and a pack of
// them on a CPU. These are the operations that `V` has besides arithmetic.

#include <cmath>

#include "spillway/kernel.hpp"

#if SPILLWAY_CUDA_SOURCE
#define WENO_INLINE __host__ __device__ __forceinline__
#define WENO_UNROLL SPILLWAY_UNROLL
#elif defined(__SANITIZE_ADDRESS__)  // Instrumented straight-line code takes minutes to compile.
#define WENO_INLINE inline
#define WENO_UNROLL
#define WENO_LOOP
#else
#define WENO_INLINE inline
#define WENO_UNROLL _Pragma("GCC unroll 16")
#define WENO_LOOP [[gnu::noinline, gnu::flatten]]  // A CPU loop, with all that it calls inlined.
#endif

namespace spillway::weno {

template <class V>
struct ScalarOf {
  using type = typename V::Scalar;
};
template <>
struct ScalarOf<float> {
  using type = float;
};
template <>
struct ScalarOf<double> {
  using type = double;
};

using std::abs;
using std::fma;

template <class T>
WENO_INLINE T select(bool condition, T yes, T no) {
  return condition ? yes : no;
}

WENO_INLINE bool all(bool condition) { return condition; }

template <class V>
WENO_INLINE V larger(const V& a, const V& b) {
  return select(a > b, a, b);
}

template <class V>
WENO_INLINE V smaller(const V& a, const V& b) {
  return select(a < b, a, b);
}

/// Whether all the lanes of a warp take the same way through a function.
enum class Lanes : bool { apart, together };

/// Makes a GPU read shared memory again from here on. It would otherwise keep a whole stencil in
/// registers, and spill.
template <Lanes lanes>
WENO_INLINE void forget_loads() {
#ifdef __CUDA_ARCH__
  if constexpr (lanes == Lanes::together) __syncwarp();
#endif
}

// On a GPU these refine the hardware's 20-bit estimate to within an ulp or so. Correct rounding
// would take twice the instructions, and a branch that the scheduler cannot see across.

WENO_INLINE double reciprocal(double x) {
#ifdef __CUDA_ARCH__
  double estimate;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(x));
  const double error = fma(-x, estimate, 1.0);
  return fma(estimate, fma(error, error, error), estimate);
#else
  return 1 / x;
#endif
}

WENO_INLINE float reciprocal(float x) {
#ifdef __CUDA_ARCH__
  float estimate;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(x));
  return estimate;
#else
  return 1 / x;
#endif
}

/// The square root of a number above zero.
WENO_INLINE double root(double x) {
#ifdef __CUDA_ARCH__
  double inverse;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(x));
  const double estimate = x * inverse;
  const double error = fma(-estimate, inverse, 1.0);
  return fma(estimate * error, fma(error, 0.375, 0.5), estimate);
#else
  return std::sqrt(x);
#endif
}

WENO_INLINE float root(float x) {
#ifdef __CUDA_ARCH__
  float estimate;
  asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(x));
  return estimate;
#else
  return std::sqrt(x);
#endif
}

/// For a base above zero.
template <class T>
WENO_INLINE T power(T base, T exponent) {
  return std::exp(exponent * std::log(base));
}

}  // namespace spillway::weno
