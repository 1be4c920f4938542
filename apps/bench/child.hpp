#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bench/bench.hpp"

namespace spillway::bench {

struct ChildRun {
  double seconds = 0;
  std::uint64_t peak_resident_bytes = 0;  ///< Never less than this process's own peak.
};

/// Keeps the environment for children as it is before MPI adds to it.
void remember_environment();

/// Runs a command and throws Error if it fails, or Skip if there is no such program. With
/// `errors`, its standard error goes to that file.
ChildRun run_child(std::vector<std::string> command, const std::string& errors = {});

/// Runs `spillway-<name>` from this program's folder, with the benchmark's device and threads.
ChildRun run_program(const Bench& bench, const std::string& name,
                     std::vector<std::string> arguments, const std::string& errors = {});

}  // namespace spillway::bench
