#pragma once

// What a case asks to have written.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "weno/case/values.hpp"
#include "weno/numerics/picture_field.hpp"

namespace spillway::weno {

inline constexpr std::int64_t max_steps = 1'000'000'000'000;

/// With neither steps nor an interval, it is that of the snapshots.
struct Schedule {
  std::optional<std::int64_t> every{};
  std::optional<double> interval{};
  std::optional<double> start{};

  [[nodiscard]] bool follows_snapshots() const { return !every && !interval; }
};

struct Picture {
  using Field = PictureField;
  static constexpr std::array names{"density", "pressure", "schlieren", "vorticity", "temperature",
                                    "mach",    "u",        "v",         "w"};

  Field field = Field::density;
  int axis = 2;  ///< Across the slice.
  std::int64_t index = 0;
  std::optional<std::array<double, 2>> range{};
  bool framed = false;  ///< With a colour bar, axes and the time.
  std::string name{};   ///< Empty for `output.picture`.
  Schedule when{};
};

/// A probe, a line or a slice.
struct Cut {
  std::string name;
  Extent cells;
  Schedule when{};
};

struct Averaging {
  double start = 0;
  std::int64_t every = 0;
  std::array<bool, 3> over{};

  /// The axis that the device adds up along, or -1. The host does the others.
  int line_axis = -1;
};

struct Spectrum {
  std::string name;
  Extent cells;
  int axis;
  double start;
  std::int64_t every;
};

struct Output {
  std::vector<double> times{};  ///< Of snapshots, rising.
  std::optional<double> interval{};
  std::int64_t history = 1;  ///< Steps between rows.
  std::vector<Picture> pictures{};
  std::vector<Cut> probes{};  ///< They have one schedule.
  std::vector<Cut> lines{};
  std::vector<Cut> slices{};
  std::optional<Schedule> walls{};
  std::optional<Averaging> statistics{};
  std::vector<Spectrum> spectra{};
};

struct Physics;

/// Reads the case's `output`.
[[nodiscard]] Output read_output(const Section& root, Calculator& calculator,
                                 const Physics& physics);

}  // namespace spillway::weno
