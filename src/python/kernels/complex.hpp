#pragma once

// NumPy's functions of complex numbers. Only kernels that have such numbers include it.

#include "python/kernels/prelude.hpp"

#ifndef SPILLWAY_LAUNCHER
#ifdef __CUDACC_RTC__
#include <cuda/std/complex>
#else
#include <complex>
#endif

namespace spillway::detail::jit::np {

template <class To>
inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<Complex<T>> = true;

template <class To, Number From>
  requires is_complex<To>
constexpr To cast(From a) {
  return {cast<decltype(To::re)>(a), 0};
}

template <class To, class T>
constexpr To cast(Complex<T> a) {
  if constexpr (is_complex<To>) {
    return {cast<decltype(To::re)>(a.re), cast<decltype(To::re)>(a.im)};
  } else if constexpr (std::is_same_v<To, bool>) {
    return a.re != 0 || a.im != 0;
  } else {
    return cast<To>(a.re);
  }
}

template <class T>
constexpr Complex<T> add(Complex<T> a, Complex<T> b) {
  return {a.re + b.re, a.im + b.im};
}
template <class T>
constexpr Complex<T> subtract(Complex<T> a, Complex<T> b) {
  return {a.re - b.re, a.im - b.im};
}
template <class T>
constexpr Complex<T> multiply(Complex<T> a, Complex<T> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
template <class T>
constexpr Complex<T> negative(Complex<T> a) {
  return {-a.re, -a.im};
}

/// Smith's method, which does not square the divisor.
template <class T>
Complex<T> divide(Complex<T> a, Complex<T> b) {
  if (b.re == 0 && b.im == 0) return {a.re / fabs(b.re), a.im / fabs(b.im)};
  if (fabs(b.re) < fabs(b.im)) {
    a = {a.im, -a.re};
    b = {b.im, -b.re};
  }
  const T ratio = b.im / b.re;
  const T scale = 1 / (b.re + b.im * ratio);
  return {(a.re + a.im * ratio) * scale, (a.im - a.re * ratio) * scale};
}

template <class T>
T absolute(Complex<T> a) {
  return hypot(a.re, a.im);
}
template <class T>
constexpr bool equal(Complex<T> a, Complex<T> b) {
  return a.re == b.re && a.im == b.im;
}
template <class T>
constexpr bool isnan(Complex<T> a) {
  return np::isnan(a.re) || np::isnan(a.im);
}
template <class T>
bool isinf(Complex<T> a) {
  return np::isinf(a.re) || np::isinf(a.im);
}
template <class T>
bool isfinite(Complex<T> a) {
  return np::isfinite(a.re) && np::isfinite(a.im);
}

// The standard library has the rest. It computes in double precision, which keeps floats accurate.
template <class T>
std::complex<double> standard(Complex<T> a) {
  return {a.re, a.im};
}
template <class To>
To own(const std::complex<double>& a) {
  return cast<To>(Complex<double>{a.real(), a.imag()});
}

// The formulas of libcu++ for the next six cancel. These are Kahan's (1987).

template <class T>
Complex<T> tanh(Complex<T> a) {
  const double x = a.re;
  const double y = a.im;
  if (fabs(x) > 22) {
    const double rest = np::isfinite(y) ? 4 * sin(y) * cos(y) * exp(-2 * fabs(x)) : 0;
    return cast<Complex<T>>(Complex<double>{copysign(1.0, x), rest});
  }
  const double t = ::tan(y);
  const double s = sinh(x);
  const double b = 1 + t * t;
  const double below = 1 + b * s * s;
  return cast<Complex<T>>(Complex<double>{b * sqrt(1 + s * s) * s / below, t / below});
}

template <class T>
Complex<T> tan(Complex<T> a) {
  const Complex<T> turned = np::tanh(Complex<T>{-a.im, a.re});
  return {turned.im, -turned.re};
}

template <class T>
Complex<T> asin(Complex<T> a) {
  if (!np::isfinite(a)) return own<Complex<T>>(std::asin(standard(a)));
  const auto p = std::sqrt(std::complex<double>(1.0 - a.re, -a.im));
  const auto q = std::sqrt(std::complex<double>(1.0 + a.re, a.im));
  return own<Complex<T>>({atan2(double{a.re}, p.real() * q.real() - p.imag() * q.imag()),
                          ::asinh(p.real() * q.imag() - p.imag() * q.real())});
}

template <class T>
Complex<T> asinh(Complex<T> a) {
  const Complex<T> turned = np::asin(Complex<T>{-a.im, a.re});
  return {turned.im, -turned.re};
}

template <class T>
Complex<T> acosh(Complex<T> a) {
  if (!np::isfinite(a)) return own<Complex<T>>(std::acosh(standard(a)));
  const auto p = std::sqrt(std::complex<double>(a.re - 1.0, a.im));
  const auto q = std::sqrt(std::complex<double>(a.re + 1.0, a.im));
  return own<Complex<T>>(
      {::asinh(p.real() * q.real() + p.imag() * q.imag()), 2 * atan2(p.imag(), q.real())});
}

template <class T>
Complex<T> acos(Complex<T> a) {
  const Complex<T> turned = np::acosh(a);
  return {fabs(turned.im), copysign(turned.re, -a.im)};
}

template <class T>
Complex<T> power(Complex<T> a, Complex<T> b) {
  if (b.re == 0 && b.im == 0) return {1, 0};
  if (a.re == 0 && a.im == 0 && b.re > 0) return {0, 0};
  return own<Complex<T>>(std::pow(standard(a), standard(b)));
}

}  // namespace spillway::detail::jit::np
#endif
