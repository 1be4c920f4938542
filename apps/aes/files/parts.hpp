#pragma once

#include <vector>

#include "aes/files/conversion.hpp"

namespace spillway::aes {

/// This rank's parts, in the order of the files. The files are laid end to end and the row is cut
/// among the ranks, so only a rank's first and last part can be shared.
[[nodiscard]] std::vector<Part> own_parts(const Runtime& runtime, const Job& job);

}  // namespace spillway::aes
