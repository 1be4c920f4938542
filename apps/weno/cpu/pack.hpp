#pragma once

// A vector register of numbers, as wide as this file's compiler flags allow. Every operation rounds
// as the scalar one does, so results do not depend on the width or on a cell's lane.

#include <cstring>
#include <type_traits>

#include "weno/numerics/scalar.hpp"

#if defined(__AVX2__)
#include <immintrin.h>
#endif

// NOLINTNEXTLINE(modernize-concat-nested-namespaces): the inner one is named by a macro.
namespace spillway::weno::cpu {
// Each build of this header has a namespace of its own, so the linker cannot mix them up.
inline namespace WENO_VECTORS {

#if defined(__AVX512F__)
inline constexpr int pack_bytes = 64;
#elif defined(__AVX2__)
inline constexpr int pack_bytes = 32;
#else
inline constexpr int pack_bytes = 16;
#endif

template <class T>
struct Pack {
  using Scalar = T;
  using Lanes [[gnu::vector_size(pack_bytes)]] = T;
  static constexpr int width = pack_bytes / sizeof(T);

  struct Mask {
    decltype(Lanes{} < Lanes{}) bits;

    WENO_INLINE friend Mask operator&&(const Mask& a, const Mask& b) { return {a.bits & b.bits}; }
    WENO_INLINE friend bool all(const Mask& mask) {
      auto every = mask.bits[0];
      WENO_UNROLL
      for (int i = 1; i < width; ++i) every &= mask.bits[i];
      return every != 0;
    }
  };

  Lanes lanes;

  Pack() = default;
  WENO_INLINE explicit Pack(double value) : lanes(static_cast<T>(value) - Lanes{}) {}

  WENO_INLINE static Pack of(const Lanes& lanes) {
    Pack pack;
    pack.lanes = lanes;
    return pack;
  }

  /// Lanes past `count` repeat the first, so that they hold a valid state too.
  WENO_INLINE static Pack load(const T* from, int count = width) {
    Pack pack;
    if (count >= width) {
      std::memcpy(&pack.lanes, from, pack_bytes);
    } else {
      pack = load_part(from, count);
    }
    return pack;
  }

  WENO_INLINE void store(T* to, int count = width) const {
    if (count >= width) {
      std::memcpy(to, &lanes, pack_bytes);
    } else {
      store_part(*this, to, count);
    }
  }

  WENO_INLINE friend Pack operator-(const Pack& a) { return of(-a.lanes); }
  WENO_INLINE friend Pack operator+(const Pack& a, const Pack& b) { return of(a.lanes + b.lanes); }
  WENO_INLINE friend Pack operator-(const Pack& a, const Pack& b) { return of(a.lanes - b.lanes); }
  WENO_INLINE friend Pack operator*(const Pack& a, const Pack& b) { return of(a.lanes * b.lanes); }
  WENO_INLINE friend Mask operator<(const Pack& a, const Pack& b) { return {a.lanes < b.lanes}; }
  WENO_INLINE friend Mask operator>(const Pack& a, const Pack& b) { return {a.lanes > b.lanes}; }

  WENO_INLINE friend Pack select(const Mask& mask, const Pack& yes, const Pack& no) {
    return of(mask.bits ? yes.lanes : no.lanes);
  }

  WENO_INLINE friend Pack abs(const Pack& a) {
    using Bits = decltype(Mask::bits);
    const auto sign = __builtin_bit_cast(Bits, Pack(-0.0).lanes);
    return of(__builtin_bit_cast(Lanes, __builtin_bit_cast(Bits, a.lanes) & ~sign));
  }

  WENO_INLINE friend Pack reciprocal(const Pack& a) { return of(T(1) / a.lanes); }

  WENO_INLINE friend Pack root(Pack a) {
    WENO_UNROLL
    for (int i = 0; i < width; ++i) a.lanes[i] = std::sqrt(a.lanes[i]);
    return a;
  }

  [[gnu::noinline]] friend Pack power(Pack a, T exponent) {
    for (int i = 0; i < width; ++i) a.lanes[i] = weno::power<T>(a.lanes[i], exponent);
    return a;
  }

  WENO_INLINE friend Pack fma(const Pack& a, const Pack& b, const Pack& c) {
    [[maybe_unused]] constexpr bool single = std::is_same_v<T, float>;
#if defined(__AVX512F__)
    if constexpr (single) return of(_mm512_fmadd_ps(a.lanes, b.lanes, c.lanes));
    if constexpr (!single) return of(_mm512_fmadd_pd(a.lanes, b.lanes, c.lanes));
#elif defined(__AVX2__)
    if constexpr (single) return of(_mm256_fmadd_ps(a.lanes, b.lanes, c.lanes));
    if constexpr (!single) return of(_mm256_fmadd_pd(a.lanes, b.lanes, c.lanes));
#else
    return fused(a, b, c);
#endif
  }

 private:
  [[gnu::noinline]] static Pack load_part(const T* from, int count) {
    Pack pack(from[0]);
    for (int i = 1; i < count; ++i) pack.lanes[i] = from[i];
    return pack;
  }

  [[gnu::noinline]] static void store_part(Pack pack, T* to, int count) {
    for (int i = 0; i < count; ++i) to[i] = pack.lanes[i];
  }

#if defined(__x86_64__)  // Each lane is a call to the C library there.
  [[gnu::noinline]]
#endif
  static Pack fused(Pack a, Pack b, Pack c) {
    for (int i = 0; i < width; ++i) a.lanes[i] = std::fma(a.lanes[i], b.lanes[i], c.lanes[i]);
    return a;
  }
};

}  // namespace WENO_VECTORS
}  // namespace spillway::weno::cpu
