#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace spillway::apps {

/// Red, green and blue.
using Colour = std::array<std::uint8_t, 3>;

/// The bytes of a PNG file of `colours`, in rows of `width` from the top down.
[[nodiscard]] std::vector<std::byte> encode_png(std::span<const Colour> colours,
                                                std::int64_t width);

}  // namespace spillway::apps
