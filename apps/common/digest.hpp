#pragma once

#include <string>

#include "spillway/array.hpp"

namespace spillway::apps {

/// Tells one input from another by the bits of all its cells. It is the same on any ranks and on
/// either device. Checkpoints hold it, so it must never change. Cells are `float`, `double` or
/// three doubles.
template <class T, int N>
[[nodiscard]] std::string digest_of(const Array<T, N>& array);

}  // namespace spillway::apps
