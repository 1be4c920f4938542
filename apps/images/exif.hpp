#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace spillway::images {

/// The tag Orientation in a block of EXIF data, which starts with a TIFF header: 1 to 8. Cameras
/// and editors damage these blocks, so one that makes no sense gives 1, as it does in a viewer.
[[nodiscard]] inline int exif_orientation(std::span<const std::uint8_t> block) {
  constexpr std::size_t orientation_tag = 0x112;
  constexpr std::size_t entry_bytes = 12;
  const auto number = [&](std::size_t at, std::size_t bytes) {
    std::size_t value = 0;
    for (std::size_t i = 0; i < bytes && at + bytes <= block.size(); ++i) {
      value = value << 8U | block[at + (block[0] == 'M' ? i : bytes - 1 - i)];
    }
    return value;
  };
  const std::size_t directory = number(4, 4);
  for (std::size_t i = 0; i < number(directory, 2); ++i) {
    const std::size_t entry = directory + 2 + i * entry_bytes;
    if (number(entry, 2) != orientation_tag) continue;
    const std::size_t value = number(entry + 8, number(entry + 2, 2) == 4 ? 4 : 2);  // 4 is LONG.
    return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
  }
  return 1;
}

}  // namespace spillway::images
