#pragma once

// A trace in memory. Times are microseconds from the run's beginning.

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/recorder.hpp"

namespace spillway::detail::trace {

inline constexpr double microsecond = 1e-6;

/// An event's details. Asking for one that is missing or of the other type gives 0 or "".
struct Args {
  std::map<std::string, std::variant<double, std::string>, std::less<>> values;

  [[nodiscard]] double number(std::string_view key) const { return get<double>(key); }
  [[nodiscard]] std::string text(std::string_view key) const { return get<std::string>(key); }
  [[nodiscard]] bool has(std::string_view key) const { return values.contains(key); }
  friend bool operator<(const Args& a, const Args& b) { return a.values < b.values; }

 private:
  template <class T>
  [[nodiscard]] T get(std::string_view key) const {
    const auto found = values.find(key);
    const T* value = found != values.end() ? std::get_if<T>(&found->second) : nullptr;
    return value != nullptr ? *value : T{};
  }
};

/// What many spans have in common.
struct Label {
  SpanKind kind = SpanKind::host;
  std::string name;
  Args args;
};

struct Span {
  double start = 0;
  double duration = 0;
  double bytes = 0;
  std::uint32_t label = 0;

  [[nodiscard]] double end() const { return start + duration; }
};

struct Lane {
  std::string name;
  std::vector<Span> spans;  ///< By their starts; one that holds another comes before it.
};

/// The blocks of one kernel.
struct BlockTable {
  std::string launch;
  double threads = 0;
  double total = 0;                               ///< In the grid.
  std::vector<std::array<std::int64_t, 4>> rows;  ///< Multiprocessor, ns, ns, threads with work.
};

struct Rank {
  int number = 0;
  std::string name;
  std::string device;
  double multiprocessors = 0;  ///< 0 for the CPU device.
  double peak_bandwidth = 0;
  std::vector<Lane> lanes;
  std::vector<BlockTable> blocks;
};

struct Trace {
  std::string program;
  bool uses_library = true;
  bool blind = false;  ///< The GPU's work is missing.
  double length = 0;
  std::optional<std::string> failure;
  std::vector<std::string> notes;
  std::vector<Label> labels;
  std::vector<Rank> ranks;

  /// Calls `visit(span, label)`.
  template <class Visit>
  void each_span(const Rank& rank, const Visit& visit) const {
    for (const Lane& lane : rank.lanes) {
      for (const Span& span : lane.spans) visit(span, labels[span.label]);
    }
  }
};

/// Reads a file or a folder of parts. Throws FileError.
[[nodiscard]] Trace read_trace(const std::filesystem::path& path);

}  // namespace spillway::detail::trace
