#pragma once

// What `record_trace` and the library that it injects agree on.

#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <string>

#include "base/recorder.hpp"

namespace spillway::detail::trace {

/// The variable that names the folder of parts.
inline constexpr const char* parts_variable = "SPILLWAY_RECORD_PARTS";

inline const char* first_variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name)) return value;
  }
  return "";
}

/// A process's place as its launcher tells it, without MPI.
struct Seat {
  int rank = 0;
  int ranks = 1;

  static Seat of_this_process() {
    // A batch script has SLURM_PROCID too, but only a step has the number of its tasks.
    for (const auto& [rank, ranks] : {std::pair{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                      {"PMI_RANK", "PMI_SIZE"},
                                      {"RANK", "WORLD_SIZE"},
                                      {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}) {
      const auto number = [](const char* name) {
        return static_cast<int>(std::strtol(first_variable({name}), nullptr, 10) % (1 << 21));
      };
      const Seat seat{number(rank), number(ranks)};
      if (seat.rank >= 0 && seat.rank < seat.ranks) return seat;
    }
    return {};
  }
};

/// Starts a part under the process's rank, or a higher number if another process has had that.
/// The first process to ask sets the trace's time 0, which the others find by the system clock.
inline std::unique_ptr<Recorder> start_part(const std::filesystem::path& parts) {
  const Seat seat = Seat::of_this_process();
  int number = seat.rank;
  while (symlink(".", (parts / (std::to_string(number) + ".taken")).c_str()) != 0 &&
         errno == EEXIST) {
    number += seat.ranks;
  }
  const auto system_now = [] {
    return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  };
  std::error_code error;
  std::filesystem::create_symlink(std::to_string(system_now()), parts / "origin", error);
  const std::int64_t origin =
      std::strtoll(std::filesystem::read_symlink(parts / "origin", error).c_str(), nullptr, 10);
  const std::int64_t passed = origin > 0 ? system_now() - origin : 0;
  return std::make_unique<Recorder>(
      Recorder::Setup{parts, number, seat.ranks, Recorder::now() - passed, "thread"});
}

}  // namespace spillway::detail::trace
