#pragma once

// What the operating system lets this process use.

#include <bitset>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

namespace spillway::detail {

using CoreSet = std::bitset<1024>;

[[nodiscard]] std::string host_name();
[[nodiscard]] CoreSet allowed_cores();

/// `0-3,8`.
[[nodiscard]] std::string describe(const CoreSet& cores);

/// The reverse. It stops at anything that it does not understand.
[[nodiscard]] CoreSet parse_cores(const std::string& list);

/// Keeps the calling thread on `cores`, if the system lets it.
void bind_thread(const CoreSet& cores);

/// Where a PCI device is attached.
struct Locality {
  CoreSet cores;
  int memory_node = -1;
};

/// `address` is as `0000:3b:00.0`, in either case. `root` is where `sys` stands.
[[nodiscard]] Locality read_locality(const std::string& address,
                                     const std::filesystem::path& root = "/");

/// Asks that pages which are not yet touched come from `memory_node`, while it has any.
void prefer_memory_node(void* start, std::size_t bytes, int memory_node);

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

/// From the variables of Open MPI, MPICH or srun.
[[nodiscard]] std::optional<NodePlace> launcher_place(
    const std::function<const char*(const char*)>& variable);

}  // namespace spillway::detail
