#pragma once

// What a survey of the flow tells.

#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "spillway/future.hpp"
#include "weno/case/case.hpp"
#include "weno/numerics/survey.hpp"
#include "weno/solver/fields.hpp"

namespace spillway::weno {

template <int N>
struct Solids;

/// Over the volume of the gas.
struct Means {
  double mass = 0;
  double energy = 0;
  double kinetic = 0;
  double enstrophy = 0;
  double flow = 0;                             ///< The momentum along the axis of the mass flow.
  std::vector<std::array<double, 7>> loads{};  ///< On each body. These are no means.
};

/// The words of the `Totals`, then those of each body's `Loads`, and then each rank's `Health`.
using SurveyWords = std::vector<Word>;

class Readings {
 public:
  Readings(SurveyWords words, const Physics& physics);

  /// The first cell whose density or pressure is not a positive number, counting along x first.
  /// If there is none, the first beside a face that gives such a state.
  [[nodiscard]] std::optional<std::int64_t> broken_cell() const {
    if (health_.key < Health::broken) return std::nullopt;
    return static_cast<std::int64_t>(~health_.key & ~(Health::beyond | Health::body));
  }

  [[nodiscard]] bool blames_a_face() const { return (~health_.key & Health::beyond) != 0; }
  [[nodiscard]] bool blames_a_body() const { return (~health_.key & Health::body) != 0; }

  /// The CFL number of a time step of 1.
  [[nodiscard]] double rate() const { return __builtin_bit_cast(double, health_.key); }

  [[nodiscard]] double mach() const {
    return std::sqrt(__builtin_bit_cast(double, health_.mach_squared));
  }

  /// If the survey has added up. `weight` is that of all the cells of gas.
  [[nodiscard]] Means means(double weight) const;

 private:
  SurveyWords words_;
  std::size_t bodies_;
  Health health_;
};

struct SurveyOrder {
  double time;
  double
      until;  ///< What the faces, the force and the sources bring in then limits the time step too.
  bool adds_up;
};

/// Whether a survey marks the cells round which the central flux gives way to WENO.
[[nodiscard]] bool has_sensor(const Physics& physics);

/// Records a survey. With a sensor, it puts the marks for the next step into `rough`.
template <class T, int N>
[[nodiscard]] Future<SurveyWords> survey_of(const Runtime& runtime, const Fields<T, N>& q,
                                            const Solids<N>& solids,
                                            const std::shared_ptr<const Physics>& physics,
                                            const SurveyOrder& order,
                                            Array<std::uint8_t, N>& rough);

}  // namespace spillway::weno
