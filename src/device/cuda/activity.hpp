#pragma once

// What a GPU does and when, by its own clock, as CUPTI reports it.

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/recorder.hpp"

namespace spillway::detail {

/// While it lives, what its thread puts on a GPU is recorded under its name and in its lane.
class Intent {
 public:
  Intent(SpanKind span_kind, std::string_view queue, std::string_view label, std::uint64_t size = 0)
      : kind(span_kind), lane(queue), name(label), bytes(size) {
    current = this;
  }
  ~Intent() { current = nullptr; }
  Intent(const Intent&) = delete;
  Intent& operator=(const Intent&) = delete;

  inline static thread_local Intent* current = nullptr;

  SpanKind kind;
  std::string_view lane;  ///< A literal.
  std::string_view name;
  std::uint64_t bytes;  ///< They go to the first kernel.
};

/// Records all kernels and copies of the process until the result is dropped; `with_calls`, also
/// the calls that start them, wait or allocate. Throws DeviceError if CUPTI is missing or taken.
[[nodiscard]] std::shared_ptr<void> record_gpu_activity(Recorder& recorder, bool with_calls);

}  // namespace spillway::detail
