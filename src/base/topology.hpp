#pragma once

// The node's cores and memory, and which of them are near a device, through hwloc.

#include <bitset>
#include <cstddef>
#include <filesystem>
#include <string>

namespace spillway::detail {

/// Cores by the operating system's numbers. It is plain bytes, so that ranks can send it.
using CoreSet = std::bitset<1024>;

[[nodiscard]] std::size_t online_cores();

/// Those that the calling thread may run on.
[[nodiscard]] CoreSet allowed_cores();

/// `0-3,8`.
[[nodiscard]] std::string describe(const CoreSet& cores);

/// The reverse. Empty if `list` is not of that form.
[[nodiscard]] CoreSet parse_cores(const std::string& list);

/// Keeps the calling thread on `cores`, if the system lets it.
void bind_thread(const CoreSet& cores);

/// The cores near the PCI device at `address`, such as `0000:3b:00.0` in either case; empty if the
/// system does not say. `root` is where `sys` stands.
[[nodiscard]] CoreSet cores_near(const std::string& address,
                                 const std::filesystem::path& root = "/");

/// Asks that pages which are not yet touched come from the memory of `cores`, while it has any.
void prefer_memory_near(const CoreSet& cores, void* start, std::size_t bytes);

}  // namespace spillway::detail
