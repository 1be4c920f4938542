#pragma once

// Past its header, a file is a row of units that can be converted one without another: chunks in
// GCM, and else blocks. All are full but the last, which is always there, even if it is empty.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "aes/keys/scheme.hpp"
#include "aes/task.hpp"
#include "spillway/batches.hpp"

namespace spillway::aes {

/// Units that follow one another.
struct Piece {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;    ///< Of input.
  bool last = false;          ///< It ends the file.
  std::uint64_t padding = 0;  ///< What CBC decryption drops.
};

/// The arithmetic of one format in one direction. A file's body is what follows its header.
struct Units {
  Units(const Scheme& scheme, bool encrypt);

  Mode mode;
  std::uint64_t in_header;
  std::uint64_t out_header;
  std::uint64_t in = block_bytes;  ///< The bytes of a full unit.
  std::uint64_t out = block_bytes;

  [[nodiscard]] std::uint64_t body_of(std::uint64_t file_bytes) const {
    return file_bytes - std::min(file_bytes, in_header);
  }

  /// All of a body, or all of it that is left of a stream.
  [[nodiscard]] Piece whole(std::uint64_t body) const;

  /// The units that hold the range, as far as there are any.
  [[nodiscard]] Share covering(std::uint64_t body, const std::optional<Range>& range) const;

  [[nodiscard]] std::uint64_t output_of(const Piece& piece) const;

  /// Why no file of this format can end as `piece` does, to follow its name; or nothing.
  [[nodiscard]] std::optional<std::string> fault_in_ending(const Piece& piece) const;

  /// Which of a file's bytes a chunk has, in words.
  [[nodiscard]] std::string describe_chunk(const Piece& piece, std::uint64_t chunk) const;

  /// Sets all of `segment` but where it lies.
  void describe(const Piece& piece, const FileKey& key, bool for_gpu, Segment& segment) const;

  /// Encrypts in place on the calling thread. `data` has a block before the input, which in CBC
  /// holds the chain, and has room for the output. In GCM the piece is a single chunk.
  void encrypt_here(const Piece& piece, const FileKey& key, std::span<std::byte> data) const;
};

/// Of a file in CBC, from its last two blocks. Throws FileError about `label` if it is not PKCS#7.
[[nodiscard]] std::uint64_t padding_in(std::span<const std::byte, 2 * block_bytes> end,
                                       const FileKey& key, const std::string& label);

}  // namespace spillway::aes
