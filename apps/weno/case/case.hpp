#pragma once

// A flow problem, checked and with every default filled in. docs/weno.md describes its file.

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weno/case/columns.hpp"
#include "weno/case/output.hpp"
#include "weno/numerics/reconstruction.hpp"
#include "weno/numerics/sensor.hpp"
#include "weno/numerics/sources.hpp"

namespace spillway::weno {

enum class Flux : std::uint8_t { weno, central, hybrid };

struct Scheme {
  Flux flux = Flux::weno;
  int order = 5;  ///< WENO of order 2 R - 1 and the central flux of order 2 R have the same reach.
  Weights weights = Weights::z;
  Sensor<double> sensor{};
  double cfl = 0.5;
  bool positivity = true;
  bool single_precision = false;

  [[nodiscard]] int reach() const { return (order + 1) / 2; }
};

/// The mean momentum along a periodic axis, which a uniform force is to hold.
struct MassFlow {
  int axis;
  double mean;
};

class Surface;

struct Body {
  std::string name;
  std::string origin;
  Expression shape{};  ///< Unless it has one of the next two.
  std::optional<CaseFile> field{};
  std::shared_ptr<const Surface> surface{};
};

/// What the stages need to know. Recorded launches share it.
struct Physics {
  Grid grid;
  /// The grid points into these.
  std::shared_ptr<const std::vector<Station>> stations = std::make_shared<std::vector<Station>>();
  Gas gas;
  Scheme scheme;
  std::vector<Instruction> code;  ///< Of all the case's expressions.
  /// Those of the faces, unless every axis is periodic, and then one for each body.
  std::vector<FaceRule> rules;
  std::vector<Body> bodies;
  FaceIndex faces{};
  std::optional<std::array<Expression, 3>> force;
  Sources sources;
  std::optional<MassFlow> mass_flow;

  /// With the host's copies of the tables.
  [[nodiscard]] Surroundings at(double time) const {
    return {grid,         faces,       force.value_or(std::array<Expression, 3>{}),
            rules.data(), code.data(), time};
  }
};

struct InitialField {
  Expression expression;
  std::optional<CaseFile> file{};
};

struct Initial {
  std::optional<CaseFile> snapshot;
  bool interpolates = false;  ///< The snapshot may be of another grid.
  Pair pair = Pair::density_pressure;
  InitialField first;
  InitialField second;
  std::array<InitialField, 3> velocity;
  std::optional<CaseFile> vectors;  ///< In place of the velocity's components.
  std::string origin;
};

/// The files that a flow starts from.
[[nodiscard]] std::vector<CaseFile> files_of(const Initial& initial);

/// The arrays that give the shapes of its bodies.
[[nodiscard]] std::vector<CaseFile> files_of(const std::vector<Body>& bodies);

struct Timing {
  std::optional<double> start;  ///< By default the snapshot's time, or 0.
  std::optional<double> end;
  std::optional<double> dt;
  std::optional<std::int64_t> steps;
  std::int64_t refresh = 1;  ///< Steps that share one choice of time step.
  std::string origin;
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
/// naming the line, for anything wrong in it. With a `runtime` it is collective, and the case
/// may have profiles and faces in `.npy` and HDF5 files.
[[nodiscard]] Case read_case(const std::filesystem::path& path,
                             const std::vector<std::string>& overrides = {},
                             Runtime* runtime = nullptr);

/// The same for a case in memory. `path` is for messages, and for finding the files that it names.
[[nodiscard]] Case parse_case(const std::string& text, const std::filesystem::path& path,
                              const std::vector<std::string>& overrides = {},
                              Runtime* runtime = nullptr);

}  // namespace spillway::weno
