#include "io/conversion.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

namespace spillway::detail {
namespace {

using Kind = Element::Kind;
using Routine = void (*)(std::byte*, std::size_t);

/// IEEE 754 binary16.
struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    using Limits = std::numeric_limits<double>;
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    double size = std::ldexp(fraction + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
    if (exponent == 31) size = fraction == 0 ? Limits::infinity() : Limits::quiet_NaN();
    return (bits >> 15) != 0 ? -size : size;
  }
  explicit operator float() const { return static_cast<float>(static_cast<double>(*this)); }
};

template <std::size_t Bytes>
void swap_numbers(std::byte* numbers, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    std::reverse(numbers + i * Bytes, numbers + (i + 1) * Bytes);
  }
}

/// From the end, so that no number is overwritten before it is read.
template <class From, class To>
void widen_numbers(std::byte* numbers, std::size_t count) {
  for (std::size_t i = count; i-- > 0;) {
    From narrow{};
    std::memcpy(&narrow, numbers + i * sizeof(From), sizeof(From));
    const auto wide = static_cast<To>(narrow);  // NOLINT(bugprone-signed-char-misuse): a number.
    std::memcpy(numbers + i * sizeof(To), &wide, sizeof(To));
  }
}

template <class Real>
void unpack_numbers(std::byte* numbers, std::size_t count, const Packing& packing) {
  for (std::size_t i = 0; i < count; ++i) {
    Real number{};
    std::memcpy(&number, numbers + i * sizeof(Real), sizeof(Real));
    number = static_cast<Real>(packing.value_of(number));
    std::memcpy(numbers + i * sizeof(Real), &number, sizeof(Real));
  }
}

template <class From, class... Targets>
Routine widening_to(const Element& to) {
  Routine found = nullptr;
  ((found = element_of<Targets> == to ? &widen_numbers<From, Targets> : found), ...);
  return found;
}

Routine widening(const Element& from, const Element& to) {
  using std::int16_t, std::int32_t, std::int64_t, std::int8_t;
  using std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;
  if (from == element_of<bool> && to.size == 1) return widening_to<uint8_t, uint8_t, int8_t>(to);
  if (from == element_of<uint8_t> || from == element_of<bool>) {
    return widening_to<uint8_t, uint16_t, uint32_t, uint64_t, int16_t, int32_t, int64_t, float,
                       double>(to);
  }
  if (from == element_of<uint16_t>) {
    return widening_to<uint16_t, uint32_t, uint64_t, int32_t, int64_t, float, double>(to);
  }
  if (from == element_of<uint32_t>) return widening_to<uint32_t, uint64_t, int64_t, double>(to);
  if (from == element_of<uint64_t>) return widening_to<uint64_t, double>(to);
  if (from == element_of<int8_t>) {
    return widening_to<int8_t, int16_t, int32_t, int64_t, float, double>(to);
  }
  if (from == element_of<int16_t>) return widening_to<int16_t, int32_t, int64_t, float, double>(to);
  if (from == element_of<int32_t>) return widening_to<int32_t, int64_t, double>(to);
  if (from == element_of<int64_t>) return widening_to<int64_t, double>(to);
  if (from == Element{Kind::real, 2}) return widening_to<Half, float, double>(to);
  if (from == element_of<float>) return widening_to<float, double>(to);
  if (from == Element{Kind::complex, 8} && to == Element{Kind::complex, 16}) {
    return &widen_numbers<float, double>;
  }
  return nullptr;
}

}  // namespace

bool is_supported(const Element& element) {
  const std::size_t size = element.size;
  switch (element.kind) {
    case Kind::boolean: return size == 1;
    case Kind::signed_integer:
    case Kind::unsigned_integer: return size == 1 || size == 2 || size == 4 || size == 8;
    case Kind::real: return size == 2 || size == 4 || size == 8;
    case Kind::complex: return size == 8 || size == 16;
    case Kind::bytes: break;
  }
  return size > 0;
}

std::optional<Conversion> Conversion::between(const Element& from, bool swap_bytes,
                                              const Element& to) {
  Conversion conversion(from.size);
  conversion.to_bytes_ = to.size;
  conversion.numbers_per_cell_ = from.kind == Kind::complex ? 2 : 1;
  if (from != to) {
    conversion.widen_ = widening(from, to);
    if (conversion.widen_ == nullptr) return std::nullopt;
  }
  if (swap_bytes && from.kind != Kind::bytes) {
    const std::size_t number_bytes = from.size / conversion.numbers_per_cell_;
    if (number_bytes == 2) conversion.swap_ = &swap_numbers<2>;
    if (number_bytes == 4) conversion.swap_ = &swap_numbers<4>;
    if (number_bytes == 8) conversion.swap_ = &swap_numbers<8>;
  }
  return conversion;
}

Conversion Conversion::unpacking(const Packing& packing) const {
  Conversion further = *this;
  further.unpack_ = to_bytes_ == sizeof(float) ? &unpack_numbers<float> : &unpack_numbers<double>;
  further.packing_ = packing;
  return further;
}

Conversion Conversion::times(std::size_t count) const {
  Conversion several = *this;
  several.from_bytes_ *= count;
  several.to_bytes_ *= count;
  several.numbers_per_cell_ *= count;
  return several;
}

void Conversion::apply(std::byte* cells, std::size_t count) const {
  if (swap_ != nullptr) swap_(cells, count * numbers_per_cell_);
  if (widen_ != nullptr) widen_(cells, count * numbers_per_cell_);
  if (unpack_ != nullptr) unpack_(cells, count * numbers_per_cell_, packing_);
}

}  // namespace spillway::detail
