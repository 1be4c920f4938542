#pragma once

#include <zlib.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

namespace spillway::detail {

/// The CRC-32 of a range of bytes that comes in pieces, in any order and from any thread. A CRC is
/// linear, so the values of several `Checksum`s that saw each byte once between them xor to it.
class Checksum {
 public:
  explicit Checksum(std::uint64_t bytes) : bytes_(bytes) {}

  void add(std::uint64_t offset, std::span<const std::byte> piece) {
    const uLong own = crc32_z(0, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
    const auto after = static_cast<z_off_t>(bytes_ - offset - piece.size());
    value_ ^= static_cast<std::uint32_t>(crc32_combine(own, 0, after));
  }

  [[nodiscard]] std::uint32_t value() const { return value_; }

 private:
  std::uint64_t bytes_;
  std::atomic<std::uint32_t> value_ = 0;
};

}  // namespace spillway::detail
