#pragma once

// What `spillway-trace` does. None of it is collective or needs MPI. A trace is a file that
// `Options::trace` or `record_trace` has written, or the folder of parts that a killed run has
// left. Failures are FileErrors. An earlier trace or page is replaced without `replace`.

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace spillway {

enum class SummaryStyle : std::uint8_t { words, json };

/// The findings, where the devices' time went, and the kernels.
[[nodiscard]] std::string summarize_trace(const std::filesystem::path& trace, SummaryStyle style);

/// Writes a page that needs nothing else, if `output` ends in `.html`. Under any other name it
/// joins a folder of parts into one trace.
void convert_trace(const std::filesystem::path& trace, const std::filesystem::path& output,
                   bool replace = false);

struct Recorded {
  int status = 0;         ///< The program's, or 128 plus the signal that ended it.
  bool is_empty = false;  ///< No process has used CUDA, so nothing was written.
};

/// Runs any CUDA program with `injection`, which is `libspillway-record.so`. Under a launcher, the
/// last rank to end writes the trace of all.
[[nodiscard]] Recorded record_trace(const std::vector<std::string>& command,
                                    const std::filesystem::path& injection,
                                    const std::filesystem::path& output, bool replace = false);

}  // namespace spillway
