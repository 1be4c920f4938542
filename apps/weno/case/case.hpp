#pragma once

// A flow problem, checked and with every default filled in. docs/weno.md describes its file.

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "weno/numerics/faces.hpp"
#include "weno/numerics/reconstruction.hpp"

namespace spillway::weno {

struct Scheme {
  int order = 5;
  Weights weights = Weights::z;
  double cfl = 0.5;
  bool positivity = true;
  bool single_precision = false;

  [[nodiscard]] int reach() const { return (order + 1) / 2; }
};

/// What the stages need to know. Recorded launches share it.
struct Physics {
  Grid grid;
  Gas gas;
  Scheme scheme;
  std::vector<Instruction> code;  ///< Of all the case's expressions.
  std::vector<FaceRule> rules;    ///< Empty if every axis is periodic.
  FaceIndex faces{};
  std::optional<std::array<Expression, 3>> force;
};

struct InputFile {
  std::filesystem::path path;
  std::string dataset;
  std::string origin;  ///< Where the case names it, to start a message.
};

struct InitialField {
  Expression expression;
  std::optional<InputFile> file{};
};

struct Initial {
  std::optional<InputFile> snapshot;
  Pair pair = Pair::density_pressure;
  InitialField first;
  InitialField second;
  std::array<InitialField, 3> velocity;
  std::string origin;
};

/// The files that a flow starts from.
[[nodiscard]] std::vector<InputFile> files_of(const Initial& initial);

struct Timing {
  std::optional<double> start;  ///< By default the snapshot's time, or 0.
  std::optional<double> end;
  std::optional<double> dt;
  std::optional<std::int64_t> steps;
  std::int64_t refresh = 1;  ///< Steps that share one choice of time step.
  std::string origin;
};

struct Picture {
  enum class Field : std::uint8_t { density, pressure, schlieren, vorticity };
  static constexpr std::array names{"density", "pressure", "schlieren", "vorticity"};

  Field field = Field::density;
  int axis = 2;  ///< Across the slice.
  std::int64_t index = 0;
  std::optional<std::array<double, 2>> range{};
};

struct Output {
  std::vector<double> times;  ///< Of snapshots, rising.
  std::optional<double> interval;
  std::int64_t history = 1;  ///< Steps between rows.
  std::optional<Picture> picture;
};

struct Case {
  Physics physics;
  Initial initial;
  Timing time;
  Output output;
  std::string boundary_origin;
  std::string resolved;  ///< As YAML that gives the same case.
  /// A sorted line for each value but those of the end and the output. Checkpoints hold this text.
  std::string identity;
};

/// `overrides` are `key.key=value`. Throws FileError if the file cannot be read, and UsageError,
/// naming the line, for anything wrong in it.
[[nodiscard]] Case read_case(const std::filesystem::path& path,
                             const std::vector<std::string>& overrides = {});

/// The same for a case in memory. `path` is for messages, and for finding the files that it names.
[[nodiscard]] Case parse_case(const std::string& text, const std::filesystem::path& path,
                              const std::vector<std::string>& overrides = {});

}  // namespace spillway::weno
