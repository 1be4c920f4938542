#pragma once

// For programs that run with or without mpirun. Call these before MPI starts.

#include <string>
#include <vector>

namespace spillway {

/// True if mpirun or another of MPI's launchers has started this process.
[[nodiscard]] bool launcher_is_present();

/// A process that no launcher started has nobody to talk to. This tells Open MPI so, which then
/// starts sooner and more surely. Returns the names of the variables that it has set.
std::vector<std::string> prepare_lone_start();

}  // namespace spillway
