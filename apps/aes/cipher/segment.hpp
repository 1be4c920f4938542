#pragma once

// The work of a cipher as both devices read it: a list of segments, each a run of bytes under one
// key. It travels with the data, so that no key is ever a kernel's parameter.

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "aes/cipher/tables.hpp"

namespace spillway::aes {

enum class Mode : std::uint8_t {
  ctr,
  cbc_encrypt,  ///< Serial, so it never runs on a device.
  cbc_decrypt,
  seal,  ///< GCM on each chunk, whose tag follows it.
  open,
};

inline constexpr std::uint64_t block_bytes = 16;
inline constexpr std::uint64_t chunk_bytes = 16384;
inline constexpr std::uint64_t tag_bytes = 16;
inline constexpr std::uint64_t sealed_chunk_bytes = chunk_bytes + tag_bytes;

[[nodiscard]] constexpr std::uint64_t whole_blocks(std::uint64_t bytes) {
  return (bytes + block_bytes - 1) / block_bytes * block_bytes;
}

/// The 128-bit counter of CTR mode, which wraps to zero. GCM's nonce is its first 96 bits.
struct Counter {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  /// From up to 16 bytes, big-endian, with zeros for those that are missing at the end.
  [[nodiscard]] static constexpr Counter of(std::span<const std::uint8_t> bytes) {
    Counter counter;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      (i < 8 ? counter.high : counter.low) |= std::uint64_t{bytes[i]} << (56 - 8 * (i % 8));
    }
    return counter;
  }

  [[nodiscard]] constexpr std::array<std::uint8_t, 16> bytes() const {
    std::array<std::uint8_t, 16> result{};
    for (std::size_t i = 0; i < result.size(); ++i) {
      result[i] = static_cast<std::uint8_t>((i < 8 ? high : low) >> (56 - 8 * (i % 8)));
    }
    return result;
  }

  [[nodiscard]] constexpr Counter plus(std::uint64_t blocks) const {
    return {high + (low + blocks < low ? 1 : 0), low + blocks};
  }

  /// The nonce XOR `chunk`.
  [[nodiscard]] constexpr Counter of_chunk(std::uint64_t chunk) const {
    return {high ^ (chunk >> 32U), low ^ (chunk << 32U)};
  }
};

/// Offsets are multiples of 16, and input and output both have room up to the next one.
struct alignas(16) Segment {
  RoundKeys round_keys{};  ///< For a GPU.
  std::array<std::uint8_t, 32> key{};
  std::uint64_t key_bytes = 0;
  Counter start;         ///< CTR: of the first block. GCM: the nonce of a file's chunk 0.
  std::uint64_t in = 0;  ///< In CBC, the block before it is the IV or the ciphertext before.
  std::uint64_t out = 0;
  std::uint64_t bytes = 0;  ///< Without tags.

  // For GCM. All chunks are full but the last, which may be empty.
  std::uint64_t first_chunk = 0;
  std::uint64_t chunks = 0;
  std::uint64_t verdicts = 0;  ///< The index of its first.

  std::uint64_t first_group = 0;  ///< The groups of the segments before it.

  [[nodiscard]] constexpr std::uint64_t bytes_of_chunk(std::uint64_t chunk) const {
    return chunk + 1 < chunks ? chunk_bytes : bytes - chunk * chunk_bytes;
  }
};

// A group is the work of a CPU thread or of a GPU block at one time: up to 256 KiB of one segment.
inline constexpr std::uint64_t group_chunks = 16;
inline constexpr std::uint64_t group_blocks = group_chunks * chunk_bytes / block_bytes;

/// CTR's groups start at round counters, so its first one starts so many blocks early.
[[nodiscard]] constexpr std::uint64_t skipped_blocks(Mode mode, const Segment& segment) {
  return mode == Mode::ctr ? segment.start.low % group_blocks : 0;
}

[[nodiscard]] constexpr std::uint64_t groups_of(Mode mode, const Segment& segment) {
  if (mode == Mode::seal || mode == Mode::open) {
    return (segment.chunks + group_chunks - 1) / group_chunks;
  }
  const std::uint64_t blocks = whole_blocks(segment.bytes) / block_bytes;
  return (skipped_blocks(mode, segment) + blocks + group_blocks - 1) / group_blocks;
}

/// All of it is in the device's memory.
struct Work {
  const Segment* segments = nullptr;
  int count = 0;
  std::uint64_t groups = 0;
  const std::byte* in = nullptr;
  std::byte* out = nullptr;
  std::byte* verdicts =
      nullptr;  ///< `open` puts a byte there for each chunk: 1 if it is authentic.

  [[nodiscard]] constexpr const Segment& segment_of(std::uint64_t group) const {
    int low = 0;
    for (int high = count; high - low > 1;) {
      const int middle = (low + high) / 2;
      (segments[middle].first_group <= group ? low : high) = middle;
    }
    return segments[low];
  }
};

}  // namespace spillway::aes
