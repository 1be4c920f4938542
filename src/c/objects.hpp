#pragma once

// What stands behind the C interface's pointers, and what all its functions share.

#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include "spillway/array.hpp"
#include "spillway/error.hpp"

#include "spillway/spillway.h"

// NOLINTBEGIN(readability-identifier-naming): these are C's names.
struct spillway_runtime {
  spillway::Runtime runtime;
};

struct spillway_array {
  mutable spillway::detail::Handle handle;  ///< A reduction lends it to a typed array.
  int type;
  int axes;
};

struct spillway_future {
  int count;
  std::function<std::vector<double>()> reals;
  std::function<std::int64_t()> integer{};
};
// NOLINTEND(readability-identifier-naming)

namespace spillway::c {

/// Runs `work`, and turns what it throws into a status and this thread's error text.
int guarded(const std::function<void()>& work) noexcept;

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) throw UsageError(std::string("the argument ") + name + " is NULL");
  return *pointer;
}

/// Calls `use` with a value of the type that `type` stands for.
template <class Use>
auto with_type(int type, const Use& use) {
  switch (type) {
    case SPILLWAY_FLOAT32: return use(float{});
    case SPILLWAY_FLOAT64: return use(double{});
    case SPILLWAY_INT32: return use(std::int32_t{});
    case SPILLWAY_INT64: return use(std::int64_t{});
    case SPILLWAY_UINT8: return use(std::uint8_t{});
    default: throw UsageError("there is no type of cell with the number " + std::to_string(type));
  }
}

[[nodiscard]] detail::Box3 from_c(const spillway_box& box, int axes);
[[nodiscard]] spillway_box to_c(const detail::Box3& box);

}  // namespace spillway::c
