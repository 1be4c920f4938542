#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

namespace spillway {

/// The type of an array's cells, as files describe it.
struct Element {
  enum class Kind : std::uint8_t {
    boolean,
    signed_integer,
    unsigned_integer,
    real,
    complex,
    bytes
  };

  Kind kind = Kind::bytes;
  std::size_t size = 0;

  /// As numpy names it: `float64`, `uint8`; `void288` for a struct of 36 bytes.
  [[nodiscard]] std::string name() const;

  friend bool operator==(const Element&, const Element&) = default;
};

/// Any type that is not a number is stored as plain bytes.
template <class T>
inline constexpr Element element_of = [] {
  using Kind = Element::Kind;
  Kind kind = Kind::bytes;
  if (std::is_integral_v<T>) {
    kind = std::is_signed_v<T> ? Kind::signed_integer : Kind::unsigned_integer;
  }
  if (std::is_same_v<T, bool>) kind = Kind::boolean;
  if (std::is_same_v<T, float> || std::is_same_v<T, double>) kind = Kind::real;
  if (std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>) {
    kind = Kind::complex;
  }
  return Element{kind, sizeof(T)};
}();

/// A cell as so many numbers: those of a `std::array`, or else the cell itself.
struct Numbers {
  Element element;
  std::size_t count = 1;
};

template <class T>
inline constexpr Numbers numbers_of{element_of<T>};
template <class T, std::size_t Count>
inline constexpr Numbers numbers_of<std::array<T, Count>>{element_of<T>, Count};

}  // namespace spillway
