#pragma once

#include <cstdint>
#include <string>

#include "common/program.hpp"

namespace spillway::parsec {

void blackscholes(const apps::Program& program, Runtime& runtime, const std::string& input,
                  const std::string& output);

struct Stream {
  std::int64_t least_centres = 0;
  std::int64_t most_centres = 0;
  std::int64_t dimensions = 0;
  std::int64_t points = 0;  ///< To be made up. If 0, they are read from `input`.
  std::int64_t chunk = 0;
  std::int64_t kept_centres = 0;
  std::string input{};
  std::string output{};
};

void streamcluster(const apps::Program& program, Runtime& runtime, const Stream& stream);

struct Portfolio {
  std::int32_t swaptions = 1;
  std::int32_t trials = 102400;  ///< Of each.
  std::int32_t threads = 1;
  std::int32_t seed = 1979;
};

void swaptions(const apps::Program& program, Runtime& runtime, const Portfolio& portfolio);

/// `output` may be empty.
void fluidanimate(const apps::Program& program, Runtime& runtime, std::int64_t frames,
                  const std::string& input, const std::string& output);

/// Writes an input for fluidanimate.
void make_fluid(const apps::Program& program, Runtime& runtime, std::int64_t particles,
                const std::string& output);

}  // namespace spillway::parsec
