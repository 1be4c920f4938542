#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>

#include "spillway/error.hpp"

namespace spillway {

/// What a kernel reads beyond a face of an array, shown left of `a b c d`.
enum class Edge : std::uint8_t {
  periodic,   ///< `c d | a b c d`
  clamp,      ///< `a a | a b c d`
  mirror,     ///< `c b | a b c d`, numpy's `reflect`
  symmetric,  ///< `b a | a b c d`
};

inline constexpr Edge periodic = Edge::periodic;
inline constexpr Edge clamp = Edge::clamp;
inline constexpr Edge mirror = Edge::mirror;
inline constexpr Edge symmetric = Edge::symmetric;

template <class T>
struct Constant {
  T value;
};

/// An edge beyond which every cell holds `value`. Where two such edges meet, the later axis wins.
template <class T>
constexpr Constant<T> constant(const T& value) {
  return {value};
}

/// The value type of edges that have no constant face.
struct NoConstants {};

// NOLINTBEGIN(google-explicit-constructor): `periodic` and `constant(0)` stand for faces and edges.

/// The rule of one face of an array of `T`.
template <class T>
struct Face {
  Face() = default;
  Face(Edge rule) : edge(rule) {}
  template <class Value>
  Face(const Constant<Value>& constant) {
    static_assert(!std::is_same_v<T, NoConstants>,
                  "Edges with a constant name the cell's type: Edges<double>.");
    value = static_cast<T>(constant.value);
  }

  std::optional<Edge> edge;  ///< Empty for a constant.
  T value{};
};

/// A rule for each face: `Edges<double>(periodic).set(1, mirror, constant(0))`. `Edges<>` takes no
/// constants, and kernels then need not look for them.
template <class T = NoConstants>
class Edges {
 public:
  Edges(Edge all) : Edges(Face<T>(all)) {}
  template <class Value>
  Edges(const Constant<Value>& all) : Edges(Face<T>(all)) {}
  Edges(const Face<T>& all) { faces_.fill({all, all}); }

  /// The same rules as `Edges<>` with room for constants.
  template <std::same_as<NoConstants> None>
  Edges(const Edges<None>& rules) {
    for (int axis = 0; axis < 3; ++axis) {
      for (int side = 0; side < 2; ++side) faces_[axis][side].edge = rules.face(axis, side).edge;
    }
  }

  Edges& set(int axis, const Face<T>& both) { return set(axis, both, both); }

  Edges& set(int axis, const Face<T>& low, const Face<T>& high) {
    if (axis < 0 || axis > 2) throw UsageError("there is no axis " + std::to_string(axis));
    if ((low.edge == periodic) != (high.edge == periodic)) {
      throw UsageError("axis " + std::to_string(axis) +
                       " must be periodic on both faces or on neither");
    }
    faces_[axis] = {low, high};
    return *this;
  }

  /// `side` is 0 for the low face and 1 for the high one.
  [[nodiscard]] const Face<T>& face(int axis, int side) const { return faces_[axis][side]; }

 private:
  std::array<std::array<Face<T>, 2>, 3> faces_;
};

// NOLINTEND(google-explicit-constructor)

}  // namespace spillway
