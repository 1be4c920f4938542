#pragma once

#include <string>
#include <string_view>

#include "io/array_file.hpp"

namespace spillway::detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// Describes the array from the header of `array.file`, of format version 1, 2 or 3.
void read_npy_header(ArrayFile& array);

/// The version 1.0 header of an array in C order and this machine's byte order.
[[nodiscard]] std::string make_npy_header(const FileInfo& info);

}  // namespace spillway::detail
