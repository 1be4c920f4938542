#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spillway/size.hpp"

namespace spillway {

enum class DeviceKind : std::uint8_t { automatic, cuda, cpu };
enum class Transport : std::uint8_t { automatic, nccl, mpi };
/// `automatic` fuses steps where that pays, and `on` wherever it can.
enum class Fuse : std::uint8_t { automatic, on, off };
/// A lone rank can stand in for one of many, as its own neighbour across periodic faces. With `rim`
/// it computes what such a rank would, and with `ghosts` it also sends itself what that would get.
enum class StandIn : std::uint8_t { off, rim, ghosts };
enum class LogLevel : std::uint8_t { quiet, warning, info, debug };

/// How a Runtime uses the machine. A field left empty comes from the environment
/// (`device_memory` from `SPILLWAY_DEVICE_MEMORY`), or else from what the machine has.
/// None of them changes a result, except that a CPU and a GPU may round differently.
struct Options {
  std::optional<DeviceKind> device;
  std::optional<int> threads;
  std::optional<Budget> device_memory;
  std::optional<Budget> host_memory;
  std::optional<std::filesystem::path> scratch;
  std::optional<Transport> transport;
  std::optional<std::filesystem::path> report;
  std::optional<bool> force;
  std::optional<LogLevel> log;
  std::optional<bool> check_bounds;
  /// Each rank's part of the cells, in proportion; a shorter list repeats. By default, boxes follow
  /// the ranks' memory and their measured speed.
  std::optional<std::vector<double>> weights;
  /// A rank that is silent for so many seconds is named, and the job ended by `MPI_Abort`.
  /// By default, and with 0, ranks wait for ever.
  std::optional<double> timeout;
  /// Bytes a second from one rank to the others. It steers the length of passes.
  std::optional<std::uint64_t> network;

  // For tuning and testing.
  std::optional<bool> staging;
  std::optional<std::int64_t> tile_planes;
  std::optional<int> pass_launches;
  std::optional<std::uint64_t> shuffle;
  std::optional<std::uint64_t> slow_link;

  /// Where a timeline of the run goes: a page if the name ends in `.html`, and else JSON.
  std::optional<std::filesystem::path> trace;
  /// The name of a launch, or `all`, whose kernels' blocks the trace is to show.
  std::optional<std::string> trace_blocks;

  /// Whether repeated steps of a stencil share a kernel.
  std::optional<Fuse> fuse;

  /// For tuning and testing: the axis, 0 or 1, that passes stream along wherever they can.
  std::optional<int> stream_axis;
  std::optional<StandIn> stand_in;

  /// Lets a process run as a world of its own although its launcher has started others too.
  std::optional<bool> alone;

  /// One field as a command-line flag.
  struct Flag {
    std::string_view name;   ///< `device-memory`
    std::string_view value;  ///< `SIZE`; empty for a switch
    std::string_view help;
    bool advanced;
  };

  /// Every flag, for a program that has its own parser.
  [[nodiscard]] static std::span<const Flag> flags();

  /// Sets the field of the flag `name` from text. Throws UsageError.
  void set(std::string_view name, std::string_view value);

  /// Reads the flags that it knows (`--threads 4`, `--threads=4`) and removes them from `argv`.
  void take_flags(int& argc, char** argv);

  /// These options, with the empty fields filled from `SPILLWAY_*` variables.
  [[nodiscard]] Options with_environment() const;
};

}  // namespace spillway
