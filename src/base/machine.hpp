#pragma once

// What the operating system lets this process use.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

namespace spillway::detail {

[[nodiscard]] std::string host_name();

/// Of the operating system's pages.
[[nodiscard]] std::size_t memory_page_bytes();

struct Allowance {
  std::uint64_t memory = 0;     ///< What can still be taken without being killed.
  std::optional<double> cores;  ///< A quota of processor time.
};

/// The least that the machine and the control groups above this process allow, in version 1 or 2.
/// `root` is where `proc` and `sys` stand.
[[nodiscard]] Allowance read_allowance(const std::filesystem::path& root = "/");

/// A process among all those that its launcher has started on this node.
struct NodePlace {
  int rank = 0;
  int ranks = 1;
};

/// How many processes a launcher has started in all, and the variable that says so.
struct Launched {
  int count = 1;
  std::string variable;
};

/// The innermost launcher counts: an mpirun may itself run under srun.
[[nodiscard]] std::optional<Launched> launched_processes(
    const std::function<const char*(const char*)>& variable);

/// From the variables of Open MPI, MPICH or srun.
[[nodiscard]] std::optional<NodePlace> launcher_place(
    const std::function<const char*(const char*)>& variable);

}  // namespace spillway::detail
