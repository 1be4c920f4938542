#include "aes/files/units.hpp"

#include <algorithm>

#include "aes/cipher/cipher.hpp"

namespace spillway::aes {

Units::Units(const Scheme& scheme, bool encrypt)
    : mode(scheme.mode(encrypt)),
      in_header(encrypt ? 0 : scheme.header_bytes()),
      out_header(encrypt ? scheme.header_bytes() : 0) {
  if (mode == Mode::seal || mode == Mode::open) {
    in = encrypt ? chunk_bytes : sealed_chunk_bytes;
    out = encrypt ? sealed_chunk_bytes : chunk_bytes;
  }
}

Piece Units::whole(std::uint64_t body) const {
  const std::uint64_t full = (body - (mode == Mode::cbc_decrypt && body > 0 ? 1 : 0)) / in;
  return {.count = full + 1, .bytes = body, .last = true};
}

Share Units::covering(std::uint64_t body, const std::optional<Range>& range) const {
  const std::uint64_t count = whole(body).count;
  if (!range) return {0, count};
  const std::uint64_t first = std::min(range->offset / out, count);
  if (!range->length) return {first, count};
  if (*range->length == 0) return {first, first};
  return {first, std::min((range->offset + *range->length - 1) / out + 1, count)};
}

std::uint64_t Units::output_of(const Piece& piece) const {
  if (mode == Mode::seal) return piece.bytes + piece.count * tag_bytes;
  if (mode == Mode::open) return piece.bytes - piece.count * tag_bytes;
  return mode == Mode::cbc_encrypt ? piece.count * block_bytes : piece.bytes - piece.padding;
}

std::optional<std::string> Units::fault_in_ending(const Piece& piece) const {
  constexpr std::uint64_t most_chunks = std::uint64_t{1} << 38U;
  if (in > block_bytes && piece.first + piece.count > most_chunks) {
    return "is past the format's limit of 4 PiB";
  }
  const std::uint64_t tail = piece.bytes - (piece.count - 1) * in;
  if (!piece.last || tail >= block_bytes || (mode != Mode::open && mode != Mode::cbc_decrypt)) {
    return std::nullopt;
  }
  const std::uint64_t unit = piece.first + piece.count - 1;
  return "is truncated, or has bytes added: it ends at byte " +
         std::to_string(in_header + unit * in + tail) +
         (mode == Mode::open ? ", before the tag of chunk " + std::to_string(unit)
                             : ", and not after a whole block of CBC");
}

std::string Units::describe_chunk(const Piece& piece, std::uint64_t chunk) const {
  const std::uint64_t end = std::min((chunk + 1) * in, piece.first * in + piece.bytes);
  return "chunk " + std::to_string(chunk) + " (bytes " + std::to_string(in_header + chunk * in) +
         " to " + std::to_string(in_header + end - 1) + ", plaintext from byte " +
         std::to_string(chunk * out) + ')';
}

void Units::describe(const Piece& piece, const FileKey& key, bool for_gpu, Segment& segment) const {
  set_key(segment, mode, key.key.bytes(), for_gpu);
  segment.start = mode == Mode::ctr ? key.start.plus(piece.first) : key.start;
  segment.bytes = mode == Mode::open || mode == Mode::cbc_encrypt ? output_of(piece) : piece.bytes;
  segment.first_chunk = piece.first;
  segment.chunks = piece.count;
}

void Units::encrypt_here(const Piece& piece, const FileKey& key, std::span<std::byte> data) const {
  if (mode == Mode::cbc_encrypt) {
    const std::uint64_t padding = output_of(piece) - piece.bytes;
    std::ranges::fill(data.subspan(block_bytes + piece.bytes, padding),
                      static_cast<std::byte>(padding));
  }
  Wiped<Segment> segment;
  describe(piece, key, false, segment);
  segment.in = segment.out = block_bytes;
  run_here(mode, segment, data.data(), data.data());
}

std::uint64_t padding_in(std::span<const std::byte, 2 * block_bytes> end, const FileKey& key,
                         const std::string& label) {
  Wiped<Segment> segment;
  set_key(segment, Mode::cbc_decrypt, key.key.bytes(), false);
  segment.in = segment.bytes = block_bytes;
  std::array<std::byte, block_bytes> plain{};
  run_here(Mode::cbc_decrypt, segment, end.data(), plain.data());
  const auto padding = std::to_integer<std::ptrdiff_t>(plain.back());
  if (padding == 0 || padding > std::ssize(plain) ||
      std::count(plain.end() - padding, plain.end(), plain.back()) != padding) {
    throw FileError("wrong password for " + label +
                    ".\nIf it is right, --cipher, --pbkdf2, --iter or --md is not as it was, or "
                    "the file's end is damaged.");
  }
  return padding;
}

}  // namespace spillway::aes
